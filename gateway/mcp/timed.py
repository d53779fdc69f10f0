"""A relay that limits each request's time, and brings a new server to where the old one was.

A door calls `is_overdue` a few times a second. If so, it performs `abandon`, replaces the server, and
performs `resume`. Once there is a `failure`, it ends the connection.
"""

import secrets
import time
from collections.abc import Callable
from typing import Any

from gatewright.gateway.mcp import replies
from gatewright.gateway.mcp.commands import CLIENT, SERVER, Command, RecordResult, Send, Side
from gatewright.gateway.mcp.exchanges import Batch, Exchange, Exchanges
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id, Message, Request, Response, as_id
from gatewright.gateway.mcp.relay import Relay
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.setup import Setup, Step
from gatewright.gateway.mcp.strict_json import Object, decode, encode

START_SECONDS = 120.0
"""For a new server to get through the handshake and list its tools."""
MAX_DEFERRED = 4096
MAX_PAGES = 256

# A start may download the server, and the last two are meant to stay open.
_UNTIMED = ("initialize", "server/discover", "subscriptions/listen", "tasks/result")
_FOR_A_PERSON = ("elicitation/create", "sampling/createMessage")


class TimedRelay(Relay):
    def __init__(
        self, *parts: Any, seconds: float, clock: Callable[[], float] = time.monotonic, **options: Any
    ) -> None:
        super().__init__(*parts, clock=clock, **options)
        self.failure: str | None = None
        self._seconds, self._clock, self._looked_at = seconds, clock, clock()
        self._spent: dict[Id, tuple[Exchange, float]] = {}
        self._setup = Setup()
        # While a new server is being set up:
        self._own_id: str | None = None
        self._steps: list[Step] = []
        self._deferred: list[tuple[Request | Response, Batch | None]] = []
        self._deferred_bytes = self._pages = 0
        self._ready_by = 0.0

    def is_overdue(self, *, listening: bool = True) -> bool:
        """Time does not count while a person is being asked, or the door is not `listening` to the server."""
        now = self._clock()
        passed, self._looked_at = now - self._looked_at, now
        if self._own_id:
            if now > self._ready_by:
                self.failure = "the server was restarted, and did not become ready"
            return False
        if not listening or any(asked.method in _FOR_A_PERSON for asked in self._exchanges[SERVER].open()):
            passed = 0
        before, self._spent = self._spent, {}
        for exchange in self._exchanges[CLIENT].open():
            if exchange.method not in _UNTIMED and not exchange.answered:
                known, spent = before.get(exchange.id, (None, 0))
                self._spent[exchange.id] = (exchange, spent + passed if known is exchange else 0)
        return any(spent >= self._seconds for _, spent in self._spent.values())

    def abandon(self) -> list[Command]:
        """Fail what the old server owes. Replies that only wait for a scan, and held calls, carry on."""
        limit, commands = f"the time limit of {self._seconds:g} s", list[Command]()
        for exchange in self._exchanges[CLIENT].open():
            if not exchange.answered:
                late = self._spent.get(exchange.id, (None, 0))[1] >= self._seconds
                cause = f"{'this' if late else 'another'} request ran past {limit}"
                reason = f"{cause}, so the server was restarted. Whether this one took effect is unknown"
                commands += self._fail(CLIENT, exchange, reason)
                self._setup.speak_like(exchange.params)
        for asked in self._exchanges[SERVER].open():
            commands.append(Send(CLIENT, _frame("notifications/cancelled", {"requestId": asked.id})))
            commands += [RecordResult(asked.ruling, "cancelled")] if asked.ruling else []
        self._exchanges[SERVER] = Exchanges()
        return commands + self._outcomes[CLIENT].abandon() + self._outcomes[SERVER].abandon()

    def resume(self) -> list[Command]:
        """The new server's answers are reviewed like any others, so pins see its tools before any call."""
        self._steps, self._pages = self._setup.steps(), 0
        self._ready_by = self._clock() + START_SECONDS
        return self._next_step()

    def tick(self, *, heard_all: bool) -> list[Command]:
        return [] if self._own_id else super().tick(heard_all=heard_all)

    def unanswered(self) -> int:
        return super().unanswered() + len(self._deferred)

    def close(self, reason: str) -> list[Command]:
        if self._own_id:
            self._exchanges[CLIENT].end(self._own_id)
        commands = super().close(reason)
        for message, batch in self._take_deferred():
            commands += _turned_away(message, batch, reason) + (batch.release() if batch else [])
        return commands

    def _message(self, sender: Side, message: Message, batch: Batch | None) -> list[Command]:
        if self._own_id and sender == CLIENT and isinstance(message, Request | Response):
            is_reply = isinstance(message, Response) and message.id is not None
            if not (is_reply and message.id is not None and self._exchanges[SERVER].is_open(message.id)):
                return self._defer(message, batch)
        commands = super()._message(sender, message, batch)
        if sender == CLIENT and isinstance(message, Request) and message.id is None:
            self._setup.told(message.method)
        return commands

    def _defer(self, message: Request | Response, batch: Batch | None) -> list[Command]:
        if isinstance(message, Request) and message.method == "notifications/cancelled":
            target = as_id(message.params.get("requestId"))
            for index, (waiting, its_batch) in enumerate(self._deferred):
                if isinstance(waiting, Request) and target is not None and waiting.id == target:
                    del self._deferred[index]
                    return its_batch.release() if its_batch else []
            if target is not None and target in self._holds.held:
                return self._holds.cancel(target)
        if len(self._deferred) >= MAX_DEFERRED or self._deferred_bytes > self._max_bytes:
            return _turned_away(message, batch, "too many requests are waiting for the server to restart")
        self._deferred.append((message, batch))
        self._deferred_bytes += len(message.data)
        if batch:
            batch.wait()
        return []

    def _answer(
        self, asker: Side, exchange: Exchange, data: bytes, after: list[RecordResult]
    ) -> list[Command]:
        if asker == SERVER or exchange.id != self._own_id:
            if asker == CLIENT and exchange.method in Setup.METHODS and self._result(data) is not None:
                self._setup.agreed(exchange.method, exchange.params)
            return super()._answer(asker, exchange, data, after)
        self._exchanges[CLIENT].end(exchange.id)
        result = self._result(data)
        if result is None and exchange.method == "initialize":
            self.failure = "the server was restarted, and refused the handshake"
        elif result is None and exchange.method == "tools/list" and self._setup.has_tools:
            self.failure = "the server was restarted, and would not list its tools"
        elif exchange.method == "tools/list" and (cursor := member(result, "nextCursor")):
            self._steps.insert(0, Step("tools/list", {**exchange.params, "cursor": cursor}))
            self._pages += 1
            if self._pages > MAX_PAGES:
                self.failure = "the server was restarted, and its list of tools has no end"
        return [*after, *([] if self.failure else self._next_step())]

    def _next_step(self) -> list[Command]:
        commands: list[Command] = []
        while self._steps:
            method, params = self._steps.pop(0)
            if method.startswith("notifications/"):
                commands.append(Send(SERVER, _frame(method, params)))
                continue
            self._own_id = id = f"gatewright-{secrets.token_hex(8)}"
            data = _frame(method, params, id=id)
            self._exchanges[CLIENT].begin(Exchange(id, method, params, len(data), None, None))
            return [*commands, Send(SERVER, data)]
        self._own_id = None
        for message, batch in self._take_deferred():
            commands += self._message(CLIENT, message, batch) + (batch.release() if batch else [])
        return commands

    def _take_deferred(self) -> list[tuple[Request | Response, Batch | None]]:
        deferred, self._deferred, self._deferred_bytes = self._deferred, [], 0
        return deferred

    def _result(self, reply: bytes) -> object:
        return member(decode(reply, self._max_depth)[0], "result")


def _turned_away(message: Request | Response, batch: Batch | None, reason: str) -> list[Command]:
    if isinstance(message, Response) or message.id is None:
        return []
    error = replies.error(message.id, INTERNAL_ERROR, f"{reason}. This request did not run")
    return replies.send(CLIENT, error, batch)


def _frame(method: str, params: Object, **id: str) -> bytes:
    return encode({"jsonrpc": "2.0", **id, "method": method, "params": params})
