"""Limits on a client that is slow to write or to read. uvicorn has none."""

import asyncio
import time

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

PATIENCE_SECONDS = 30.0
SLOWEST_BYTES_PER_SECOND = 16 << 10
MAX_HEAD_BYTES = 256 << 10


class Connection(HttpToolsProtocol):
    _request_due: float | None = None
    _head_bytes: int | None = 0  # None within a body
    _unsent = (0, 0.0)  # how much, and since when

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._request_due = time.monotonic() + PATIENCE_SECONDS

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            if self._head_bytes > MAX_HEAD_BYTES:
                self.transport.abort()
                return
            self._head_bytes += len(data)
        if self._request_due is None:
            self._request_due = time.monotonic() + PATIENCE_SECONDS
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._request_due is not None and not self.cycle.response_complete:
            earned = self._request_due + len(body) / SLOWEST_BYTES_PER_SECOND
            self._request_due = min(earned, time.monotonic() + PATIENCE_SECONDS)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._request_due, self._head_bytes = None, 0
        super().on_message_complete()

    def drop_if_stalled(self, now: float) -> None:
        """Call it about once a second. It keeps timers off the path of each request."""
        unsent = self.transport.get_write_buffer_size()
        if not unsent or unsent != self._unsent[0]:
            self._unsent = (unsent, now)
        overdue = self._request_due is not None and now > self._request_due
        if overdue or now > self._unsent[1] + PATIENCE_SECONDS:
            self.transport.abort()
