"""Sets up the OpenTelemetry SDK so that a collector can neither slow a call nor hold up the exit."""

import logging
import os
import socket
import threading
import time
from collections.abc import Collection
from importlib.metadata import PackageNotFoundError, version

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from gatewright.gateway.system import diagnostics

FLUSH_SECONDS = 1.0
QUIET_SECONDS = 300.0


class Export:
    """Our own trace and log providers.

    They are not the global ones, so no library's spans leave with ours.
    """

    def __init__(self, signals: Collection[str]) -> None:
        library = logging.getLogger("opentelemetry")
        library.handlers = [_SdkWarnings(logging.WARNING)]
        library.propagate = False
        resource = Resource.create(_service_attributes()).merge(OTELResourceDetector().detect())
        self._traces = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._logs = LoggerProvider(resource=resource, shutdown_on_exit=False)
        self.tracer = None
        self.logger = None
        if "traces" in signals:
            self._traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
            self.tracer = self._traces.get_tracer("gatewright")
        if "logs" in signals:
            self._logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
            self.logger = self._logs.get_logger("gatewright")

    def close(self) -> None:
        """Flushes for at most `FLUSH_SECONDS`. The SDK's own shutdown would wait out each retry."""
        deadline = time.monotonic() + FLUSH_SECONDS
        flushes = [threading.Thread(target=each.shutdown, daemon=True) for each in (self._traces, self._logs)]
        for flush in flushes:
            flush.start()
        for flush in flushes:
            flush.join(max(0, deadline - time.monotonic()))


class _SdkWarnings(logging.Handler):
    """Replaces the SDK's warnings, which may quote a header or a client's text, with an occasional one of
    ours.
    """

    _quiet_until = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith("opentelemetry.trace"):  # a peer's faulty `tracestate`, which loses nothing
            return
        now = time.monotonic()
        if now >= self._quiet_until:
            self._quiet_until = now + QUIET_SECONDS
            diagnostics.warn("telemetry may be lost: check the collector and OTEL_*", source=record.name)


def _service_attributes() -> dict[str, str]:
    replica = os.environ.get("GATEWRIGHT_REPLICA", "").strip() or socket.gethostname()
    identity = {"service.name": "gatewright", "service.instance.id": replica}
    try:
        return identity | {"service.version": version("gatewright")}
    except PackageNotFoundError:  # run from a checkout
        return identity
