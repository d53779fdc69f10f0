"""The log cut into runs of lines that can be checked in any order, and the check of one."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.audit import loss, record, segments
from gatewright.audit.errors import BadRecord, Rejected
from gatewright.audit.keys import rotation
from gatewright.audit.line_checks import BadLine, VerifyingKey, check_line
from gatewright.audit.record import Head
from gatewright.audit.verification.lineage import Lineage

BATCH_BYTES = 256 * 1024

Check = Callable[[dict[str, Any]], str | None]


class Batch(NamedTuple):
    """Lines under one key. `head` is taken on trust, and holds if every batch before this one passes."""

    path: Path
    head: Head
    lines: list[bytes]
    key: VerifyingKey
    rotation: bytes  # the line that hands on the key, if this batch is that line
    is_last: bool  # whether it is in the newest segment


class Checked(NamedTuple):
    leaves: list[bytes]
    recoveries: int
    unfinished_bytes: int
    counts: Counter[str]
    losses: list[dict[str, Any]]  # the `loss` and `acknowledgement` receipts


def cut(paths: list[Path], head: Head, lineage: Lineage) -> Iterator[Batch | BadRecord]:
    """Cuts the log into batches, in order.

    An error in its files is yielded in its place, as the last item.
    """
    rotations = dict(zip(lineage.seqs, lineage.rotations, strict=True))
    for path in paths:
        first = segments.first_seq(path)
        if first != head.seq + 1:
            why = f"the segment is named for seq {first}"
            if path == paths[0] and first > head.seq + 1:
                why += f": receipts {head.seq + 1} to {first - 1} are gone, and no anchor accounts for them"
            yield BadRecord(path, 1, head.seq + 1, why)
            return
        if lineage.fault and lineage.fault.file == path:
            yield lineage.fault
            return
        for lines in _runs(path, first_alone=first in rotations):
            seq = head.seq + 1
            yield Batch(path, head, lines, lineage.key_at(seq), rotations.get(seq, b""), path == paths[-1])
            head = Head(head.seq + len(lines), record.leaf_hash(lines[-1]))


def check_batch(batch: Batch, check: Check | None) -> Checked:
    head = batch.head
    recoveries = 0
    counts = Counter[str]()
    leaves: list[bytes] = []
    losses: list[dict[str, Any]] = []
    try:
        for line in batch.lines:
            if not line.endswith(b"\n") and len(line) <= record.MAX_LINE_BYTES:
                _check_unfinished(line, head, batch)
                return Checked(leaves, recoveries, len(line), counts, losses)
            members = check_line(line, head, batch.key)
            if members["kind"] == rotation.KIND and line != batch.rotation:
                raise BadLine("a rotation must begin a segment")
            if check and (name := check(members)):
                counts[name] += 1
            recoveries += members["kind"] == "recovery"
            if members["kind"] in (loss.KIND, loss.ACKNOWLEDGEMENT):
                losses.append(members)
            head = Head(head.seq + 1, record.leaf_hash(line))
            leaves.append(bytes.fromhex(head.hash))
    except (BadLine, Rejected) as why:
        raise segments.bad_record(batch.path, head.seq + 1, str(why)) from None
    return Checked(leaves, recoveries, 0, counts, losses)


def _runs(path: Path, *, first_alone: bool) -> Iterator[list[bytes]]:
    lines = []
    room = 0 if first_alone else BATCH_BYTES
    for line in segments.lines(path):
        lines.append(line)
        room -= len(line) + 64  # what Python adds, which counts where lines are tiny
        if room <= 0:
            yield lines
            lines = []
            room = BATCH_BYTES
    if lines:
        yield lines


def _check_unfinished(rest: bytes, head: Head, batch: Batch) -> None:
    if not batch.is_last:
        raise BadLine("the line is unfinished, yet another segment follows")
    try:
        check_line(rest, head, batch.key)
    except BadLine:
        return
    raise BadLine("the newline after the receipt was changed")
