"""Logs diagnostics to stderr, with secrets masked. Never to stdout, which may be carrying a protocol.

Call `info`, `warn`, `error` or `log_internal_error`. `stderr` routes other libraries' output through them.
"""

import contextlib
import json
import os
import select
import sys
from datetime import UTC, datetime
from typing import TextIO

from gatewright.detectors import mask
from gatewright.gateway.system.terminal import visible

STDERR = 2
MAX_FRAMES = 30  # a RecursionError has a thousand

_is_cut = False  # the last line has no end


def info(event: str, **fields: object) -> None:
    _emit("info", event, fields)


def warn(event: str, **fields: object) -> None:
    _emit("warning", event, fields)


def error(event: str, **fields: object) -> None:
    _emit("error", event, fields)


def log_internal_error(event: str, error: BaseException, **fields: object) -> None:
    """Logs an exception's type and its stack frames, innermost last.

    Its message and source lines are left out, because they may quote an argument or a secret.
    """
    import traceback  # slow to import, and most runs have no error

    frames = [
        f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    stack = " > ".join(frames[-MAX_FRAMES:])
    _emit("error", event, {**fields, "error": type(error).__name__, "stack": stack})


def is_json() -> bool:
    return os.environ.get("GATEWRIGHT_LOG_FORMAT", "").strip().lower() == "json"


def _emit(level: str, event: str, fields: dict[str, object]) -> None:
    if sys.__stderr__ is None:  # it was closed at the start, so its number may be another file's
        return
    now = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    if is_json():
        masked = {key: v if isinstance(v, int | None) else mask(str(v)) for key, v in fields.items()}
        line = json.dumps({**masked, "event": mask(event), "level": level, "timestamp": now})
        _write(sys.__stderr__, line)  # `sys.stderr` leads back here
    else:
        shown = [f"{key}={_word(visible(mask(str(value))))}" for key, value in sorted(fields.items())]
        _write(sys.stderr, " ".join([now, f"[{level}]", "gatewright:", visible(mask(event)), *shown]))


def _word(value: str) -> str:
    return repr(value) if set(value) & set(" =\"'") else value


def _write(stream: TextIO, line: str) -> None:
    """Writes a line to stderr without blocking.

    A stderr that is closed, or that nobody reads, must not stop the gateway, so this may drop.
    """
    global _is_cut
    text = f"\n{line}\n" if _is_cut else f"{line}\n"
    # A pipe that has room promises no more than this, and keeps it apart from what servers write.
    step = select.PIPE_BUF if text.isascii() else select.PIPE_BUF // 4
    with contextlib.suppress(OSError):
        while text and select.select([], [STDERR], [], 0)[1]:
            stream.write(text[:step])
            stream.flush()
            text = text[step:]
            _is_cut = bool(text)
