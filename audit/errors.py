"""What this package raises."""

import errno
from pathlib import Path

from gatewright.errors import GatewrightError

IF_DISK_FULL = (
    "If its disk is full, make room: `gatewright audit prune --max-size SIZE` removes old receipts. "
    "That, `gatewright session halt` and `gatewright uninstall` work on a full disk."
)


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


class Lost(LogError):
    """Receipts are gone, and nobody has acknowledged that."""

    def __init__(self, losses: list[str], receipts: list[int], reached: int | None) -> None:
        self.why = "; then ".join(losses)
        self.receipts = receipts  # the seqs of the `loss` receipts so far
        self.reached = reached  # how far the log had come, if no receipt records that loss yet
        super().__init__(
            f"{self.why}. If a restore, a power cut or a deletion of your own explains that, "
            "sign for it with `gatewright audit recover`."
        )


class Stranded(LogError):
    """No receipt can follow the log's last one: its end is damaged, or its key is not here."""

    def __init__(self, why: str) -> None:
        super().__init__(f"{why}. Restore it, or run `gatewright audit recover` to begin a new log.")
        self.why = why


class Displaced(LogError):
    """The segment in use was deleted, cut or replaced under its writer."""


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
    advice = "Check that it is there, that you have permission, and that its disk has room."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        advice = IF_DISK_FULL
    return LogError(f"cannot use {error.filename or folder}: {error.strerror or error}. {advice}")
