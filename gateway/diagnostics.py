"""Diagnostics, always on stderr: stdout may be carrying a protocol. Secrets in them are masked."""

import contextlib
import functools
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


def _emit(level: str, event: str, fields: dict[str, object]) -> None:
    shown = {key: visible(mask(str(value))) for key, value in fields.items()}
    with contextlib.suppress(OSError):  # a closed stderr must not stop the gateway
        # Nor must one that nobody reads, so this may drop.
        if select.select([], [STDERR], [], 0)[1]:
            getattr(_logger(), level)(f"gatewright: {visible(event)}", **shown)


@functools.cache
def _logger() -> "FilteringBoundLogger":
    import structlog  # slow to import, and most runs have nothing to say

    logger: FilteringBoundLogger = structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.dev.ConsoleRenderer(colors=False, pad_event_to=0, pad_level=False),
        ],
    )
    return logger
