"""A log's whole lines as they stand on disk, each with its place. None is parsed, so damage travels too."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gatewright.audit import record, segments
from gatewright.audit.anchor import read_anchor
from gatewright.audit.errors import BadRecord


class LogLine(NamedTuple):
    seq: int  # the one that belongs at its place
    data: bytes  # with the newline
    segment: Path
    offset: int

    def bookmark(self) -> "Bookmark":
        return Bookmark(self.seq, self.offset, record.leaf_hash(self.data))


class Bookmark(NamedTuple):
    """Saves counting a segment's lines again. It is ignored unless that line is still there."""

    seq: int = 0
    offset: int = 0
    hash: str = record.EMPTY.hash


def lines_from(home: Path, seq: int, bookmark: Bookmark | None = None) -> Iterator[LogLine]:
    """Reads the lines from `seq` on that have not been pruned.

    Raises OSError, or BadRecord at a broken line.
    """
    anchor = read_anchor(home)
    seq = max(seq, anchor.seq + 1 if anchor else 1)
    paths = segments.listing(segments.folder_in(home))
    start = max((index for index, path in enumerate(paths) if segments.first_seq(path) <= seq), default=0)
    at = 0
    for path in paths[start:]:
        first = segments.first_seq(path)
        if first < at:
            raise BadRecord(path, 1, at, f"the segment is named for seq {first}")
        at = first
        offset = 0
        if bookmark and first <= bookmark.seq <= seq and _holds(path, bookmark):
            at = bookmark.seq
            offset = bookmark.offset
        for data in segments.lines(path, offset):
            if not data.endswith(b"\n") or len(data) > record.MAX_LINE_BYTES:
                if path == paths[-1] and len(data) <= record.MAX_LINE_BYTES:
                    return  # being written, or torn: the next writer puts a receipt in its place
                raise BadRecord(path, at - first + 1, at, "the line is unfinished or over the size limit")
            if at >= seq:
                yield LogLine(at, data, path, offset)
            at = at + 1
            offset = offset + len(data)


def _holds(path: Path, bookmark: Bookmark) -> bool:
    with path.open("rb") as file:
        file.seek(max(bookmark.offset, 0))
        return record.leaf_hash(file.readline(record.MAX_LINE_BYTES)) == bookmark.hash
