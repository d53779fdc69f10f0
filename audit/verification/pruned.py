"""The checks on what pruning left behind."""

from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.anchor import Anchor, path_in
from gatewright.audit.errors import BadRecord
from gatewright.audit.line_checks import BadLine, check_line
from gatewright.audit.verification.batches import Batch
from gatewright.audit.verification.lineage import Lineage


def check_signed(home: Path, anchor: Anchor, lineage: Lineage) -> None:
    if lineage.fault and lineage.fault.seq < anchor.receipt:
        return  # its key is unknown, and that fault will be reported
    try:
        check_line(anchor.line, None, lineage.key_at(anchor.receipt))
    except BadLine as why:
        raise BadRecord(path_in(home), 1, anchor.receipt, f"the anchor is bad: {why}") from None


def holds(batch: Batch, anchor: Anchor) -> bool:
    place = anchor.receipt - batch.head.seq - 1
    return 0 <= place < len(batch.lines) and batch.lines[place] == anchor.line


def unrecorded(home: Path, anchor: Anchor) -> BadRecord:
    """The error for an anchor that the chain does not hold.

    An anchor counts only as part of the chain, where every later checkpoint bears witness to it.
    """
    why = "the anchor's `prune` receipt is not in the log: it was cut off, or the pruning was never recorded"
    return BadRecord(path_in(home), 1, anchor.receipt, why)


def check_leftovers(home: Path, anchor: Anchor) -> int:
    """Count the segments that a pruning has yet to delete. Readers may show them, so they must be genuine."""
    paths = [
        path for path in segments.listing(segments.folder_in(home)) if segments.first_seq(path) <= anchor.seq
    ]
    if not paths:
        return 0
    seq = segments.first_seq(paths[0])
    link = None
    why = "the segment is older than the anchor, and does not lead to it"
    for path in paths:
        if segments.first_seq(path) != seq:
            raise BadRecord(path, 1, seq, why)
        for line in segments.lines(path):
            try:
                prev = record.read_envelope(line).prev
            except (ValueError, RecursionError):
                raise segments.bad_record(path, seq, why) from None
            if link not in (None, prev) or not line.endswith(b"\n"):
                raise segments.bad_record(path, seq, why)
            seq = seq + 1
            link = record.leaf_hash(line)
    if (seq - 1, link) != (anchor.seq, anchor.head):
        raise BadRecord(paths[-1], 1, segments.first_seq(paths[-1]), why)
    return len(paths)
