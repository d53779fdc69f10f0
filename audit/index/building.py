"""Brings the index up to date with the log."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from gatewright.audit import reader, segments
from gatewright.audit.errors import BadRecord
from gatewright.audit.index.batch import Batch
from gatewright.errors import GatewrightError

Progress = Callable[[int, int], None]  # bytes done, and bytes to do in all

MAX_SEQ = 2**53
_BATCH_BYTES = 4 * 1024 * 1024
_CLOCK_TICK_NS = 2_000_000_000  # the coarsest that file systems stamp changes with


class Stale(GatewrightError):
    """The log no longer holds what was indexed."""


@dataclass
class _Covered:
    """The part of a segment that is in the index."""

    name: int
    bytes: int = 0
    lines: int = 0
    crc: int = 0
    stamp: str | None = None  # how the file looked when `crc` last held


def catch_up(db: sqlite3.Connection, paths: list[Path], progress: Progress | None) -> None:
    """Indexes the receipts that are not in the index yet.

    Raises Stale; or BadRecord, having indexed all that comes before that line.
    """
    known = [_Covered(*row) for row in db.execute("SELECT * FROM segments ORDER BY name")]
    if [each.name for each in known] != [segments.first_seq(path) for path in paths[: len(known)]]:
        raise Stale
    for covered, path in zip(known, paths, strict=False):
        _check(db, covered, path, is_closed=covered is not known[-1])

    todo = known[-1:] + [_Covered(segments.first_seq(path)) for path in paths[len(known) :]]
    paths = paths[len(paths) - len(todo) :]
    done = 0
    total = sum(path.stat().st_size - each.bytes for each, path in zip(todo, paths, strict=True))
    for covered, path in zip(todo, paths, strict=True):
        for size in _extend(db, covered, path):
            done += size
            if progress:
                progress(min(done, total), total)


def _check(db: sqlite3.Connection, covered: _Covered, path: Path, *, is_closed: bool) -> None:
    stamp = _stamp(path)
    if stamp and stamp == covered.stamp:
        return
    crc = 0
    left = covered.bytes
    with path.open("rb") as file:
        while data := file.read(min(left, 256 * 1024)):
            crc = zlib.crc32(data, crc)
            left = left - len(data)
    if left or crc != covered.crc:
        raise Stale
    if is_closed and any(reader.parse(line, path, covered.lines + 1) for line in _rest(covered, path)):
        raise Stale
    if stamp:
        covered.stamp = stamp
        with db:
            _save(db, covered)


def _rest(covered: _Covered, path: Path) -> Iterator[bytes]:
    return segments.lines(path, covered.bytes)


def _extend(db: sqlite3.Connection, covered: _Covered, path: Path) -> Iterator[int]:
    """Index the rest of a segment, and give the size of each batch once it is stored."""
    if not covered.bytes:
        covered.stamp = _stamp(path)
        with db:
            _save(db, covered)
    last = db.execute("SELECT coalesce(max(seq), 0) FROM places").fetchone()[0]
    batch = Batch()
    stored = covered.bytes
    bad = None
    for line in _rest(covered, path):
        try:
            receipt = reader.parse(line, path, covered.lines + 1)
            if receipt is None:
                break
            if not last < receipt.seq <= MAX_SEQ:
                why = f"seq {receipt.seq} is out of order"
                raise BadRecord(path, covered.lines + 1, covered.name + covered.lines, why)
        except BadRecord as error:
            bad = error
            break
        batch.add(receipt, covered.name, covered.bytes)
        last = receipt.seq
        covered.bytes += len(line)
        covered.lines += 1
        covered.crc = zlib.crc32(line, covered.crc)
        if covered.bytes - stored >= _BATCH_BYTES:
            _store(db, batch, covered)
            yield covered.bytes - stored
            batch = Batch()
            stored = covered.bytes
    if covered.bytes > stored:
        _store(db, batch, covered)
        yield covered.bytes - stored
    if bad:
        raise bad


def _store(db: sqlite3.Connection, batch: Batch, covered: _Covered) -> None:
    with db:
        _save(db, covered)
        batch.write(db)


def _save(db: sqlite3.Connection, covered: _Covered) -> None:
    db.execute("REPLACE INTO segments VALUES (?, ?, ?, ?, ?)", astuple(covered))


def _stamp(path: Path) -> str | None:
    """Returns a fingerprint of a segment's file.

    Changes whenever the file does; None while it could still change within one tick of the clock.
    """
    status = path.stat()
    if abs(time.time_ns() - status.st_ctime_ns) < _CLOCK_TICK_NS:
        return None
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
