"""Sets up a relay, with its tracing and its time limit. Only what is needed is imported."""

from typing import TYPE_CHECKING

from msgspec import Struct

from gatewright.gateway.gate import Gate
from gatewright.gateway.mcp import Relay

if TYPE_CHECKING:
    from gatewright.gateway.mcp.call_timeout import CallTimeout
    from gatewright.gateway.telemetry.tracing import Tracing


class RelayOptions(Struct, frozen=True):
    """What all the relays of a process have in common."""

    max_bytes: int
    max_depth: int
    ask_timeout: float = 0
    tracing: "Tracing | None" = None


def new_relay(gate: Gate, server: str, folders: tuple[str, ...], options: RelayOptions) -> Relay:
    relay = Relay(
        gate,
        server=server,
        folders=folders,
        max_bytes=options.max_bytes,
        max_depth=options.max_depth,
        ask_timeout=options.ask_timeout,
    )
    if options.tracing and options.tracing.has_spans:
        from gatewright.gateway.telemetry.relays import RequestSpans

        relay.add_observer(RequestSpans(options.tracing, server))
    return relay


def time_limit(relay: Relay, seconds: float | None) -> "CallTimeout | None":
    if not seconds:
        return None
    from gatewright.gateway.mcp.call_timeout import CallTimeout

    return CallTimeout(relay, seconds)
