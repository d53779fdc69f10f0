"""Sends what libraries and Python itself would print to stderr through `diagnostics`."""

import io
import logging
import sys
import threading
import traceback

from gatewright.gateway.system import diagnostics

MAX_TEXT_LENGTH = 16 << 10


def capture() -> None:
    """Routes log records through `diagnostics`, and with JSON logs, all other output to stderr too."""
    logging.basicConfig(handlers=[_Records()], level=logging.WARNING)
    if diagnostics.is_json() and not isinstance(sys.stderr, _Lines):
        sys.stderr = _Lines()
        logging.captureWarnings(True)
        sys.excepthook = lambda _kind, error, _trace: _crashed(error)
        threading.excepthook = lambda crash: _crashed(crash.exc_value)
        sys.unraisablehook = lambda crash: _crashed(crash.exc_value)


class _Records(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell = diagnostics.error if record.levelno >= logging.ERROR else diagnostics.warn
        trace = {"exception": _trace(record.exc_info[1])} if record.exc_info else {}
        tell(record.getMessage().strip()[:MAX_TEXT_LENGTH], logger=record.name, **trace)


class _Lines(io.TextIOBase):
    def __init__(self) -> None:
        self._text = ""

    def fileno(self) -> int:
        return diagnostics.STDERR

    def write(self, text: str) -> int:
        self._text += text
        if text.endswith("\n") or len(self._text) > MAX_TEXT_LENGTH:
            whole = self._text.strip()
            self._text = ""
            if whole:
                diagnostics.warn(whole.removeprefix("gatewright: "))
        return len(text)


def _crashed(error: BaseException | None) -> None:
    diagnostics.error("an internal error", exception=_trace(error))


def _trace(error: BaseException | None) -> str:
    return "".join(traceback.format_exception(error))
