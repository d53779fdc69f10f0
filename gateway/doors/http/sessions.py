"""A client that has shaken hands: its link, and which of its streams each message goes to."""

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


class _Open(Struct, frozen=True):
    stream: Stream
    token: Id | None


class Session:
    """`opener` must be a guarded one: what it passes on is taken to be sound.

    `on_end` is told whether the server went before it had answered anything.
    """

    def __init__(self, opener: Opener, on_end: Callable[[bool], None]) -> None:
        self.id = secrets.token_urlsafe(32)
        self._on_end = on_end
        self._open: dict[Id, _Open] = {}
        self._listening: list[Stream] = []
        self._queue: deque[tuple[bytes, Address]] = deque()  # while no stream can take them
        self._queued_bytes = 0
        self._greeting: Id | None = None  # the id of `initialize`, until it has succeeded
        self._link = opener(self)

    def __len__(self) -> int:
        return len(self._open) + len(self._listening)

    def greet(self, id: Id, request: Request, accepts: Accepts) -> Stream:
        stream = Stream(accepts)
        stream.headers.append((b"mcp-session-id", self.id.encode()))
        stream.on_close = self._greeted
        self._greeting, self._open[id] = id, _Open(stream, None)
        self._link.send(request.data)
        return stream

    def post(self, messages: Sequence[Message], accepts: Accepts, *, batch: bool) -> Stream | None:
        """None if no reply is due. A batch's members travel one by one, and the stream gathers them."""
        due = sum(
            isinstance(each, Malformed) or (isinstance(each, Request) and each.id is not None)
            for each in messages
        )
        stream = Stream(accepts, due, batch=batch)
        # A server may be waiting for an answer from a client that never opens a stream to listen on.
        if due and accepts.events and any(to.id is not None for _, to in self._queue):
            self._flush(stream)
        for message in messages:
            self._send(message, stream)
        stream.on_close = lambda: self._forget(messages, stream)
        return stream if due else None

    def listen(self) -> Stream:
        """The newest stream is used, since a client opens another when it believes one to be dead."""
        stream = Stream(Accepts(json=False, events=True), None)
        stream.on_close = lambda: self._listening.remove(stream) if stream in self._listening else None
        self._listening.append(stream)
        if len(self._listening) > MAX_LISTENING:
            self._listening.pop(0).end()
        self._flush(stream)
        return stream

    def reject(self, fault: Malformed) -> None:
        """If it was meant as a reply, the server is not left waiting."""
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
        self._on_end(self._greeting is not None)

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        assert isinstance(frame, bytes)
        to = address(frame)
        if to.method is None:
            self._reply(frame, to)
        elif stream := self._stream_for(to, about):
            _deliver(stream, frame, to)
        else:
            self._enqueue(frame, to)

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
            self._open[message.id] = _Open(stream, progress_token(message.params))
        self._link.send(message.data)
        if isinstance(message, Request) and message.method == "notifications/cancelled":
            target = as_id(message.params.get("requestId"))
            if target is not None and (cancelled := self._open.pop(target, None)):
                cancelled.stream.answer(None)

    def _forget(self, messages: Sequence[Message], stream: Stream) -> None:
        """In this era a lost connection cancels nothing. The reply will find no stream."""
        for message in messages:
            if message.id in self._open and self._open[message.id].stream is stream:
                del self._open[message.id]

    def _greeted(self) -> None:
        if self._greeting is not None:
            self.close("the handshake was not completed")
            self._on_end(False)

    def _reply(self, data: bytes, to: Address) -> None:
        if to.id is None or (request := self._open.pop(to.id, None)) is None:
            return
        if to.id == self._greeting:
            if to.code is None:
                self._greeting = None
            else:
                request.stream.headers.clear()
        request.stream.answer(data)

    def _stream_for(self, to: Address, about: Id | None) -> Stream | None:
        """On stdio most messages name no request. Then the newest open one is the likeliest cause."""
        if self._greeting is not None and to.id is None:
            return None
        listening = self._listening[-1] if self._listening else None
        candidates = [each for each in reversed(self._open.values()) if each.stream.accepts.events]
        if to.method == "notifications/progress":
            token = to.named("progressToken")
            owners = (each.stream for each in candidates if token is not None and each.token == token)
            return next(owners, listening)
        if about in self._open and self._open[about].stream.accepts.events:
            return self._open[about].stream
        if listening and to.method and to.method.endswith(_UNPROMPTED):
            return listening
        return candidates[0].stream if candidates else listening

    def _enqueue(self, data: bytes, to: Address) -> None:
        self._queue.append((data, to))
        self._queued_bytes += len(data)
        while len(self._queue) > MAX_QUEUED or self._queued_bytes > MAX_QUEUED_BYTES:
            oldest, lost = self._queue.popleft()
            self._queued_bytes -= len(oldest)
            if lost.id is not None:
                self._link.send(replies.error(lost.id, INTERNAL_ERROR, "the client has no stream open"))

    def _flush(self, stream: Stream) -> None:
        while self._queue:
            _deliver(stream, *self._queue.popleft())
        self._queued_bytes = 0


def _deliver(stream: Stream, data: bytes, to: Address) -> None:
    if to.id is None:
        stream.notify(data)
    else:
        stream.ask(data)
