"""The state machine between one client and one server, for every protocol version and transport.

It parses each frame, has a server's message scanned, and then hands the message to `forwarding.py`.
"""

import secrets
import time
from collections.abc import Callable

from gatewright.gateway.gate import Gate
from gatewright.gateway.mcp import list_changes
from gatewright.gateway.mcp.backlog import Backlog
from gatewright.gateway.mcp.commands import CLIENT, OTHER_SIDE, SERVER, Command, Report, Scan, Send, Side
from gatewright.gateway.mcp.context import ServerContext
from gatewright.gateway.mcp.exchanges import Batch, Exchange
from gatewright.gateway.mcp.forwarding import Forwarder
from gatewright.gateway.mcp.lines import Frame
from gatewright.gateway.mcp.messages import Malformed, Message, Request, Response, as_id, parse
from gatewright.gateway.mcp.observer import RelayObserver
from gatewright.gateway.mcp.server_message import ServerMessage
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.traffic import SUBSCRIPTION, Traffic
from gatewright.gateway.mcp.waiting import Waiter, Waiting


class Relay:
    def __init__(
        self,
        gate: Gate,
        *,
        server: str,
        folders: tuple[str, ...],
        max_bytes: int,
        max_depth: int,
        ask_timeout: float = 0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._gate = gate
        self._server = server
        self._max_bytes = max_bytes
        self._max_depth = max_depth
        self._observers: list[RelayObserver] = []
        self._traffic = Traffic(self._observers)
        self._forwarder = Forwarder(
            gate,
            ServerContext(server, folders),
            self._traffic,
            self._observers,
            max_bytes=max_bytes,
            ask_timeout=ask_timeout,
            clock=clock,
        )
        self._holds = self._forwarder.holds
        self._rejections = self._forwarder.rejections
        self._waiting = Waiting()
        self._backlog: Backlog | None = None  # while a new server is being set up

    def add_observer(self, observer: RelayObserver) -> None:
        self._observers.append(observer)

    # Events

    def receive(self, sender: Side, frame: Frame) -> list[Command]:
        parsed = parse(frame, sender, self._max_depth)
        if parsed is None:
            return []
        if not isinstance(parsed, list):
            return self._message(sender, parsed, None)
        batch = Batch(sender)
        commands = [command for member in parsed for command in self._message(sender, member, batch)]
        return commands + batch.release()

    def scanned(self, scan: Scan) -> list[Command]:
        for waiter in self._waiting.waiters:
            if waiter.inspected.inspection is scan.inspection:
                waiter.scanned = True
        return self._release_scanned()

    def tick(self, *, heard_all: bool) -> list[Command]:
        """Call it a few times a second while `is_holding`. `heard_all`: none of the client's input waits."""
        if self._backlog:
            return []
        return self._holds.tick(heard_all=heard_all)

    def announce_tools(self) -> list[Command]:
        """Call it a few times a second while `omits_tools`."""
        if not self._gate.omissions.any_returned():
            return []
        return list_changes.notices(self.open_requests(CLIENT), has_handshake=self._forwarder.has_handshake)

    def stop_holding(self) -> list[Command]:
        reason = "the connection ended while the call waited for approval, and it did not run"
        return self._holds.close(reason)

    def close(self, reason: str) -> list[Command]:
        """No more replies will come: fails every open request, and ends every call."""
        commands = self.stop_holding()
        self._waiting = Waiting()
        commands += self._traffic.close(reason)
        if self._backlog:
            commands += self._backlog.refuse_all(reason)
            self._backlog = None
        return commands

    # State

    @property
    def is_holding(self) -> bool:
        return bool(self._holds.held)

    @property
    def omits_tools(self) -> bool:
        """Whether the client's listing lacks a tool that a person could bring back."""
        return self._gate.omissions.exist

    @property
    def is_scanning(self) -> bool:
        return bool(self._waiting.waiters)

    @property
    def is_full(self) -> bool:
        """Whether the door should stop reading the server until a scan ends."""
        return self._waiting.is_full

    def open_requests(self, asker: Side) -> list[Exchange]:
        return self._traffic.exchanges[asker].open()

    def unanswered(self) -> int:
        """How many replies the client is waiting for. A subscription has no end to wait for."""
        count = sum(exchange.method != SUBSCRIPTION for exchange in self.open_requests(CLIENT))
        if self._backlog:
            count += len(self._backlog.entries)
        return count

    def open_calls(self) -> int:
        """Counts those too that wait for a person, for a retry, or for a task's end."""
        waiting = len(self._holds.held) + self._forwarder.awaited_retries()
        return self.unanswered() + waiting + self._traffic.outcomes[CLIENT].running()

    # Replacing the server

    def forget_server(self, reason: Callable[[Exchange], str]) -> list[Command]:
        """Fails what the old server owes. Calls that wait for a person carry on."""
        return self._traffic.forget_server(reason)

    def pause_client(self) -> None:
        self._backlog = Backlog(self._max_bytes)

    def ask_server(
        self, method: str, params: Object, on_reply: Callable[[bytes], list[Command]]
    ) -> list[Command]:
        """Sends a request of the gateway's own. Its reply is inspected like any other, and kept back."""
        id = f"gatewright-{secrets.token_hex(8)}"
        data = encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        exchange = Exchange(id, method, params, len(data), ruling=None, batch=None, on_reply=on_reply)
        self._traffic.exchanges[CLIENT].begin(exchange)
        return [Send(SERVER, data)]

    def resume_client(self) -> list[Command]:
        entries = self._backlog.entries if self._backlog else []
        self._backlog = None
        commands: list[Command] = []
        for message, batch in entries:
            commands += self._message(CLIENT, message, batch)
            if batch:
                commands += batch.release()
        return commands

    def _message(self, sender: Side, message: Message, batch: Batch | None) -> list[Command]:
        if isinstance(message, Malformed):
            return self._rejections.malformed(sender, message, batch)
        if self._backlog and sender == CLIENT and not self._answers_server(message):
            return self._defer(self._backlog, message, batch)
        try:
            exchange = None
            if isinstance(message, Response) and message.id is not None:
                exchange = self._traffic.exchanges[OTHER_SIDE[sender]].find(message.id)
                if exchange is None or exchange.answered:
                    return self._unexpected_reply(sender, message)
            if sender == CLIENT:
                return self._forwarder.forward(CLIENT, message, exchange, batch, None)
            inspected = ServerMessage(self._gate, message, exchange, self._server)
            scanned = not inspected.inspection.needs_scan
            if scanned and not self._waiting.waiters:
                return self._forwarder.forward(SERVER, message, exchange, batch, inspected)
        except Exception as error:
            return self._rejections.internal_error(sender, message, batch, error)
        return self._wait_for_scan(Waiter(inspected, batch, scanned))

    def _unexpected_reply(self, sender: Side, reply: Response) -> list[Command]:
        if sender == CLIENT and self._holds.is_question(reply.id):
            return self._holds.answered(reply.id, reply.result)
        return [Report("dropped a reply to no open request", sender, f"id {reply.id!r}")]

    def _wait_for_scan(self, waiter: Waiter) -> list[Command]:
        self._waiting.waiters.append(waiter)
        if waiter.inspected.exchange:
            waiter.inspected.exchange.answered = True
        if waiter.batch:
            waiter.batch.wait()
        if waiter.scanned:
            return self._release_scanned()
        return [Scan(waiter.inspected.inspection)]

    def _release_scanned(self) -> list[Command]:
        commands: list[Command] = []
        for waiter in self._waiting.release():
            commands += self._forward_scanned(waiter.inspected, waiter.batch)
            if waiter.batch:
                commands += waiter.batch.release()
        return commands

    def _forward_scanned(self, inspected: ServerMessage, batch: Batch | None) -> list[Command]:
        exchange = inspected.exchange
        if exchange:
            exchange.answered = False
            # A cancelled request may have been forgotten meanwhile, and its id used again.
            if self._traffic.exchanges[CLIENT].find(exchange.id) is not exchange:
                return []
        try:
            return self._forwarder.forward(SERVER, inspected.message, exchange, batch, inspected)
        except Exception as error:
            return self._rejections.internal_error(SERVER, inspected.message, batch, error)

    def _answers_server(self, message: Request | Response) -> bool:
        if isinstance(message, Request) or message.id is None:
            return False
        return self._traffic.exchanges[SERVER].is_open(message.id)

    def _defer(self, backlog: Backlog, message: Request | Response, batch: Batch | None) -> list[Command]:
        """A cancellation does not wait, or its call would run first."""
        target = None
        if isinstance(message, Request) and message.method == "notifications/cancelled":
            target = as_id(message.params.get("requestId"))
        if target is not None:
            commands = backlog.cancel(target)
            if commands is not None:
                return commands
            if target in self._holds.held:
                return self._holds.cancel(target)
        return backlog.add(message, batch)
