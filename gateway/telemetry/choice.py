"""Turns on OTLP export if the `OTEL_` variables ask for it. The SDK is imported only then."""

import os
import re
from typing import TYPE_CHECKING

from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.system import diagnostics, settings

if TYPE_CHECKING:
    from gatewright.gateway.telemetry.tracing import Tracing

_PROTOCOL = "http/protobuf"


def start_tracing(gates: Gates, transport: str) -> "Tracing | None":
    """Starts tracing until `gates` closes, or returns None if it is off.

    The variables may be meant for another program, so no fault in them is fatal.
    """
    if (
        not settings.switch("GATEWRIGHT_TELEMETRY", default=True)
        or _otel_variable("SDK_DISABLED").lower() == "true"
    ):
        return None
    urls = {signal: _endpoint(signal) for signal in ("traces", "logs")}
    endpoints = {signal: url for signal, url in urls.items() if url}
    if not endpoints:
        return None
    try:
        from gatewright.gateway.telemetry.export import Export
        from gatewright.gateway.telemetry.tracing import Tracing

        export = Export(endpoints)
    except Exception as error:
        diagnostics.log_internal_error("no telemetry is sent: check the OTEL_ variables", error)
        return None
    hosts = {signal: _host(url) for signal, url in endpoints.items()}
    diagnostics.info("sending telemetry, which GATEWRIGHT_TELEMETRY=0 stops", **hosts)
    tracing = Tracing(export, transport)
    gates.add_observer(tracing)
    gates.at_close(export.close)
    return tracing


def _host(url: str) -> str:
    """The host and port alone, since the rest of a URL may hold a key."""
    rest = re.sub(r"\w+://|.*@", "", url)
    return re.split("[/?#]", rest)[0]


def _endpoint(signal: str) -> str:
    exporters = (_otel_variable(f"{signal.upper()}_EXPORTER") or "otlp").lower().replace(",", " ").split()
    url = _option(signal, "ENDPOINT")
    if not url or "otlp" not in exporters:
        return ""
    if (_option(signal, "PROTOCOL") or _PROTOCOL).lower() != _PROTOCOL:
        diagnostics.warn(f"no {signal} are sent, since OTEL_EXPORTER_OTLP_PROTOCOL is not {_PROTOCOL}")
        return ""
    return url


def _option(signal: str, name: str) -> str:
    return _otel_variable(f"EXPORTER_OTLP_{signal.upper()}_{name}") or _otel_variable(f"EXPORTER_OTLP_{name}")


def _otel_variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip()
