"""Tracks the messages sent to a remote server, and matches its replies to them."""

import asyncio
import secrets
from collections.abc import Callable

from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.errors import Fault, Refused
from gatewright.gateway.links.remote.mirrored_headers import Mirror
from gatewright.gateway.mcp import SERVER, Frame, replies
from gatewright.gateway.mcp.messages import (
    INTERNAL_ERROR,
    Id,
    Malformed,
    Message,
    Request,
    Response,
    as_list,
    parse,
)
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.system import diagnostics, settings

MAX_QUOTE_LENGTH = 2000


class Post:
    """One frame on its way to the server."""

    def __init__(self, data: bytes, messages: list[Message], *, ours: bool = False) -> None:
        self.data = data
        self.ours = ours  # the replies to our own requests are not passed on
        self.request: Request | None = None  # None for a batch or a reply
        self.method = ""
        self.stateless = False
        if len(messages) == 1 and isinstance(messages[0], Request):
            self.request = messages[0]
            self.method = self.request.method
            self.stateless = replies.is_stateless(self.request.params)
        self.waiting = {m.id for m in messages if isinstance(m, Request) and m.id is not None}
        self.asks = bool(self.waiting)
        self.settled = asyncio.Event()
        self.result: Object | None = None
        self.noise = b""  # the last thing that came back and was not protocol
        self.task: asyncio.Task[None] | None = None

    @classmethod
    def of_ours(cls, method: str, params: Object, *, asks: bool = True) -> "Post":
        """A request of the link's own, or without `asks` a notification."""
        id = None
        members: Object = {"jsonrpc": "2.0", "method": method, "params": params}
        if asks:
            id = f"gatewright-{secrets.token_hex(8)}"
            members["id"] = id
        data = encode(members)
        return cls(data, [Request(id, method, params, data, members)], ours=True)

    @property
    def is_prompt(self) -> bool:
        """Whether a server that works answers it at once. A call may take as long as it likes."""
        return self.ours or not self.asks or self.method in ("initialize", "server/discover")


class Inbox:
    """Gives each request exactly one reply: the server's, or an error that says why there is none."""

    def __init__(self, receive: Callable[[Frame, Id | None], None], address: Address, mirror: Mirror) -> None:
        self._receive = receive
        self._address = address
        self._mirror = mirror
        self._max_depth = settings.max_frame_depth()
        self.open: dict[Id, Post] = {}

    def read(self, frame: Frame) -> list[Message]:
        return as_list(parse(frame, SERVER, self._max_depth))

    def expect(self, post: Post) -> None:
        self.open.update(dict.fromkeys(post.waiting, post))

    def forget(self, id: Id, post: Post) -> None:
        if self.open.get(id) is post:
            del self.open[id]
        post.waiting.discard(id)
        if not post.waiting:
            post.settled.set()

    def deliver(self, messages: list[Message], source: Post | None) -> None:
        """Passes on the server's messages. `source` is the post in whose response they came."""
        for message in messages:
            about = None
            if source and not source.ours:
                about = next(iter(source.waiting), None)
            if isinstance(message, Malformed):
                self._on_malformed(message, source)
            elif isinstance(message, Request):
                self._receive(self._cleaned(message), about)
            elif message.id is None and source and source.waiting:
                for id in list(source.waiting):
                    self._answer(id, source, self._error(id, message.members["error"]))
            else:
                self._on_reply(message)

    def fail(self, post: Post, fault: Fault) -> None:
        """Answers each of the post's open requests with an error."""
        if not post.asks and not post.ours:
            cause = f"HTTP {fault.status}" if isinstance(fault, Refused) else "no session or connection"
            diagnostics.warn("a message was not delivered", server=self._address.shown, cause=cause)
        for id in list(post.waiting):
            if isinstance(fault, Refused) and fault.error:
                self._answer(id, post, self._error(id, fault.error))
            else:
                self._answer(id, post, self._failure(id, str(fault)))

    def _cleaned(self, message: Request | Response) -> bytes:
        """The message without our credentials, which its reader was never given."""
        members = self._address.without_keys(message.members)
        if isinstance(message, Response) and message.failed:
            members = members | {"error": self._address.redacted(members["error"])}
        return message.data if members == message.members else encode(members)

    def _on_reply(self, reply: Response) -> None:
        data = self._cleaned(reply)
        if reply.id is None or reply.id not in self.open:
            self._receive(data, None)
            return
        post = self.open[reply.id]
        if not reply.failed and post.method == "tools/list" and post.stateless:
            self._mirror.learn(reply.result)
        if not reply.failed and post.is_prompt:
            post.result = reply.result
        self._answer(reply.id, post, data)

    def _on_malformed(self, message: Malformed, source: Post | None) -> None:
        if message.answers and message.id is not None and message.id in self.open:
            problem = f"sent a reply that was rejected because {message.problem}"
            self._answer(message.id, self.open[message.id], self._failure(message.id, problem))
        elif source and source.waiting:
            source.noise = message.excerpt
        else:
            diagnostics.warn("dropped output that is not protocol", server=self._address.shown)

    def _answer(self, id: Id, post: Post, data: bytes) -> None:
        self.forget(id, post)
        if not post.ours:
            self._receive(data, id)

    def _error(self, id: Id, error: object) -> bytes:
        return encode({"jsonrpc": "2.0", "id": id, "error": self._address.redacted(error)})

    def _failure(self, id: Id, problem: str) -> bytes:
        shown = self._address.redacted(problem)[:MAX_QUOTE_LENGTH].rstrip(".")
        return replies.error(id, INTERNAL_ERROR, f"the server at {self._address.shown} {shown}")
