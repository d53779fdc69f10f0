"""What this package raises."""

from pathlib import Path


class LogError(Exception):
    """The log or its keys cannot be used. The message names the cause and the fix."""


class NoLog(LogError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"there is no log in {folder}: no gateway has run here, or the log was removed.")


class BadRecord(LogError):
    """The first place where a log is not what its writers left. `seq` is the one that belongs there."""

    def __init__(self, file: Path, line: int, seq: int, why: str) -> None:
        super().__init__(f"{file}, line {line}, seq {seq}: {why}")
        self.file = file
        self.line = line
        self.seq = seq
        self.why = why


def unusable(error: OSError, folder: Path) -> LogError:
    return LogError(
        f"cannot use {error.filename or folder}: {error.strerror or error}. "
        "Check that it is there, that you have permission, and that its disk has room."
    )
