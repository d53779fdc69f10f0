"""Relays that give each request a span, and make that span the parent of the server's."""

from typing import Any

from opentelemetry import trace
from opentelemetry.trace import Span

from gatewright.gateway.gate import Ruling
from gatewright.gateway.mcp import CLIENT, Command, RecordResult, Relay, Side
from gatewright.gateway.mcp.exchanges import Batch, Exchange
from gatewright.gateway.mcp.messages import Id, Request, as_id
from gatewright.gateway.mcp.routing import address, is_tool_error
from gatewright.gateway.mcp.server_message import ServerMessage
from gatewright.gateway.mcp.timed import TimedRelay
from gatewright.gateway.telemetry.tracing import Tracing, carrying, end, refusal


class TracedRelay(Relay):
    """A call that is decided again after an approval has two spans, as it has two receipts."""

    def __init__(self, *parts: Any, tracing: Tracing, **options: Any) -> None:
        super().__init__(*parts, **options)
        self._tracing = tracing
        self._decided: Span | None = None  # until its request is dispatched, which comes next
        self._spans: dict[Id, Span] = {}  # of the client's open requests

    def _decide(self, request: Request, continues: Ruling | None = None) -> Ruling | None:
        if request.id is None:
            return super()._decide(request, continues)
        with trace.use_span(span := self._tracing.begin(request, self._server), record_exception=False):
            ruling = super()._decide(request, continues)
        if error := refusal(ruling):
            end(span, error)
        self._decided = None if error else span
        return ruling

    def _dispatch(
        self,
        id: Id,
        request: Request,
        ruling: Ruling | None,
        batch: Batch | None,
        sender: Side = CLIENT,
        said: ServerMessage | None = None,
    ) -> list[Command]:
        span, self._decided = self._decided, None
        if span and sender == CLIENT:
            request, self._spans[id] = carrying(request, trace.set_span_in_context(span)), span
        elif span:
            span.end()
        return super()._dispatch(id, request, ruling, batch, sender, said)

    def _answer(
        self, asker: Side, exchange: Exchange, data: bytes, after: list[RecordResult]
    ) -> list[Command]:
        if asker == CLIENT and (span := self._spans.pop(exchange.id, None)):
            if (code := address(data).code) is None:
                end(span, "tool_error" if is_tool_error(data) else None)
            else:
                span.set_attribute("rpc.response.status_code", shown := str(code)[:12])
                end(span, shown)
        return super()._answer(asker, exchange, data, after)

    def _cancel(self, sender: Side, target: object) -> list[Command]:
        commands, id = super()._cancel(sender, target), as_id(target)
        if id is not None and id in self._spans and not self._exchanges[CLIENT].is_open(id):
            end(self._spans.pop(id), "cancelled")
        return commands


class TracedTimedRelay(TracedRelay, TimedRelay):
    pass
