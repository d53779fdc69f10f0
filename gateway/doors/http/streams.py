"""The response to one HTTP request: plain JSON if the replies come first, and otherwise events."""

import asyncio
from collections.abc import Callable, Mapping
from typing import NamedTuple

from starlette.types import Receive, Scope, Send

KEEP_ALIVE_SECONDS = 10.0
BACKLOG_BYTES = 8 << 20
"""A client that is this far behind misses notifications. It still gets its replies."""

_EVENT_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]


class Accepts(NamedTuple):
    """Which response formats the client's Accept header allows."""

    json: bool
    events: bool


class Stream:
    """An ASGI response that is fed from callbacks. It ends after `replies` answers, or if None, on `end`."""

    def __init__(
        self,
        accepts: Accepts,
        replies: int | None = 1,
        *,
        batch: bool = False,
        statuses: Mapping[int | None, int] | None = None,
    ) -> None:
        self.accepts = accepts
        self._replies_due = replies
        self._batch = batch
        self._statuses = statuses or {}
        self.status_code = 200
        self.headers: list[tuple[bytes, bytes]] = []
        self.on_close: Callable[[], None] = lambda: None
        self._frames: list[bytes] = []
        self._bytes = 0
        self._as_events = replies is None
        self._is_closed = False
        self._waiter: asyncio.Future[None] | None = None

    def notify(self, data: bytes) -> None:
        """Queues a notification, unless the client is too far behind."""
        if self._bytes < BACKLOG_BYTES:
            self.ask(data)

    def ask(self, data: bytes) -> None:
        """Queues a request from the server. The relay limits how many are open."""
        if self.accepts.events:
            self._as_events = True
            self._put(data)

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        """Queues one of the replies that are due. `data` is None if its request was cancelled."""
        assert self._replies_due
        self._replies_due -= 1
        self.status_code = self._statuses.get(code, 200)
        if data is not None:
            self._put(data)
        self._wake()

    def end(self) -> None:
        self._replies_due = 0
        self._wake()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        watcher = asyncio.create_task(self._watch_for_disconnect(receive))
        try:
            await self._choose_format()
            if self._is_closed:
                return
            if self._fits_json_body():
                await self._send_json(send)
            else:
                await self._send_events(send)
        finally:
            watcher.cancel()
            self._close()

    def _put(self, data: bytes) -> None:
        if not self._is_closed:
            self._frames.append(data)
            self._bytes += len(data)
            self._wake()

    async def _watch_for_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._close()

    def _close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._wake()
            self.on_close()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def _wait(self) -> None:
        """Waits until there is something to send, or it is time for a keep-alive."""
        loop = asyncio.get_running_loop()
        self._waiter = loop.create_future()
        timer = loop.call_later(KEEP_ALIVE_SECONDS, self._wake)
        try:
            await self._waiter
        finally:
            timer.cancel()

    async def _choose_format(self) -> None:
        """Waits until it is known whether the response is one JSON body or an event stream."""
        while self._replies_due and not (self._as_events or self._is_closed):
            due_before = self._replies_due
            await self._wait()
            timed_out = self._replies_due == due_before
            if self._replies_due and self.accepts.events and (timed_out or self._bytes > BACKLOG_BYTES):
                self._as_events = True

    def _fits_json_body(self) -> bool:
        if not self.accepts.events:
            return True
        return bool(self._frames) and not self._as_events and (self.accepts.json or self.status_code != 200)

    async def _send_json(self, send: Send) -> None:
        body = b",".join(self._frames)
        if not body:  # it was cancelled
            self.status_code = 202
        elif self._batch:
            body = b"[%s]" % body
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send(
            {"type": "http.response.start", "status": self.status_code, "headers": headers + self.headers}
        )
        await send({"type": "http.response.body", "body": body})

    async def _send_events(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _EVENT_HEADERS + self.headers})
        while not self._is_closed:
            body = b"".join(b"event: message\ndata: %s\n\n" % frame for frame in self._frames)
            self._frames = []
            self._bytes = 0
            more = self._replies_due != 0
            await send({"type": "http.response.body", "body": body or b":\n\n", "more_body": more})
            if not more:
                break
            if not (self._frames or self._is_closed or self._replies_due == 0):
                await self._wait()
        self.status_code = 200
