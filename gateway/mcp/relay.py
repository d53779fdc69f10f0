"""The state machine between one client and one server, for every revision and every transport."""

from typing import Protocol

from gateway.gate import Outcome, Ruling
from gateway.mcp import replies
from gateway.mcp.commands import CLIENT, SERVER, Command, Conclude, Report, Send, Side
from gateway.mcp.context import ServerContext
from gateway.mcp.exchanges import Batch, Exchange, Exchanges
from gateway.mcp.lines import Frame
from gateway.mcp.messages import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    Malformed,
    Message,
    Request,
    Response,
    as_id,
    parse,
)
from gateway.mcp.outcomes import Outcomes
from policies import Call

_OTHER: dict[Side, Side] = {CLIENT: SERVER, SERVER: CLIENT}
_SUBSCRIPTION = "subscriptions/listen"


class Judge(Protocol):
    """The part of the gate that the relay consults."""

    def governs(self, method: str) -> bool: ...

    def decide(self, call: Call) -> Ruling: ...


class Relay:
    """Either side may ask and either may answer, so both directions go through the same code."""

    def __init__(
        self, judge: Judge, *, server: str, folders: tuple[str, ...], max_bytes: int, max_depth: int
    ) -> None:
        self._judge = judge
        self._max_bytes, self._max_depth = max_bytes, max_depth
        self._context = ServerContext(server, folders)
        # Both are keyed by the side that asked.
        self._exchanges = {side: Exchanges() for side in _OTHER}
        self._outcomes = {side: Outcomes() for side in _OTHER}

    def receive(self, sender: Side, frame: Frame) -> list[Command]:
        parsed = parse(frame, sender, self._max_depth)
        if parsed is None:
            return []
        if not isinstance(parsed, list):
            return self._message(sender, parsed, None)
        batch = Batch(sender)
        commands = [command for member in parsed for command in self._message(sender, member, batch)]
        return commands + batch.release()

    def unanswered(self) -> int:
        """How many replies the client is waiting for. A subscription has no end to wait for."""
        return sum(exchange.method != _SUBSCRIPTION for exchange in self._exchanges[CLIENT].open())

    def close(self, reason: str) -> list[Command]:
        """No more replies will come: fail every open request, and conclude every call."""
        commands: list[Command] = []
        for asker in _OTHER:
            for exchange in self._exchanges[asker].open():
                commands += self._fail(asker, exchange, reason)
            commands += self._outcomes[asker].abandon()
        return commands

    def _message(self, sender: Side, message: Message, batch: Batch | None) -> list[Command]:
        if isinstance(message, Malformed):
            return self._malformed(sender, message, batch)
        try:
            if isinstance(message, Response):
                return self._response(sender, message)
            return self._request(sender, message, batch)
        except Exception as error:
            # Nothing has been sent yet, so a fault here costs one message and not the session.
            problem, asks = f"handling it failed with {type(error).__name__}", isinstance(message, Request)
            fault = Malformed(INTERNAL_ERROR, problem, b"", message.id, asks=asks, answers=not asks)
            return self._malformed(sender, fault, batch)

    def _request(self, sender: Side, request: Request, batch: Batch | None) -> list[Command]:
        id, exchanges = request.id, self._exchanges[sender]
        if id is not None and (obstacle := exchanges.obstacle(id, len(request.data))):
            return self._malformed(sender, Malformed(INVALID_REQUEST, obstacle, b"", id, asks=True), batch)
        if sender == CLIENT and type(answers := request.params.get("inputResponses")) is dict:
            self._context.learn_roots(*answers.values())

        ruling = self._decide(request)
        if id is None:
            return self._notification(sender, request, ruling)
        if ruling and not ruling.allowed:
            return _reply(sender, replies.refusal(id, request.method, request.params, ruling), batch)
        exchanges.begin(Exchange(id, request.method, request.params, len(request.data), ruling, batch))
        if batch:
            batch.wait()
        return [Send(_OTHER[sender], request.data)]

    def _notification(self, sender: Side, notice: Request, ruling: Ruling | None) -> list[Command]:
        if ruling and not ruling.allowed:
            return [Report("refused a notification", sender, ruling.explanation)]
        commands: list[Command] = [Send(_OTHER[sender], notice.data)]
        if notice.method == "notifications/cancelled":
            commands += self._cancel(sender, notice.params.get("requestId"))
        elif notice.method in ("notifications/tasks", "notifications/tasks/status"):
            refused, conclusions = self._decide_embedded(notice.embedded)
            if refused:
                commands = [Report("refused a notification", sender, refused.explanation)]
            else:
                conclusions += self._outcomes[_OTHER[sender]].of_task_state(notice.params, notice.data)
            commands += conclusions
        if ruling:
            commands.append(Conclude(ruling, "unknown"))
        return commands

    def _cancel(self, sender: Side, target: object) -> list[Command]:
        if (id := as_id(target)) is None:
            return []
        exchange = self._exchanges[sender].cancel(id)
        if exchange is None and sender == SERVER:
            # The one request of the client's that a server may cancel.
            candidate = self._exchanges[CLIENT].find(id)
            if candidate and candidate.method == _SUBSCRIPTION:
                exchange = self._exchanges[CLIENT].cancel(id)
        if exchange is None:
            return []
        batch, exchange.batch = exchange.batch, None
        return [*(batch.release() if batch else []), *_conclude(exchange, "cancelled")]

    def _response(self, sender: Side, reply: Response) -> list[Command]:
        asker = _OTHER[sender]
        if reply.id is None:
            return [Send(asker, reply.data)]
        exchange = self._exchanges[asker].find(reply.id)
        if exchange is None:
            return [Report("dropped a reply to no open request", sender, f"id {reply.id!r}")]
        if exchange.batch and exchange.batch.size + len(reply.data) > self._max_bytes:
            return self._fail(asker, exchange, "the replies to this batch are over the size limit")

        refused, conclusions = self._decide_embedded(reply.embedded) if reply.embedded else (None, [])
        if refused:
            refusal = replies.refusal(exchange.id, exchange.method, exchange.params, refused)
            return self._answer(asker, exchange, refusal, conclusions + _conclude(exchange, "error", refusal))
        if exchange.method == "tools/list" and sender == SERVER:
            self._context.learn_tools(reply.result)
        elif exchange.method == "roots/list" and sender == CLIENT:
            self._context.learn_roots(reply.result)
        conclusions += self._outcomes[asker].of_reply(exchange, reply)
        return self._answer(asker, exchange, reply.data, conclusions)

    def _malformed(self, sender: Side, fault: Malformed, batch: Batch | None) -> list[Command]:
        asker = _OTHER[sender]
        exchange = self._exchanges[asker].find(fault.id) if fault.answers and fault.id is not None else None
        if sender == SERVER and not (exchange or fault.asks):
            return [Report("output that is not protocol", sender, fault.excerpt.decode(errors="replace"))]
        commands: list[Command] = [Report("rejected a message", sender, fault.problem)]
        if exchange:
            reason = f"the {sender}'s reply was rejected because {fault.problem}"
            commands += self._fail(asker, exchange, reason)
        if (fault.asks or not exchange) and (sender == CLIENT or fault.id is not None):
            # A broken reply's id is the other side's, and may also name an open request of the sender's.
            id = None if fault.answers and not fault.asks else fault.id
            error = replies.error(id, fault.code, f"the message was rejected because {fault.problem}")
            commands += _reply(sender, error, batch)
        return commands

    def _decide(self, request: Request) -> Ruling | None:
        if not self._judge.governs(request.method):
            return None
        return self._judge.decide(self._context.call(request))

    def _decide_embedded(self, requests: tuple[Request, ...]) -> tuple[Ruling | None, list[Conclude]]:
        """The first refusal, if any, and what becomes of those that were allowed."""
        allowed: list[Ruling] = []
        for request in requests:
            if ruling := self._decide(request):
                if not ruling.allowed:
                    return ruling, [Conclude(unsent, "cancelled") for unsent in allowed]
                allowed.append(ruling)
        return None, [Conclude(ruling, "pending") for ruling in allowed]

    def _fail(self, asker: Side, exchange: Exchange, reason: str) -> list[Command]:
        error = replies.error(exchange.id, INTERNAL_ERROR, reason)
        return self._answer(asker, exchange, error, _conclude(exchange, "unknown"))

    def _answer(self, asker: Side, exchange: Exchange, data: bytes, after: list[Conclude]) -> list[Command]:
        self._exchanges[asker].end(exchange.id)
        if exchange.batch is None:
            return [Send(asker, data), *after]
        exchange.batch.add(data, after)
        return exchange.batch.release()


def _reply(to: Side, data: bytes, batch: Batch | None) -> list[Command]:
    """Answer a request that was never forwarded."""
    if batch is None:
        return [Send(to, data)]
    batch.add(data, [])
    return []


def _conclude(exchange: Exchange, outcome: Outcome, reply: bytes | None = None) -> list[Conclude]:
    return [Conclude(exchange.ruling, outcome, reply)] if exchange.ruling else []
