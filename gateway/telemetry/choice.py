"""Whether to export over OTLP. The SDK is imported only if so."""

import os
import re
from typing import TYPE_CHECKING

from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.gate.ruling import cause_of
from gatewright.gateway.system import diagnostics, settings

if TYPE_CHECKING:
    from gatewright.gateway.telemetry.tracing import Tracing

_PROTOCOL = "http/protobuf"


def start_tracing(gates: Gates, transport: str) -> "Tracing | None":
    """It ends with `gates`. The variables may be meant for another program, so no fault in them is fatal."""
    if not settings.switch("GATEWRIGHT_TELEMETRY", default=True) or _read("SDK_DISABLED").lower() == "true":
        return None
    if not (endpoints := {signal: url for signal in ("traces", "logs") if (url := _endpoint(signal))}):
        return None
    try:
        from gatewright.gateway.telemetry.export import Export
        from gatewright.gateway.telemetry.tracing import Tracing

        export = Export(endpoints)
    except Exception as error:
        diagnostics.warn("no telemetry is sent: check the OTEL_ variables", cause=cause_of(error))
        return None
    hosts = {
        signal: re.split("[/?#]", re.sub(r"\w+://|.*@", "", url))[0] for signal, url in endpoints.items()
    }
    diagnostics.info("sending telemetry, which GATEWRIGHT_TELEMETRY=0 stops", **hosts)
    tracing = Tracing(export, transport)
    gates.observers.append(tracing)
    gates.at_close(export.close)
    return tracing


def _endpoint(signal: str) -> str:
    exporters = (_read(f"{signal.upper()}_EXPORTER") or "otlp").lower().replace(",", " ").split()
    if not (url := _option(signal, "ENDPOINT")) or "otlp" not in exporters:
        return ""
    if (_option(signal, "PROTOCOL") or _PROTOCOL).lower() != _PROTOCOL:
        diagnostics.warn(f"no {signal} are sent, since OTEL_EXPORTER_OTLP_PROTOCOL is not {_PROTOCOL}")
        return ""
    return url


def _option(signal: str, name: str) -> str:
    return _read(f"EXPORTER_OTLP_{signal.upper()}_{name}") or _read(f"EXPORTER_OTLP_{name}")


def _read(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip()
