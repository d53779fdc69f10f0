"""Diagnostics, always on stderr: stdout may be carrying a protocol. Secrets in them are masked."""

import contextlib
import functools
import os
import select
import sys
from typing import TYPE_CHECKING

from detectors.secrets import mask
from gateway.terminal import visible

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger

STDERR = 2


def info(event: str, **fields: object) -> None:
    _emit("info", event, fields)


def warn(event: str, **fields: object) -> None:
    _emit("warning", event, fields)


def error(event: str, **fields: object) -> None:
    _emit("error", event, fields)


def is_json() -> bool:
    return os.environ.get("GATEWRIGHT_LOG_FORMAT", "").strip().lower() == "json"


def _emit(level: str, event: str, fields: dict[str, object]) -> None:
    with contextlib.suppress(OSError):  # a closed stderr must not stop the gateway
        # Nor must one that nobody reads, so this may drop.
        if not select.select([], [STDERR], [], 0)[1]:
            return
        if is_json():
            masked = {key: v if isinstance(v, int | None) else mask(str(v)) for key, v in fields.items()}
            getattr(_logger(as_json=True), level)(mask(event), **masked)
        else:
            shown = {key: visible(mask(str(value))) for key, value in fields.items()}
            getattr(_logger(as_json=False), level)(f"gatewright: {visible(mask(event))}", **shown)


@functools.cache
def _logger(*, as_json: bool) -> "FilteringBoundLogger":
    import structlog  # slow to import, and most runs have nothing to say

    logger: FilteringBoundLogger = structlog.wrap_logger(
        # One write a line, since servers share the stream. With JSON, `sys.stderr` leads back here.
        structlog.WriteLogger(sys.__stderr__ if as_json else sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer()
            if as_json
            else structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, pad_level=False),
        ],
    )
    return logger
