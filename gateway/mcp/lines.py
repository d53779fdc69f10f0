"""Splits a byte stream into frames at newlines, holding no more than one frame's size limit in memory."""

from msgspec import Struct

EDGE = 4096
"""How much of each end of an unreadable frame is searched for its id."""


class Oversize(Struct, frozen=True):
    """The two ends of a frame that was too long to keep."""

    head: bytes
    tail: bytes


Frame = bytes | Oversize


class LineSplitter:
    """Splits bytes, not text, so a character that spans two reads is never decoded in halves."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._partial = bytearray()
        self._head: bytes | None = None  # set while the middle of an oversize line is being skipped

    def feed(self, chunk: bytes) -> list[Frame]:
        """Returns the frames that `chunk` completes."""
        lines = chunk.split(b"\n")
        rest = lines.pop()
        frames = [self._complete(line) for line in lines]
        if rest:
            self._hold(rest)
        return frames

    def finish(self) -> list[Frame]:
        """The last line of a stream that ended without a newline."""
        if not self._partial:
            return []
        return [self._complete(b"")]

    def _hold(self, piece: bytes) -> None:
        self._partial += piece
        if self._head is None and len(self._partial) > self._max_bytes:
            self._head = bytes(self._partial[:EDGE])
        if self._head is not None:
            self._partial = self._partial[-EDGE:]

    def _complete(self, end: bytes) -> Frame:
        if not self._partial and len(end) <= self._max_bytes:
            return end
        self._hold(end)
        head = self._head
        held = bytes(self._partial)
        self._head = None
        self._partial = bytearray()
        if head is None:
            return held
        return Oversize(head, held)
