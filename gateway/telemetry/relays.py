"""Gives each request that passes a relay a span, and makes that span the parent of the server's."""

from contextlib import ExitStack

from opentelemetry import trace
from opentelemetry.trace import Span

from gatewright.gateway.gate import Ruling
from gatewright.gateway.mcp import CLIENT, Side
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.messages import Id, Request
from gatewright.gateway.mcp.observer import RelayObserver
from gatewright.gateway.mcp.routing import address, is_tool_error
from gatewright.gateway.telemetry.tracing import Tracing, carrying, end, refusal


class RequestSpans(RelayObserver):
    """A call that is decided again after an approval has two spans, as it has two receipts."""

    def __init__(self, tracing: Tracing, server: str) -> None:
        self._tracing = tracing
        self._server = server
        self._in_span = ExitStack()  # while the gate decides, so that it can add its verdict to the span
        self._current: Span | None = None  # from a request's decision until it is forwarded
        self._open: dict[Id, Span] = {}  # of the client's forwarded requests

    def deciding(self, request: Request) -> None:
        if request.id is not None:
            self._current = self._tracing.begin(request, self._server)
            self._in_span.enter_context(trace.use_span(self._current, record_exception=False))

    def decided(self, request: Request, ruling: Ruling | None) -> None:
        self._in_span.close()
        error = refusal(ruling)
        if error and self._current and request.id is not None:
            end(self._current, error)
            self._current = None

    def forwarding(self, sender: Side, request: Request) -> Request:
        span = self._current
        if span is None or request.id is None:
            return request
        self._current = None
        if sender != CLIENT:
            span.end()
            return request
        self._open[request.id] = span
        return carrying(request, trace.set_span_in_context(span))

    def answered(self, exchange: Exchange, reply: bytes) -> None:
        span = self._open.pop(exchange.id, None)
        if span is None:
            return
        code = address(reply).code
        if code is not None:
            status = str(code)[:12]
            span.set_attribute("rpc.response.status_code", status)
            end(span, status)
        elif is_tool_error(reply):
            end(span, "tool_error")
        else:
            end(span, None)

    def cancelled(self, exchange: Exchange) -> None:
        span = self._open.pop(exchange.id, None)
        if span:
            end(span, "cancelled")
