"""One segment, reduced to the roots of small subtrees. What lies below them is read again when needed."""

import os
import time
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path

import msgspec

from gatewright.audit import record, segments
from gatewright.audit.tree.frontier import Frontier, hash_leaf, subtrees

WIDEST = 256  # leaves in a piece; a power of two

# A file's times are coarse: one that was written just now can change again and keep them.
_SETTLED_NANOSECONDS = 2_000_000_000


class Piece(msgspec.Struct, array_like=True, frozen=True):
    """A complete subtree. Leaves count from 0, so it holds seq `start + 1` to `end`."""

    start: int
    end: int
    offset: int  # of its first line
    root: bytes


class Summary(msgspec.Struct, array_like=True, frozen=True):
    """A segment's whole lines, which were seen to be a chain from `prev` to `head`."""

    stamp: list[int]  # while the file has this one, it need not be read
    length: int
    digest: bytes  # of the first `length` bytes
    prev: str
    head: str
    pieces: list[Piece]


def summarise(path: Path, prev: str, known: Summary | None) -> Summary:
    """Bring `known` up to date, or start again if the file has done anything but grow. Raises BadRecord."""
    known = known if known and known.prev == prev else None
    stamp = _stamp(path)
    if known and stamp and known.stamp == stamp:
        return known

    digest = sha256()
    for block in _blocks(path, known.length if known else 0):
        digest.update(block)
    if not known or known.digest != digest.digest():
        digest = sha256()
        known = Summary([], 0, b"", prev, prev, [])

    # Narrow pieces at the end are made again, so that a log that grows slowly does not pile them up.
    pieces = list(known.pieces)
    offset = known.length
    head = known.head
    size = pieces[-1].end if pieces else segments.first_seq(path) - 1
    pending: list[tuple[int, bytes]] = []
    while pieces and size % WIDEST and pieces[-1].start >= size - size % WIDEST:
        pending[:0] = leaves(path, pieces.pop())

    for line in segments.lines(path, offset):
        if len(line) <= record.MAX_LINE_BYTES and not line.endswith(b"\n"):
            break
        size += 1
        _check_link(path, line, size, head)
        leaf = hash_leaf(line[:-1])
        pending.append((offset, leaf))
        digest.update(line)
        offset = offset + len(line)
        head = leaf.hex()
        if size % WIDEST == 0:
            pieces += _gather(pending, size)
            pending.clear()
    _sync(path)
    return Summary(stamp, offset, digest.digest(), prev, head, pieces + _gather(pending, size))


def line_at(path: Path, piece: Piece, index: int) -> bytes:
    """Reads one line, without its newline."""
    offset, leaf = leaves(path, piece)[index - piece.start]
    found = next(segments.lines(path, offset), b"")[:-1]
    if hash_leaf(found) != leaf:
        raise segments.bad_record(path, index + 1, "the receipt changed while it was being read")
    return found


def leaves(path: Path, piece: Piece) -> list[tuple[int, bytes]]:
    """The offset and the hash of each line of a piece, which must still add up to its root."""
    found = []
    offset = piece.offset
    for line in islice(segments.lines(path, offset), piece.end - piece.start):
        found.append((offset, hash_leaf(line[:-1])))
        offset += len(line)
    if _root(found) != piece.root:
        raise segments.bad_record(
            path, piece.start + 1, "the receipts from here on changed while they were being read"
        )
    return found


def _gather(pending: list[tuple[int, bytes]], size: int) -> list[Piece]:
    first = size - len(pending)
    return [
        Piece(start, end, pending[start - first][0], _root(pending[start - first : end - first]))
        for start, end in subtrees(first, size)
    ]


def _root(found: list[tuple[int, bytes]]) -> bytes:
    frontier = Frontier()
    for _, leaf in found:
        frontier.append(leaf)
    return frontier.root()


def _check_link(path: Path, line: bytes, seq: int, prev: str) -> None:
    if len(line) > record.MAX_LINE_BYTES:
        raise segments.bad_record(path, seq, "the line is over the size limit")
    try:
        envelope = record.read_envelope(line)
    except (ValueError, RecursionError) as error:
        raise segments.bad_record(path, seq, f"the line is not a receipt: {error}") from None
    if (envelope.seq, envelope.prev) != (seq, prev):
        raise segments.bad_record(
            path, seq, "it does not follow the line before: receipts were changed or removed"
        )


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    if time.time_ns() - status.st_ctime_ns < _SETTLED_NANOSECONDS:
        return []
    return [status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _blocks(path: Path, length: int) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        while block := file.read(min(length, 1 << 20)):
            length -= len(block)
            yield block


def _sync(path: Path) -> None:
    """Flushes a segment to disk. A power cut must not take back receipts that a checkpoint has promised."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
