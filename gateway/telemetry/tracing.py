"""What spans and log records say, by OpenTelemetry's conventions for MCP.

They hold names, verdicts and numbers. Arguments, results, URIs and error messages are left out.
"""

import time
from collections.abc import Collection, Mapping
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.logs import SeverityNumber
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from gatewright.gateway.gate import Outcome, Ruling
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.revisions import HANDSHAKES, STATELESS, VERSION
from gatewright.gateway.mcp.routing import member, replaced
from gatewright.gateway.mcp.spelling import Vocabulary
from gatewright.gateway.telemetry.export import Export

MAX_NAME_LENGTH = 128
MAX_CARRIED_LENGTH = 512

_W3C = TraceContextTextMapPropagator()
_CARRIED = Vocabulary("traceparent", "tracestate")
_TARGETS = {"tools/call": "gen_ai.tool.name", "prompts/get": "gen_ai.prompt.name"}


class Tracing:
    """An `Observer`. `transport` is `pipe` or `tcp`."""

    def __init__(self, export: Export, transport: str) -> None:
        self._tracer, self._logger = export.tracer or trace.NoOpTracer(), export.logger
        self.has_spans = export.tracer is not None
        self._network = {"network.transport": transport}
        if transport == "tcp":
            self._network["network.protocol.name"] = "http"

    def begin(self, request: Request, server: str) -> Span:
        name, meta = _shown(request.method), request.params.get("_meta")
        attributes = {"mcp.method.name": name, "jsonrpc.request.id": _shown(str(request.id)), **self._network}
        attributes["gatewright.server"] = _shown(server)
        if key := _TARGETS.get(request.method):
            attributes[key] = _shown(request.params["name"])
            name = f"{name} {attributes[key]}"
        if request.method == "tools/call":
            attributes["gen_ai.operation.name"] = "execute_tool"
        if (revision := member(meta, VERSION)) in (STATELESS, *HANDSHAKES):
            attributes["mcp.protocol.version"] = revision
        return self._tracer.start_span(name, parent_in(meta), SpanKind.SERVER, attributes)

    def decided(self, server: str, ruling: Ruling, seconds: float) -> None:
        call = ruling.call
        attributes: dict[str, Any] = {
            "gatewright.server": _shown(server),
            "gatewright.verdict": ruling.verdict,
            "gatewright.rules": tuple(map(_shown, ruling.rules)),
            "mcp.method.name": _shown(call.method),
        }
        if call.tool:
            attributes["gen_ai.tool.name"] = _shown(call.tool)
        if ruling.receipt is not None:
            attributes["gatewright.receipt"] = ruling.receipt
        span = trace.get_current_span()
        if span.get_span_context().is_valid and not span.get_span_context().is_remote:
            span.set_attributes(attributes)
        else:  # no request with a span of its own is being decided
            name, began = f"check {_shown(call.tool or call.method)}", time.time_ns() - int(seconds * 1e9)
            span = self._tracer.start_span(name, attributes=attributes, start_time=began)
            end(span, refusal(ruling))
        self._log("decision", attributes, trace.set_span_in_context(span), warns=not ruling.allowed)

    def concluded(self, server: str, outcome: Outcome, seconds: float) -> None:
        pass

    def found(self, server: str, findings: Collection[tuple[str, str]], receipt: int) -> None:
        attributes = {
            "gatewright.server": _shown(server),
            "gatewright.findings": sorted({f"{kind}:{done}" for kind, done in findings}),
            "gatewright.receipt": receipt,
        }
        self._log("findings", attributes, Context(), warns=True)

    def _log(self, event: str, attributes: Mapping[str, Any], context: Context, *, warns: bool) -> None:
        if self._logger:
            severity = SeverityNumber.WARN if warns else SeverityNumber.INFO
            self._logger.emit(
                timestamp=time.time_ns(),
                context=context,
                severity_number=severity,
                severity_text=severity.name,
                body=event,
                attributes=attributes,
                event_name=f"gatewright.{event}",
            )


def refusal(ruling: Ruling | None) -> str | None:
    """Its `error.type`."""
    return {"deny": "denied", "ask": "approval_required"}.get(ruling.verdict) if ruling else None


def end(span: Span, error: str | None) -> None:
    if error:
        span.set_attribute("error.type", error)
        span.set_status(StatusCode.ERROR)
    span.end()


def parent_in(carrier: object) -> Context:
    """From a `_meta`, or from headers. It is empty unless `traceparent` is sound."""
    given = {key: member(carrier, key) for key in _CARRIED.names}
    sound = {
        k: v for k, v in given.items() if type(v) is str and len(v) <= MAX_CARRIED_LENGTH and v.isascii()
    }
    return _W3C.extract(sound, Context())


def carrying(request: Request, context: Context) -> Request:
    """With `context` in its `_meta`. All else keeps its bytes, and a `_meta` that is no object is left."""
    carried: dict[str, str] = {}
    _W3C.inject(carried, context)
    if not carried or type(meta := request.params.get("_meta", {})) is not dict:
        return request
    if _CARRIED.imitation(meta):  # a lenient server would see one key twice
        return request
    data, params = request.data, {**request.params, "_meta": meta | carried}
    if "_meta" in request.params:
        for key, value in carried.items():
            data = replaced(data, ["params", "_meta", key], value)
    elif request.params:
        data = replaced(data, ["params", "_meta"], carried)
    else:
        data = replaced(data, ["params"], params)
    return Request(request.id, request.method, params, data, {**request.members, "params": params})


def _shown(name: str) -> str:
    return mask_name(name)[:MAX_NAME_LENGTH].encode(errors="replace").decode()
