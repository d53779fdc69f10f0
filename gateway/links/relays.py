"""Chooses the relay for a gate. Only the kind that is needed is imported."""

from typing import TYPE_CHECKING, Any

from gatewright.gateway.gate import Gate
from gatewright.gateway.mcp import Relay

if TYPE_CHECKING:
    from gatewright.gateway.mcp.timed import TimedRelay
    from gatewright.gateway.telemetry.tracing import Tracing


def new_relay(
    gate: Gate, call_timeout: float | None, tracing: "Tracing | None", **options: Any
) -> "tuple[Relay, TimedRelay | None]":
    """The relay, and the same again if it keeps time."""
    parts = (gate, gate.reviewer, gate.approvals)
    if tracing and tracing.has_spans:
        from gatewright.gateway.telemetry.relays import TracedRelay, TracedTimedRelay

        if call_timeout:
            traced = TracedTimedRelay(*parts, tracing=tracing, seconds=call_timeout, **options)
            return traced, traced
        return TracedRelay(*parts, tracing=tracing, **options), None
    if call_timeout:
        from gatewright.gateway.mcp.timed import TimedRelay

        timed = TimedRelay(*parts, seconds=call_timeout, **options)
        return timed, timed
    return Relay(*parts, **options), None
