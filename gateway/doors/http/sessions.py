"""A Streamable HTTP session: one client's link, and the routing of each server message to a stream."""

import secrets
from collections import deque
from collections.abc import Callable, Sequence

from msgspec import Struct

from gatewright.gateway.doors.http.streams import Accepts, Stream
from gatewright.gateway.links import Opener
from gatewright.gateway.mcp import Frame, replies
from gatewright.gateway.mcp.elicitation import progress_token
from gatewright.gateway.mcp.exchanges import ID_IN_USE
from gatewright.gateway.mcp.messages import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    Id,
    Malformed,
    Message,
    Request,
    as_id,
)
from gatewright.gateway.mcp.routing import Address, address

MAX_LISTENING = 4
MAX_QUEUED = 256
MAX_QUEUED_BYTES = 4 << 20

_UNPROMPTED = ("/list_changed", "/resources/updated")


class _OpenRequest(Struct, frozen=True):
    stream: Stream
    token: Id | None


class Session:
    """One client that has sent `initialize`. It is the `Listener` of its link.

    `opener` must open a guarded link, since what comes from it is trusted. `on_end` is told whether the
    server exited before the handshake was complete.
    """

    def __init__(self, opener: Opener, on_end: Callable[[bool], None]) -> None:
        self.id = secrets.token_urlsafe(32)
        self._on_end = on_end
        self._open: dict[Id, _OpenRequest] = {}
        self._listening: list[Stream] = []
        self._queue: deque[tuple[bytes, Address]] = deque()  # while no stream can take them
        self._queued_bytes = 0
        self._initialize_id: Id | None = None  # the id of `initialize`, until it has succeeded
        self._link = opener(self)

    def __len__(self) -> int:
        return len(self._open) + len(self._listening)

    def initialize(self, id: Id, request: Request, accepts: Accepts) -> Stream:
        """Sends `initialize`, and returns the stream for its reply, which carries the session id."""
        stream = Stream(accepts)
        stream.headers.append((b"mcp-session-id", self.id.encode()))
        stream.on_close = self._end_if_uninitialized
        self._initialize_id = id
        self._open[id] = _OpenRequest(stream, None)
        self._link.send(request.data)
        return stream

    def post(self, messages: Sequence[Message], accepts: Accepts, *, batch: bool) -> Stream | None:
        """Sends a POST's messages one by one.

        Returns the stream for their replies, or None if none is due.
        """
        replies_due = sum(
            isinstance(each, Malformed) or (isinstance(each, Request) and each.id is not None)
            for each in messages
        )
        stream = Stream(accepts, replies_due, batch=batch)
        # A server may be waiting for an answer from a client that never opens a stream to listen on.
        if replies_due and accepts.events and any(route.id is not None for _, route in self._queue):
            self._send_queued(stream)
        for message in messages:
            self._send(message, stream)
        stream.on_close = lambda: self._forget(messages, stream)
        if not replies_due:
            return None
        return stream

    def listen(self) -> Stream:
        """Opens a GET stream. The newest is used, since a client opens another when it thinks one is dead."""
        stream = Stream(Accepts(json=False, events=True), None)
        stream.on_close = lambda: self._stop_listening(stream)
        self._listening.append(stream)
        if len(self._listening) > MAX_LISTENING:
            self._listening.pop(0).end()
        self._send_queued(stream)
        return stream

    def reject(self, fault: Malformed) -> None:
        """If a malformed message was meant as a reply, fails the server's request that waits for it."""
        if fault.answers and not fault.asks and fault.id is not None:
            reason = f"the client's reply was rejected because {fault.problem}"
            self._link.send(replies.error(fault.id, INTERNAL_ERROR, reason))

    def close(self, reason: str) -> None:
        self._link.close()
        while self._open:
            id, lost = self._open.popitem()
            lost.stream.headers.clear()
            lost.stream.answer(replies.error(id, INTERNAL_ERROR, reason))
        while self._listening:
            self._listening.pop().end()

    def ended(self, reason: str) -> None:
        self.close(reason)
        self._on_end(self._initialize_id is not None)

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        assert isinstance(frame, bytes)
        route = address(frame)
        if route.method is None:
            self._reply(frame, route)
        elif stream := self._stream_for(route, about):
            _deliver(stream, frame, route)
        else:
            self._enqueue(frame, route)

    def _stop_listening(self, stream: Stream) -> None:
        if stream in self._listening:
            self._listening.remove(stream)

    def _send(self, message: Message, stream: Stream) -> None:
        if isinstance(message, Malformed):
            self.reject(message)
            problem = f"the message was rejected because {message.problem}"
            stream.answer(replies.error(message.id if message.asks else None, message.code, problem))
            return
        if isinstance(message, Request) and message.id is not None:
            if message.id in self._open:
                problem = f"the message was rejected because {ID_IN_USE}"
                stream.answer(replies.error(message.id, INVALID_REQUEST, problem))
                return
            self._open[message.id] = _OpenRequest(stream, progress_token(message.params))
        self._link.send(message.data)
        if isinstance(message, Request) and message.method == "notifications/cancelled":
            self._end_cancelled(as_id(message.params.get("requestId")))

    def _end_cancelled(self, id: Id | None) -> None:
        if id is not None and id in self._open:
            self._open.pop(id).stream.answer(None)

    def _forget(self, messages: Sequence[Message], stream: Stream) -> None:
        """Drops a closed stream's requests. In a session, a lost connection does not cancel them."""
        for message in messages:
            if message.id in self._open and self._open[message.id].stream is stream:
                del self._open[message.id]

    def _end_if_uninitialized(self) -> None:
        if self._initialize_id is not None:
            self.close("the handshake was not completed")
            self._on_end(False)

    def _reply(self, data: bytes, route: Address) -> None:
        if route.id is None or route.id not in self._open:
            return
        request = self._open.pop(route.id)
        if route.id == self._initialize_id:
            if route.code is None:
                self._initialize_id = None
            else:
                request.stream.headers.clear()
        request.stream.answer(data)

    def _stream_for(self, route: Address, about: Id | None) -> Stream | None:
        """Picks the stream for a server's request or notification, or None if it must be queued.

        On stdio most messages name no request, and then the newest open one is the likeliest cause.
        """
        if self._initialize_id is not None and route.id is None:
            return None
        listening = None
        if self._listening:
            listening = self._listening[-1]
        candidates = [each for each in reversed(self._open.values()) if each.stream.accepts.events]
        if route.method == "notifications/progress":
            token = route.named("progressToken")
            owners = (each.stream for each in candidates if token is not None and each.token == token)
            return next(owners, listening)
        if about in self._open and self._open[about].stream.accepts.events:
            return self._open[about].stream
        if listening and route.method and route.method.endswith(_UNPROMPTED):
            return listening
        if candidates:
            return candidates[0].stream
        return listening

    def _enqueue(self, data: bytes, route: Address) -> None:
        self._queue.append((data, route))
        self._queued_bytes += len(data)
        while len(self._queue) > MAX_QUEUED or self._queued_bytes > MAX_QUEUED_BYTES:
            oldest, lost = self._queue.popleft()
            self._queued_bytes -= len(oldest)
            if lost.id is not None:
                self._link.send(replies.error(lost.id, INTERNAL_ERROR, "the client has no stream open"))

    def _send_queued(self, stream: Stream) -> None:
        while self._queue:
            _deliver(stream, *self._queue.popleft())
        self._queued_bytes = 0


def _deliver(stream: Stream, data: bytes, route: Address) -> None:
    if route.id is None:
        stream.notify(data)
    else:
        stream.ask(data)
