"""Checking a whole log."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from gatewright.audit import record, segments
from gatewright.audit.anchor import Anchor, read_anchor
from gatewright.audit.errors import BadRecord, LogError, NoLog, unusable_log
from gatewright.audit.keys import succession
from gatewright.audit.record import Head
from gatewright.audit.tree.frontier import Frontier
from gatewright.audit.verification import batches, pruned, workers
from gatewright.audit.verification.batches import Check
from gatewright.audit.verification.checkpoints import CheckpointCheck, files_in
from gatewright.audit.verification.lineage import Lineage
from gatewright.audit.verification.losses import Loss, LossCheck

Level = Literal["consistent", "authentic", "anchored"]
Progress = Callable[[int, int], None]

_ATTEMPTS = 5


class Pruning(NamedTuple):
    through: int  # receipts from 1 to this seq are gone
    until: str  # the time of the last of them
    time: str  # when they were pruned
    receipt: int  # the seq of the receipt that says so
    leftover_segments: int  # pruned, but not yet deleted


class Verified(NamedTuple):
    """An unbroken, signed chain from seq 1 or the anchor. Past `anchored_through`, it may have been cut."""

    receipts: int  # those that were checked, which leaves out the pruned
    segments: int
    head: str  # the leaf hash of the last receipt
    keys: list[str]  # the ids of the log's keys, from the first to the current
    recoveries: int
    unfinished_bytes: int  # after the last whole line: being written, or torn
    level: Level
    last_seq: int
    anchored_through: int
    checkpoints: int  # how many matched
    checkpoints_too_old: int  # from before the anchor, and so not checked
    pruned: Pruning | None
    head_checked: bool  # whether the home kept a head, which the log then reaches
    losses: list[Loss]  # those that a person has acknowledged
    counts: dict[str, int]  # of the names that `check` returned


def verify(
    home: Path,
    *,
    key: Path | None = None,
    checkpoints: Sequence[Path] = (),
    check: Check | None = None,
    progress: Progress | None = None,
) -> Verified:
    """Check every receipt, against `key` if given, and the tree against files or folders of `checkpoints`.

    `check` gets the members of each receipt whose signature held. It returns a name to count it under,
    or None, or raises Rejected. A large log is checked in spawned processes, each with a pickled copy
    of `check`. `progress` gets the bytes done and their total.

    Raises BadRecord at the first bad receipt, BadCheckpoint if the log is not what a checkpoint saw,
    Lost if receipts are gone and nobody has acknowledged it, NoLog if there is none,
    and LogError if it cannot be read.
    """
    try:
        files = files_in(checkpoints)
        for _ in range(_ATTEMPTS):
            shape = _shape(home)
            try:
                return _verify(home, key, files, check, progress)
            except (BadRecord, FileNotFoundError):
                if shape == _shape(home):
                    raise
    except OSError as error:
        raise unusable_log(error, segments.folder_in(home)) from error
    raise LogError("the log kept being pruned or rotated while it was verified. Try again once that is done.")


def _verify(
    home: Path, key: Path | None, files: list[str], check: Check | None, progress: Progress | None
) -> Verified:
    losses = LossCheck(home)
    anchor, paths = succession.survey(home)
    if not paths:
        if anchor:
            raise pruned.unrecorded(home, anchor)
        losses.finish_without_log()
        raise NoLog(segments.folder_in(home))
    lineage = Lineage(home, anchor, paths, key)
    head = record.EMPTY
    tree = Frontier()
    pruning = None
    if anchor:
        pruned.check_signed(home, anchor, lineage)
        head = Head(anchor.seq, anchor.head)
        tree = Frontier(anchor.seq, anchor.hashes)
        pruning = _pruning(anchor, pruned.check_leftovers(home, anchor))
    start = head.seq
    kept = CheckpointCheck(files, lineage, head.seq)
    kept.compare(tree)
    losses.begin(lineage.keys[0].id, head, tree)

    total = sum(path.stat().st_size for path in paths)
    done = 0
    recoveries = 0
    unfinished = 0
    counts = Counter[str]()
    is_recorded = False
    with closing(workers.checked(batches.cut(paths, head, lineage), check, total)) as results:
        for batch, checked in results:
            for leaf in checked.leaves if files or losses.needs_tree else ():
                tree.append(leaf)
                kept.compare(tree)
                losses.compare(tree)
            losses.see(batch.head.seq, checked.leaves, checked.losses)
            if checked.leaves:
                head = Head(batch.head.seq + len(checked.leaves), checked.leaves[-1].hex())
            recoveries = recoveries + checked.recoveries
            unfinished = checked.unfinished_bytes
            counts += checked.counts
            is_recorded |= anchor is not None and pruned.holds(batch, anchor)
            done += sum(map(len, batch.lines))
            if progress:
                progress(min(done, total), total)

    strays = segments.strays(segments.folder_in(home))
    if strays:
        raise BadRecord(strays[0], 1, head.seq + 1, "the file is not named as a segment")
    if anchor and not is_recorded:
        raise pruned.unrecorded(home, anchor)
    kept.finish(tree)
    losses.finish(head.seq)
    return Verified(
        receipts=head.seq - start,
        segments=len(paths),
        head=head.hash,
        keys=[each.id for each in lineage.keys] if head.seq else [],
        recoveries=recoveries,
        unfinished_bytes=unfinished,
        level="anchored" if kept.through else "authentic" if key and head.seq else "consistent",
        last_seq=head.seq,
        anchored_through=kept.through,
        checkpoints=kept.matched,
        checkpoints_too_old=kept.too_old,
        pruned=pruning,
        head_checked=losses.head is not None,
        losses=losses.acknowledged,
        counts=dict(counts),
    )


def _pruning(anchor: Anchor, leftovers: int) -> Pruning:
    return Pruning(anchor.seq, anchor.until, anchor.time, anchor.receipt, leftovers)


def _shape(home: Path) -> object:
    """What pruning and rotation change, and appending does not. A failure across a change proves nothing."""
    anchor = read_anchor(home)
    paths = segments.listing(segments.folder_in(home))
    try:
        return anchor, paths[:1], succession.find_rotations(home, None, paths)
    except FileNotFoundError as error:
        return error.filename
