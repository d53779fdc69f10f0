"""Passes one parsed message to the other side, if the gate lets it.

Either side may ask and either may answer, so both directions go through the same code. A server's message
comes with `inspected`, whose scan is complete.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gatewright.gateway.gate import CallResult, Gate, Ruling
from gatewright.gateway.mcp import replies, retries
from gatewright.gateway.mcp.commands import CLIENT, OTHER_SIDE, SERVER, Command, Report, Send, Side
from gatewright.gateway.mcp.context import ServerContext
from gatewright.gateway.mcp.decisions import Decisions
from gatewright.gateway.mcp.exchanges import ID_IN_USE, Batch, Exchange
from gatewright.gateway.mcp.holds import QUESTION_SECONDS, Holds
from gatewright.gateway.mcp.messages import INVALID_REQUEST, Id, Malformed, Request, Response, as_id
from gatewright.gateway.mcp.observer import RelayObserver
from gatewright.gateway.mcp.rejections import Rejections
from gatewright.gateway.mcp.server_message import ServerMessage
from gatewright.gateway.mcp.traffic import Traffic

_TASK_NOTICES = ("notifications/tasks", "notifications/tasks/status")


class Forwarder:
    def __init__(
        self,
        gate: Gate,
        context: ServerContext,
        traffic: Traffic,
        observers: Sequence[RelayObserver],
        *,
        max_bytes: int,
        ask_timeout: float,
        clock: Callable[[], float],
    ) -> None:
        self._context = context
        self._traffic = traffic
        self._observers = observers
        self._max_bytes = max_bytes
        self._decisions = Decisions(gate, context, observers)
        self.has_handshake = False
        self._retries = retries.Retries(clock)
        self.holds = Holds(gate, self._retries, ask_timeout, clock, self._decisions.decide, self._dispatch)
        self.rejections = Rejections(traffic, self.holds)

    def awaited_retries(self) -> int:
        return self._retries.awaited(QUESTION_SECONDS)

    def forward(
        self,
        sender: Side,
        message: Request | Response,
        exchange: Exchange | None,
        batch: Batch | None,
        inspected: ServerMessage | None,
    ) -> list[Command]:
        """`exchange` is the request that the message answers."""
        if isinstance(message, Request):
            if message.id is None:
                return self._notification(sender, message, inspected)
            return self._request(sender, message.id, message, batch, inspected)
        if exchange:
            return self._response(sender, message, exchange, inspected)
        # An error that answers no request.
        data = inspected.deliver(None, done=False) if inspected else message.data
        return [_send_or_drop(sender, data)]

    def _request(
        self, sender: Side, id: Id, request: Request, batch: Batch | None, inspected: ServerMessage | None
    ) -> list[Command]:
        problem = self._why_unacceptable(sender, id, len(request.data))
        if problem:
            fault = Malformed(INVALID_REQUEST, problem, b"", id, asks=True)
            return self.rejections.malformed(sender, fault, batch)
        if sender == CLIENT and ("requestState" in request.params or "inputResponses" in request.params):
            return self._retry(id, request, batch)
        ruling = self._decisions.decide(request)
        if ruling and ruling.approval and sender == CLIENT:
            return self.holds.take(id, request, ruling, batch)
        return self._dispatch(id, request, ruling, batch, sender, inspected)

    def _why_unacceptable(self, sender: Side, id: Id, size: int) -> str | None:
        if sender == CLIENT and id in self.holds.held:
            return ID_IN_USE
        if sender == SERVER and self.holds.is_question(id):
            return ID_IN_USE
        return self._traffic.exchanges[sender].obstacle(id, size)

    def _retry(self, id: Id, request: Request, batch: Batch | None) -> list[Command]:
        """The client repeats a request, with the input that the server or the gateway asked for."""
        answers = request.params.get("inputResponses")
        if type(answers) is dict:
            self._context.learn_roots(*answers.values())
        continues = self._retries.continued(request)
        if continues is None and retries.has_gateway_state(request):
            request, asked, answer = self._retries.redeem(request)
            if asked:
                return self.holds.retried(id, request, asked, answer, batch)
            return self._dispatch(id, request, retries.unheard(self._decisions.decide(request)), batch)
        ruling = self._decisions.decide(request, continues)
        if ruling and ruling.approval:
            return self.holds.take(id, request, ruling, batch)
        return self._dispatch(id, request, ruling, batch)

    def _dispatch(
        self,
        id: Id,
        request: Request,
        ruling: Ruling | None,
        batch: Batch | None,
        sender: Side = CLIENT,
        inspected: ServerMessage | None = None,
    ) -> list[Command]:
        """Forwards a request that has been decided, or refuses it."""
        if ruling and not ruling.allowed:
            return replies.send(sender, replies.refusal(id, request.method, request.params, ruling), batch)
        for observer in self._observers:
            request = observer.forwarding(sender, request)

        exchange = Exchange(id, request.method, request.params, len(request.data), ruling, batch)
        data: bytes | Ruling = request.data
        if inspected:
            data = inspected.deliver(ruling, done=False)
            exchange.labels = inspected.labels
        if isinstance(data, Ruling):
            refusal = replies.refusal(id, request.method, request.params, data)
            return [*replies.send(sender, refusal, batch), *exchange.results("cancelled")]

        self._traffic.exchanges[sender].begin(exchange)
        if request.method == "initialize" and sender == CLIENT:
            self.has_handshake = True
            self.holds.capabilities = request.params.get("capabilities")
        if batch:
            batch.wait()
        return [Send(OTHER_SIDE[sender], data)]

    def _notification(self, sender: Side, notice: Request, inspected: ServerMessage | None) -> list[Command]:
        is_cancellation = notice.method == "notifications/cancelled"
        if is_cancellation:
            # Ahead of the policy, so that no rule can keep a cancelled call alive.
            target = as_id(notice.params.get("requestId"))
            if sender == CLIENT and target is not None and target in self.holds.held:
                return self.holds.cancel(target)
            if sender == SERVER and self.holds.is_question(target):
                return [Report("dropped a cancellation of the gateway's question", sender, "")]

        ruling = self._decisions.decide(notice)
        if ruling and not ruling.allowed:
            return [_send_or_drop(sender, ruling)]
        for observer in self._observers:
            notice = observer.forwarding(sender, notice)

        own_results = [CallResult(ruling, "unknown")] if ruling else []
        data: bytes | Ruling | None
        data, results = self._decisions.decide_embedded(notice.embedded)
        if data is None:
            outcomes = self._traffic.outcomes[OTHER_SIDE[sender]]
            if notice.method in _TASK_NOTICES:
                results += outcomes.of_task_state(notice.params, notice.data)
            data = notice.data
            if inspected:
                origin = outcomes.origin(notice.method, notice.params) or ruling
                data, results = _reviewed(inspected, origin, results)
                outcomes.add_labels(notice.method, notice.params, inspected.labels)
                own_results = _labelled(own_results, origin, inspected.labels)

        commands: list[Command] = [_send_or_drop(sender, data), *results]
        if is_cancellation:
            commands += self._traffic.cancel(sender, notice.params.get("requestId"))
        return [*commands, *own_results]

    def _response(
        self, sender: Side, reply: Response, exchange: Exchange, inspected: ServerMessage | None
    ) -> list[Command]:
        asker = OTHER_SIDE[sender]
        if exchange.batch and exchange.batch.size + len(reply.data) > self._max_bytes:
            return self._traffic.fail(asker, exchange, "the replies to this batch are over the size limit")

        results: list[CallResult] = []
        if reply.embedded:
            refused, results = self._decisions.decide_embedded(reply.embedded)
            if refused:
                refusal = replies.refusal(exchange.id, exchange.method, exchange.params, refused)
                results += exchange.results("error", refusal)
                return self._traffic.answer(asker, exchange, refusal, results)

        if exchange.method == "tools/list" and sender == SERVER:
            self._context.learn_tools(reply.result)
        elif exchange.method == "roots/list" and sender == CLIENT:
            self._context.learn_roots(reply.result)

        outcomes = self._traffic.outcomes[asker]
        results += outcomes.of_reply(exchange, reply)
        if inspected is None:
            return self._traffic.answer(asker, exchange, reply.data, results)

        origin = outcomes.origin(exchange.method, exchange.params) or exchange.ruling
        data, results = _reviewed(inspected, origin, results)
        if inspected.labels:
            outcomes.add_labels(exchange.method, exchange.params, inspected.labels)
        if isinstance(data, Ruling):
            data = replies.refusal(exchange.id, exchange.method, exchange.params, data)
        elif reply.result.get("resultType") == "input_required":
            self._expect_retry(exchange, reply.result.get("requestState"))
        return self._traffic.answer(asker, exchange, data, results)

    def _expect_retry(self, exchange: Exchange, state: object) -> None:
        may_retry = exchange.method in retries.METHODS and replies.is_stateless(exchange.params)
        if exchange.ruling and may_retry and self._traffic.exchanges[CLIENT].is_open(exchange.id):
            self._retries.expect(exchange.method, exchange.params, state, exchange.ruling, exchange.size)


def _reviewed(
    inspected: ServerMessage, origin: Ruling | None, results: list[CallResult]
) -> tuple[bytes | Ruling, list[CallResult]]:
    """What may be passed on, or its refusal, and how the calls in `results` have ended in that light."""
    done = bool(results) and results[-1].outcome == "ok" and results[-1].ruling is origin
    data = inspected.deliver(origin, done=done)
    if isinstance(data, Ruling):
        results = [
            replace(each, outcome="error" if each.ruling is origin else "cancelled") for each in results
        ]
    return data, _labelled(results, origin, inspected.labels)


def _labelled(results: list[CallResult], origin: Ruling | None, labels: frozenset[str]) -> list[CallResult]:
    """Credits the labels that a message brought to the call that brought it."""
    if not labels:
        return results
    return [replace(each, labels=each.labels | labels) if each.ruling is origin else each for each in results]


def _send_or_drop(sender: Side, data: bytes | Ruling) -> Command:
    if isinstance(data, Ruling):
        return Report("refused a notification", sender, data.explanation)
    return Send(OTHER_SIDE[sender], data)
