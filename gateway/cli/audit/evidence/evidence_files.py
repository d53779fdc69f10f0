"""Reads and writes the checkpoints and proofs that a command is given or makes."""

import sys
from pathlib import Path

from gatewright.audit import BadProof, BadRecord, Diverged, LogError
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import warn

_PAST_THE_LIMIT = 17 * 1024 * 1024  # enough for the reader to see that a file is too long


def read(path: Path) -> bytes:
    """Reads a file, or stdin for `-`."""
    try:
        if str(path) == "-":
            return sys.stdin.buffer.read(_PAST_THE_LIMIT)
        with path.open("rb") as file:
            return file.read(_PAST_THE_LIMIT)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def write(content: bytes) -> None:
    """Writes signed text as bytes, so that no locale can change it."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content)


def refused(error: LogError) -> int:
    if isinstance(error, BadProof):
        raise UsageError(f"a checkpoint that was given cannot be used: {error}.") from None
    if not isinstance(error, BadRecord | Diverged):
        raise UsageError(str(error)) from None
    warn(str(error))
    return 1
