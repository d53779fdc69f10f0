"""Drops clients that write or read too slowly (slowloris), which uvicorn does not."""

import asyncio
import time

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

PATIENCE_SECONDS = 30.0
SLOWEST_BYTES_PER_SECOND = 16 << 10
MAX_HEAD_BYTES = 256 << 10


class Connection(HttpToolsProtocol):
    _request_deadline: float | None = None
    _head_bytes: int | None = 0  # None within a body
    _unsent_bytes = 0
    _unsent_since = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._request_deadline = time.monotonic() + PATIENCE_SECONDS

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            if self._head_bytes > MAX_HEAD_BYTES:
                self.transport.abort()
                return
            self._head_bytes += len(data)
        if self._request_deadline is None:
            self._request_deadline = time.monotonic() + PATIENCE_SECONDS
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._request_deadline is not None and not self.cycle.response_complete:
            earned = self._request_deadline + len(body) / SLOWEST_BYTES_PER_SECOND
            self._request_deadline = min(earned, time.monotonic() + PATIENCE_SECONDS)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._request_deadline = None
        self._head_bytes = 0
        super().on_message_complete()

    def drop_if_stalled(self, now: float) -> None:
        """Aborts a stalled connection. Call it about once a second: that spares each request a timer."""
        unsent = self.transport.get_write_buffer_size()
        if not unsent or unsent != self._unsent_bytes:
            self._unsent_bytes = unsent
            self._unsent_since = now
        overdue = self._request_deadline is not None and now > self._request_deadline
        if overdue or now > self._unsent_since + PATIENCE_SECONDS:
            self.transport.abort()
