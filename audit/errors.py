"""What this package raises."""

from pathlib import Path

from gatewright.errors import GatewrightError


class LogError(GatewrightError):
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

    def __reduce__(self) -> tuple[object, ...]:  # workers raise it
        return BadRecord, (self.file, self.line, self.seq, self.why)


class BadCheckpoint(LogError):
    """The log is not the one that a checkpoint saw, or the checkpoint cannot show that it is."""

    def __init__(self, file: Path, why: str) -> None:
        super().__init__(f"checkpoint {file}: {why}")
        self.file = file
        self.why = why


class BadProof(LogError):
    """A checkpoint or a proof is malformed, is signed by no trusted key, or does not add up."""


class Diverged(LogError):
    """The log on disk is not the one that a checkpoint describes."""


class Pruned(LogError):
    def __init__(self, through: int) -> None:
        super().__init__(
            f"that needs receipts up to seq {through}, which were pruned. "
            "Use a later receipt or checkpoint, or a copy of the log from before the pruning."
        )


class Unvouched(LogError):
    """The fleet's key does not vouch for this log."""


class Rejected(GatewrightError):
    """Raised, with the reason, by the `check` given to `verify`. It makes that receipt a BadRecord."""


def unusable_log(error: OSError, folder: Path) -> LogError:
    return LogError(
        f"cannot use {error.filename or folder}: {error.strerror or error}. "
        "Check that it is there, that you have permission, and that its disk has room."
    )
