"""What the tree raises."""

from audit.errors import LogError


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
