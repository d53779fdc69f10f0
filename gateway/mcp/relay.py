"""The state machine between one client and one server, for every revision and every transport."""

import time
from collections.abc import Callable
from typing import Protocol

from gatewright.gateway.gate import Outcome, Ruling
from gatewright.gateway.mcp import replies, retries
from gatewright.gateway.mcp.commands import CLIENT, SERVER, Command, RecordResult, Report, Scan, Send, Side
from gatewright.gateway.mcp.context import ServerContext
from gatewright.gateway.mcp.exchanges import ID_IN_USE, Batch, Exchange, Exchanges
from gatewright.gateway.mcp.holds import QUESTION_SECONDS, ApprovalQueue, Holds
from gatewright.gateway.mcp.lines import Frame
from gatewright.gateway.mcp.messages import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    Id,
    Malformed,
    Message,
    Request,
    Response,
    as_id,
    parse,
)
from gatewright.gateway.mcp.outcomes import Outcomes
from gatewright.gateway.mcp.server_message import Reviewer, ServerMessage
from gatewright.gateway.mcp.waiting import Waiter, Waiting
from gatewright.policies import Call

_OTHER: dict[Side, Side] = {CLIENT: SERVER, SERVER: CLIENT}
_SUBSCRIPTION = "subscriptions/listen"


class Judge(Protocol):
    """The part of the gate that the relay consults."""

    def governs(self, method: str) -> bool: ...

    def decide(self, call: Call, continues: Ruling | None = None) -> Ruling: ...


class Relay:
    """Either side may ask and either may answer, so both directions go through the same code."""

    def __init__(
        self,
        judge: Judge,
        reviewer: Reviewer,
        desk: ApprovalQueue,
        *,
        server: str,
        folders: tuple[str, ...],
        max_bytes: int,
        max_depth: int,
        ask_timeout: float = 0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._judge, self._reviewer, self._server = judge, reviewer, server
        self._waiting = Waiting()
        self._max_bytes, self._max_depth = max_bytes, max_depth
        self._context = ServerContext(server, folders)
        # Both are keyed by the side that asked.
        self._exchanges = {side: Exchanges() for side in _OTHER}
        self._outcomes = {side: Outcomes() for side in _OTHER}
        self._retries = retries.Retries(clock)
        self._holds = Holds(desk, self._retries, ask_timeout, clock, self._decide, self._dispatch)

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
            waiter.scanned = waiter.scanned or waiter.statement.passages is scan.passages
        return self._release()

    def tick(self, *, heard_all: bool) -> list[Command]:
        """Call it a few times a second while `is_holding`. `heard_all`: none of the client's input waits."""
        return self._holds.tick(heard_all=heard_all)

    def stop_holding(self) -> list[Command]:
        return self._holds.close(
            "the connection ended while the call waited for approval, and it did not run"
        )

    @property
    def is_holding(self) -> bool:
        return bool(self._holds.held)

    @property
    def is_scanning(self) -> bool:
        return bool(self._waiting.waiters)

    @property
    def is_full(self) -> bool:
        """Whether the door should stop reading the server until a scan ends."""
        return self._waiting.is_full

    def unanswered(self) -> int:
        """How many replies the client is waiting for. A subscription has no end to wait for."""
        return sum(exchange.method != _SUBSCRIPTION for exchange in self._exchanges[CLIENT].open())

    def open_calls(self) -> int:
        """Those too that wait for a person, for the retry that answers a question, or for a task's end."""
        waiting = len(self._holds.held) + self._retries.awaited(QUESTION_SECONDS)
        return self.unanswered() + waiting + self._outcomes[CLIENT].running()

    def close(self, reason: str) -> list[Command]:
        """No more replies will come: fail every open request, and conclude every call."""
        commands = self.stop_holding()
        self._waiting = Waiting()
        for asker in _OTHER:
            for exchange in self._exchanges[asker].open():
                commands += self._fail(asker, exchange, reason)
            commands += self._outcomes[asker].abandon()
        return commands

    def _message(self, sender: Side, message: Message, batch: Batch | None) -> list[Command]:
        if isinstance(message, Malformed):
            return self._malformed(sender, message, batch)
        try:
            exchange = None
            if isinstance(message, Response) and message.id is not None:
                exchange = self._exchanges[_OTHER[sender]].find(message.id)
                if exchange is None or exchange.answered:
                    if sender == CLIENT and self._holds.is_question(message.id):
                        return self._holds.answered(message.id, message.result)
                    return [Report("dropped a reply to no open request", sender, f"id {message.id!r}")]
            if sender == CLIENT:
                return self._pass(sender, message, exchange, batch, None)
            statement = ServerMessage(message, exchange, self._server)
            scanned = self._reviewer.quick_scan(statement.passages)
            if scanned and not self._waiting.waiters:
                return self._pass(sender, message, exchange, batch, statement)
        except Exception as error:
            return self._fault(sender, message, batch, error)
        return self._hold(Waiter(statement, batch, scanned))

    def _hold(self, waiter: Waiter) -> list[Command]:
        self._waiting.waiters.append(waiter)
        if waiter.statement.exchange:
            waiter.statement.exchange.answered = True
        if waiter.batch:
            waiter.batch.wait()
        return self._release() if waiter.scanned else [Scan(waiter.statement.passages)]

    def _release(self) -> list[Command]:
        commands: list[Command] = []
        for waiter in self._waiting.release():
            statement, batch = waiter.statement, waiter.batch
            if exchange := statement.exchange:
                exchange.answered = False
            try:
                # A cancelled request may have been forgotten meanwhile, and its id used again.
                if exchange is None or self._exchanges[CLIENT].find(exchange.id) is exchange:
                    commands += self._pass(SERVER, statement.message, exchange, batch, statement)
            except Exception as error:
                commands += self._fault(SERVER, statement.message, batch, error)
            if batch:
                commands += batch.release()
        return commands

    def _pass(
        self,
        sender: Side,
        message: Request | Response,
        exchange: Exchange | None,
        batch: Batch | None,
        said: ServerMessage | None,
    ) -> list[Command]:
        """A server's message comes with what it `said`, which has been scanned."""
        if isinstance(message, Request):
            return self._request(sender, message, batch, said)
        if exchange:
            return self._response(sender, message, exchange, said)
        data, _ = self._reviewed(message, said, None, [])
        return [_dropped(sender, data) if isinstance(data, Ruling) else Send(_OTHER[sender], data)]

    def _fault(
        self, sender: Side, message: Request | Response, batch: Batch | None, error: Exception
    ) -> list[Command]:
        """Nothing has been sent yet, so a fault costs one message and not the session."""
        problem, asks = f"handling it failed with {type(error).__name__}", isinstance(message, Request)
        return self._malformed(
            sender, Malformed(INTERNAL_ERROR, problem, b"", message.id, asks, not asks), batch
        )

    def _reviewed(
        self,
        message: Request | Response,
        said: ServerMessage | None,
        origin: Ruling | None,
        after: list[RecordResult],
    ) -> tuple[bytes | Ruling, list[RecordResult]]:
        """What may be passed on, or its refusal, and how the calls in `after` have ended in that light."""
        if said is None:
            return message.data, after
        origin = origin or Ruling(Call(said.method, self._server), "allow")
        done = bool(after) and after[-1].outcome == "ok" and after[-1].ruling is origin
        data = said.deliver(self._reviewer, origin, done=done)
        if isinstance(data, Ruling):
            after = [
                RecordResult(c.ruling, "error" if c.ruling is origin else "cancelled", c.reply) for c in after
            ]
        return data, after

    def _request(
        self, sender: Side, request: Request, batch: Batch | None, said: ServerMessage | None
    ) -> list[Command]:
        id = request.id
        if id is not None and (obstacle := self._obstacle(sender, id, len(request.data))):
            return self._malformed(sender, Malformed(INVALID_REQUEST, obstacle, b"", id, asks=True), batch)
        if id is None:
            return self._notification(sender, request, said)
        if sender == CLIENT and ("requestState" in request.params or "inputResponses" in request.params):
            return self._retry(id, request, batch)
        ruling = self._decide(request)
        if ruling and ruling.approval and sender == CLIENT:
            return self._holds.take(id, request, ruling, batch)
        return self._dispatch(id, request, ruling, batch, sender, said)

    def _obstacle(self, sender: Side, id: Id, size: int) -> str | None:
        if id in self._holds.held if sender == CLIENT else self._holds.is_question(id):
            return ID_IN_USE
        return self._exchanges[sender].obstacle(id, size)

    def _retry(self, id: Id, request: Request, batch: Batch | None) -> list[Command]:
        if type(answers := request.params.get("inputResponses")) is dict:
            self._context.learn_roots(*answers.values())
        continues = self._retries.continued(request)
        if continues is None and retries.has_gateway_state(request):
            request, asked, answer = self._retries.redeem(request)
            if asked:
                return self._holds.retried(id, request, asked, answer, batch)
            return self._dispatch(id, request, retries.unheard(self._decide(request)), batch)
        ruling = self._decide(request, continues)
        if ruling and ruling.approval:
            return self._holds.take(id, request, ruling, batch)
        return self._dispatch(id, request, ruling, batch)

    def _dispatch(
        self,
        id: Id,
        request: Request,
        ruling: Ruling | None,
        batch: Batch | None,
        sender: Side = CLIENT,
        said: ServerMessage | None = None,
    ) -> list[Command]:
        """Forward a request that has been decided, or refuse it."""
        if ruling and not ruling.allowed:
            return replies.send(sender, replies.refusal(id, request.method, request.params, ruling), batch)
        data = request.data if said is None else self._reviewed(request, said, ruling, [])[0]
        if isinstance(data, Ruling):
            refusal = replies.send(sender, replies.refusal(id, request.method, request.params, data), batch)
            return [*refusal, RecordResult(ruling, "cancelled")] if ruling else refusal
        exchange = Exchange(id, request.method, request.params, len(request.data), ruling, batch)
        self._exchanges[sender].begin(exchange)
        if request.method == "initialize" and sender == CLIENT:
            self._holds.capabilities = request.params.get("capabilities")
        if batch:
            batch.wait()
        return [Send(_OTHER[sender], data)]

    def _notification(self, sender: Side, notice: Request, said: ServerMessage | None) -> list[Command]:
        if notice.method == "notifications/cancelled":
            # Ahead of the policy, so that no rule can keep a cancelled call alive.
            target = as_id(notice.params.get("requestId"))
            if sender == CLIENT and target is not None and target in self._holds.held:
                return self._holds.cancel(target)
            if sender == SERVER and self._holds.is_question(target):
                return [Report("dropped a cancellation of the gateway's question", sender, "")]
        ruling = self._decide(notice)
        if ruling and not ruling.allowed:
            return [_dropped(sender, ruling)]
        outcomes = self._outcomes[_OTHER[sender]]
        data: bytes | Ruling | None
        data, after = self._decide_embedded(notice.embedded)
        if data is None:
            if notice.method in ("notifications/tasks", "notifications/tasks/status"):
                after += outcomes.of_task_state(notice.params, notice.data)
            origin = outcomes.origin(notice.method, notice.params) or ruling
            data, after = self._reviewed(notice, said, origin, after)
        commands: list[Command] = [
            _dropped(sender, data) if isinstance(data, Ruling) else Send(_OTHER[sender], data),
            *after,
        ]
        if notice.method == "notifications/cancelled":
            commands += self._cancel(sender, notice.params.get("requestId"))
        if ruling:
            commands.append(RecordResult(ruling, "unknown"))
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

    def _response(
        self, sender: Side, reply: Response, exchange: Exchange, said: ServerMessage | None
    ) -> list[Command]:
        asker = _OTHER[sender]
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
        outcomes = self._outcomes[asker]
        origin = outcomes.origin(exchange.method, exchange.params) or exchange.ruling
        data, after = self._reviewed(reply, said, origin, conclusions + outcomes.of_reply(exchange, reply))
        if isinstance(data, Ruling):
            data = replies.refusal(exchange.id, exchange.method, exchange.params, data)
        elif reply.result.get("resultType") == "input_required" and sender == SERVER:
            self._expect_retry(exchange, reply.result.get("requestState"))
        return self._answer(asker, exchange, data, after)

    def _expect_retry(self, exchange: Exchange, state: object) -> None:
        ruling, method, params = exchange.ruling, exchange.method, exchange.params
        may_retry = method in retries.METHODS and replies.is_stateless(params)
        if ruling and may_retry and self._exchanges[CLIENT].is_open(exchange.id):
            self._retries.expect(method, params, state, ruling, exchange.size)

    def _malformed(self, sender: Side, fault: Malformed, batch: Batch | None) -> list[Command]:
        asker = _OTHER[sender]
        exchange = self._exchanges[asker].find(fault.id) if fault.answers and fault.id is not None else None
        if exchange and exchange.answered:
            exchange = None
        if sender == SERVER and not (exchange or fault.asks):
            return [Report("output that is not protocol", sender, fault.excerpt.decode(errors="replace"))]
        commands: list[Command] = [Report("rejected a message", sender, fault.problem)]
        if sender == CLIENT and fault.answers and self._holds.is_question(fault.id):
            return commands + self._holds.answered(fault.id, None)
        if exchange:
            reason = f"the {sender}'s reply was rejected because {fault.problem}"
            commands += self._fail(asker, exchange, reason)
        if (fault.asks or not exchange) and (sender == CLIENT or fault.id is not None):
            # A broken reply's id is the other side's, and may also name an open request of the sender's.
            id = None if fault.answers and not fault.asks else fault.id
            error = replies.error(id, fault.code, f"the message was rejected because {fault.problem}")
            commands += replies.send(sender, error, batch)
        return commands

    def _decide(self, request: Request, continues: Ruling | None = None) -> Ruling | None:
        if not self._judge.governs(request.method):
            return None
        return self._judge.decide(self._context.call(request), continues)

    def _decide_embedded(self, requests: tuple[Request, ...]) -> tuple[Ruling | None, list[RecordResult]]:
        """The first refusal, if any, and what becomes of those that were allowed."""
        allowed: list[Ruling] = []
        for request in requests:
            if ruling := self._decide(request):
                if not ruling.allowed:
                    return ruling, [RecordResult(unsent, "cancelled") for unsent in allowed]
                allowed.append(ruling)
        return None, [RecordResult(ruling, "pending") for ruling in allowed]

    def _fail(self, asker: Side, exchange: Exchange, reason: str) -> list[Command]:
        error = replies.error(exchange.id, INTERNAL_ERROR, reason)
        return self._answer(asker, exchange, error, _conclude(exchange, "unknown"))

    def _answer(
        self, asker: Side, exchange: Exchange, data: bytes, after: list[RecordResult]
    ) -> list[Command]:
        self._exchanges[asker].end(exchange.id)
        if exchange.batch is None:
            return [Send(asker, data), *after]
        exchange.batch.add(data, after)
        return exchange.batch.release()


def _dropped(sender: Side, refusal: Ruling) -> Report:
    return Report("refused a notification", sender, refusal.explanation)


def _conclude(exchange: Exchange, outcome: Outcome, reply: bytes | None = None) -> list[RecordResult]:
    return [RecordResult(exchange.ruling, outcome, reply)] if exchange.ruling else []
