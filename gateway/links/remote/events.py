"""Parses a stream of server-sent events, holding no more than one event's size limit in memory."""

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
    """Where to resume a stream after its connection is lost, and how soon."""

    last_id: bytes = b""
    retry_seconds: float | None = None


class EventSplitter:
    def __init__(self, max_bytes: int, cursor: Cursor) -> None:
        self._max_bytes = max_bytes
        self._cursor = cursor
        self._lines = LineSplitter(max_bytes + _FIELD_BYTES)
        self._data = LineSplitter(max_bytes)
        self._kind = b""
        self._id = cursor.last_id
        self._line_bytes = 0
        self._data_bytes = 0
        self._data_lines = 0
        self._after_return = False
        self._oversize: Oversize | None = None

    @property
    def overflowing(self) -> bool:
        """Whether the event that has not ended yet is already too large."""
        return (
            self._oversize is not None or self._data_bytes + self._line_bytes > self._max_bytes + _FIELD_BYTES
        )

    def feed(self, chunk: bytes) -> list[Event]:
        if not chunk:
            return []
        after_return = self._after_return
        self._after_return = chunk.endswith(b"\r")
        if after_return:  # a CRLF may be split across two chunks
            chunk = chunk.removeprefix(b"\n")
        chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        last_break = chunk.rfind(b"\n")
        if last_break < 0:
            self._line_bytes += len(chunk)
        else:
            self._line_bytes = len(chunk) - last_break - 1
        events = map(self._read_line, self._lines.feed(chunk))
        return [event for event in events if event]

    def finish(self) -> Event | None:
        """The event that was open when the stream ended.

        It may be cut short, so the cursor stays before it.
        """
        for line in self._lines.finish():
            self._read_line(line)
        return self._take_event()

    def _read_line(self, line: Frame) -> Event | None:
        if isinstance(line, Oversize):
            self._oversize = Oversize(line.head.partition(b":")[2], line.tail)
            return None
        if not line:
            self._cursor.last_id = self._id
            return self._take_event()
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

    def _take_event(self) -> Event | None:
        (data,) = self._data.feed(b"\n")
        event = Event(self._kind or b"message", self._oversize or data)
        self._kind = b""
        self._oversize = None
        self._data_bytes = 0
        self._data_lines = 0
        if not event.data:
            return None
        return event
