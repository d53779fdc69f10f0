"""Reads a stream of server-sent events, holding no more than one event's limit."""

from codecs import BOM_UTF8

from msgspec import Struct

from gatewright.gateway.mcp.lines import EDGE, Frame, LineSplitter, Oversize

_FIELD_BYTES = len(BOM_UTF8 + b"data: ")
_MAX_ID_LENGTH = 4096


class Event(Struct, frozen=True):
    kind: bytes
    data: Frame
    """Its lines are joined by spaces, which JSON reads alike."""


class Cursor(Struct):
    """What outlives a connection: where to take the stream up again, and how soon."""

    last_id: bytes = b""
    retry_seconds: float | None = None


class EventSplitter:
    def __init__(self, max_bytes: int, cursor: Cursor) -> None:
        self._max_bytes, self._cursor = max_bytes, cursor
        self._lines, self._data = LineSplitter(max_bytes + _FIELD_BYTES), LineSplitter(max_bytes)
        self._kind, self._id = b"", cursor.last_id
        self._line_bytes = self._data_bytes = self._data_lines = 0
        self._after_return = False
        self._cut: Oversize | None = None

    @property
    def overflowing(self) -> bool:
        """Whether the event that has not ended yet is already too large."""
        return self._cut is not None or self._data_bytes + self._line_bytes > self._max_bytes + _FIELD_BYTES

    def feed(self, chunk: bytes) -> list[Event]:
        if not chunk:
            return []
        start = int(self._after_return and chunk.startswith(b"\n"))
        self._after_return = chunk.endswith(b"\r")
        chunk = chunk[start:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = chunk.rfind(b"\n")
        self._line_bytes = len(chunk) - end - 1 + (self._line_bytes if end < 0 else 0)
        return [event for line in self._lines.feed(chunk) if (event := self._line(line))]

    def finish(self) -> Event | None:
        """An event that the stream's end left open. It may be cut short, so the cursor stays before it."""
        for line in self._lines.finish():
            self._line(line)
        return self._event()

    def _line(self, line: Frame) -> Event | None:
        if isinstance(line, Oversize):
            self._cut = Oversize(line.head.partition(b":")[2], line.tail)
            return None
        if not line:
            self._cursor.last_id = self._id
            return self._event()
        field, _, value = line.removeprefix(BOM_UTF8).partition(b":")
        value = value.removeprefix(b" ")
        if field == b"data":
            piece = b" " + value if self._data_lines else value
            self._data.feed(piece)
            self._data_lines += 1
            self._data_bytes += len(piece)
        elif field == b"event":
            self._kind = value[:EDGE].strip()
        elif field == b"id" and len(value) <= _MAX_ID_LENGTH and value.decode(errors="replace").isprintable():
            self._id = value.strip()
        elif field == b"retry" and value.isdigit() and len(value) < 10:
            self._cursor.retry_seconds = int(value) / 1000
        return None

    def _event(self) -> Event | None:
        (data,) = self._data.feed(b"\n")
        event = Event(self._kind or b"message", self._cut or data)
        self._kind, self._cut, self._data_bytes, self._data_lines = b"", None, 0, 0
        return event if event.data else None
