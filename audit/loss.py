"""The receipts by which a log goes on after some of it was lost.

A writer that finds the log short signs a `loss` before anything else. The log then fails verification until
a person signs an `acknowledgement`.
"""

from pathlib import Path

from gatewright.audit.errors import BadProof
from gatewright.audit.record import Head

KIND = "loss"
ACKNOWLEDGEMENT = "acknowledgement"


def describe(reached: int, ends: int) -> str:
    """Says what became of a log that had reached one seq, and that ends at another without that receipt."""
    if not ends:
        return f"the log had reached seq {reached}, and was deleted or emptied"
    if ends < reached:
        return f"the log had reached seq {reached}, and was cut back to seq {ends}"
    return f"the log had reached seq {reached}, and was replaced by one with another receipt there"


def fields(kept: Head, ends: int) -> dict[str, object]:
    return {"why": describe(kept.seq, ends), "reached": kept.seq, "head": kept.hash}


def before_new_log(home: Path) -> dict[str, object] | None:
    """The loss that a checkpoint shows, in a home whose log is empty and that has kept no head."""
    for path in sorted(home.glob("checkpoints/[!.]*.checkpoint")):
        from gatewright.audit.tree.checkpoint import read_unverified

        try:
            size = read_unverified(path.read_bytes()).size
        except BadProof:
            continue
        if size:
            return {"why": describe(size, 0), "reached": size}
    return None
