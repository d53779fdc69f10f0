"""Pruning old segments behind a signed anchor."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gatewright.audit import anchor, atomic, lock, record, segments
from gatewright.audit.errors import BadRecord, LogError, NoLog, unusable_log
from gatewright.audit.keys import succession
from gatewright.audit.log import LOCK_WAIT_SECONDS, Log
from gatewright.audit.tree.frontier import Frontier
from gatewright.audit.tree.store import frontier_at, log_size
from gatewright.audit.verification.single_receipt import verify_receipt
from gatewright.audit.verification.whole_log import Progress, verify


class Removal(NamedTuple):
    """What a pruning removed, or would."""

    segments: int
    bytes: int
    receipts: int
    through: int  # the seq of the last pruned receipt, now or earlier; 0 if there is none
    until: str | None  # the time of the last receipt that goes now
    kept_bytes: int
    receipt: int | None  # the seq of the `prune` receipt, if one was written


def prune(
    home: Path,
    *,
    before: str | None = None,
    max_bytes: int | None = None,
    limit: int | None = None,
    spare_newest: bool = True,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Removal:
    """Remove the oldest segments that ended `before` a receipt's time, or that take the log past `max_bytes`.

    Each with a seq above `limit` stays, and with `spare_newest`, the one in use. Raises BadRecord or Lost,
    and removes nothing, unless the log verifies: pruning must not destroy the signs of tampering.
    """
    folder = segments.folder_in(home)
    if not segments.listing(folder):
        raise NoLog(folder)
    try:
        with _locked(folder):
            earlier, paths = succession.survey(home)
            start = earlier.seq if earlier else 0
            ends = [segments.first_seq(path) - 1 for path in paths[1:]]
            if not spare_newest and paths and segments.first_line(paths[-1]):
                ends.append(log_size(home))
            doomed = _choose(paths, ends, before, max_bytes, limit)
            if doomed and doomed == paths and not dry_run:
                with closing(Log(home)) as log:
                    log.end_segment()
                paths = succession.survey(home)[1]
                ends = [segments.first_seq(path) - 1 for path in paths[1:]]
                doomed = _choose(paths, ends, before, max_bytes, limit)
            through = ends[len(doomed) - 1] if doomed else start
            # This takes in whatever an interrupted pruning left.
            going = [path for path in segments.listing(folder) if segments.first_seq(path) <= through]
            removal = Removal(
                segments=len(going),
                bytes=_size(going),
                receipts=through - start,
                through=through,
                until=_last_time(going[-1]) if going else None,
                kept_bytes=_size(paths[len(doomed) :]),
                receipt=None,
            )
            if dry_run or not going:
                return removal
            verify(home, progress=progress)
            if doomed:
                removal = removal._replace(receipt=_anchor(home, earlier, doomed))
            _delete(folder, going, through)
            return removal
    except OSError as error:
        raise unusable_log(error, folder) from error


def _choose(
    paths: list[Path], ends: list[int], before: str | None, max_bytes: int | None, limit: int | None
) -> list[Path]:
    """`ends` has the last seq of each segment that may go."""
    doomed = []
    size = _size(paths)
    for path, end in zip(paths, ends, strict=False):
        if limit is not None and end > limit:
            break
        is_over = max_bytes is not None and size > max_bytes
        if not is_over and (before is None or _last_time(path) >= before):
            break
        doomed.append(path)
        size -= path.stat().st_size
    return doomed


def _anchor(home: Path, earlier: anchor.Anchor | None, doomed: list[Path]) -> int:
    """Sign the pruning into the log, and only then put it in force. A crash in between changes nothing."""
    # From the lines and not the tree's cache, as an anchor cannot be made again.
    tree = Frontier(earlier.seq, earlier.hashes) if earlier else Frontier()
    head = ""
    for path in doomed:
        for line in segments.lines(path):
            head = record.leaf_hash(line)
            tree.append(bytes.fromhex(head))
    if frontier_at(home, tree.size).hashes != tree.hashes:  # which holds the log to its last checkpoint
        raise LogError(f"the cache in {home / 'tree'} does not match the log. Delete it, and prune again.")
    fields = {
        "through": tree.size,
        "head": head,
        "hashes": [each.hex() for each in tree.hashes],
        "until": _last_time(doomed[-1]),
        "rotations": [line[:-1].decode() for _, line in succession.find_rotations(home, earlier, doomed)],
    }
    with closing(Log(home, fsync=True)) as log:
        seq = log.append(anchor.KIND, fields)
    for path in segments.listing(segments.folder_in(home)):
        if path > doomed[-1]:  # a power cut must not leave an anchor whose chain was never stored
            with path.open("rb") as file:
                os.fsync(file.fileno())
    atomic.replace_file(anchor.path_in(home), verify_receipt(home, seq) + b"\n")
    return seq


def _delete(folder: Path, going: list[Path], through: int) -> None:
    # Oldest first, each under its lock: a writer that holds one must still find the next, or it would
    # take its own for the newest.
    for path in going:
        with _locked(path):
            path.unlink()
    for path in folder.glob("*.torn"):
        with suppress(ValueError):
            if segments.first_seq(path) <= through:
                path.unlink()
    atomic.sync_folder(folder)


def _last_time(path: Path) -> str:
    with path.open("rb") as file:
        try:
            return record.read_envelope(
                segments.read_tail(file.fileno(), file.seek(0, os.SEEK_END)).line
            ).time
        except (ValueError, RecursionError):
            why = "the segment does not end in a receipt; `gatewright audit verify` finds the damage"
            raise BadRecord(path, 1, segments.first_seq(path), why) from None


def _size(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if not lock.acquire(descriptor, time.monotonic() + LOCK_WAIT_SECONDS):
            raise LogError(
                f"another process has kept {path} locked. Let it finish or end it, and prune again."
            )
        yield
    finally:
        os.close(descriptor)
