"""What has been sent to the server, and the matching of all that comes back to it."""

import asyncio
import secrets
from collections.abc import Callable

from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.faults import Fault, Refused
from gatewright.gateway.links.remote.mirror import Mirror
from gatewright.gateway.mcp import SERVER, Frame, replies
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id, Malformed, Message, Request, Response, parse
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.system import diagnostics, settings

QUOTED_CHARACTERS = 2000


class Post:
    """One frame on its way to the server."""

    def __init__(self, data: bytes, messages: list[Message], *, ours: bool = False) -> None:
        self.data, self.ours = data, ours  # the replies to our own requests are not passed on
        first = messages[0] if len(messages) == 1 else None
        self.request = first if isinstance(first, Request) else None
        self.method = self.request.method if self.request else ""
        self.stateless = self.request is not None and replies.is_stateless(self.request.params)
        self.waiting = {m.id for m in messages if isinstance(m, Request) and m.id is not None}
        self.asks = bool(self.waiting)
        self.settled = asyncio.Event()
        self.result: Object | None = None
        self.noise = b""  # the last thing that came back and was not protocol
        self.task: asyncio.Task[None] | None = None

    @classmethod
    def of_ours(cls, method: str, params: Object, *, asks: bool = True) -> "Post":
        id = f"gatewright-{secrets.token_hex(8)}" if asks else None
        members = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if asks else {})
        data = encode(members)
        return cls(data, [Request(id, method, params, data, members)], ours=True)

    @property
    def is_prompt(self) -> bool:
        """Whether a server that works answers it at once. A call may take as long as it likes."""
        return self.ours or not self.asks or self.method in ("initialize", "server/discover")


class Inbox:
    """Sees to it that each request gets one answer: the server's, or an error that says why not."""

    def __init__(self, receive: Callable[[Frame, Id | None], None], address: Address, mirror: Mirror) -> None:
        self._receive, self._address, self._mirror = receive, address, mirror
        self._max_depth = settings.max_frame_depth()
        self.open: dict[Id, Post] = {}

    def read(self, frame: Frame) -> list[Message]:
        parsed = parse(frame, SERVER, self._max_depth)
        return parsed if isinstance(parsed, list) else [parsed] if parsed else []

    def expect(self, post: Post) -> None:
        self.open.update(dict.fromkeys(post.waiting, post))

    def forget(self, id: Id, post: Post) -> None:
        if self.open.get(id) is post:
            del self.open[id]
        post.waiting.discard(id)
        if not post.waiting:
            post.settled.set()

    def deliver(self, messages: list[Message], source: Post | None) -> None:
        """`source` is the post in whose response they came."""
        for message in messages:
            about = next(iter(source.waiting), None) if source and not source.ours else None
            if isinstance(message, Malformed):
                self._malformed(message, source)
            elif isinstance(message, Request):
                self._receive(message.data, about)
            elif message.id is None and source and source.waiting:
                for id in list(source.waiting):
                    self._answer(id, source, self._error(id, message.members["error"]))
            else:
                self._response(message)

    def fail(self, post: Post, fault: Fault) -> None:
        if not post.asks and not post.ours:
            cause = f"HTTP {fault.status}" if isinstance(fault, Refused) else "no session or connection"
            diagnostics.warn("a message was not delivered", server=self._address.shown, cause=cause)
        for id in list(post.waiting):
            if isinstance(fault, Refused) and fault.error:
                self._answer(id, post, self._error(id, fault.error))
            else:
                self._answer(id, post, self._failure(id, str(fault)))

    def _response(self, reply: Response) -> None:
        data = reply.data
        if (
            reply.failed
            and (shown := self._address.redacted(reply.members["error"])) != reply.members["error"]
        ):
            data = encode(reply.members | {"error": shown})
        if reply.id is None or (post := self.open.get(reply.id)) is None:
            self._receive(data, None)
            return
        if not reply.failed and post.method == "tools/list" and post.stateless:
            self._mirror.learn(reply.result)
        if not reply.failed and post.is_prompt:
            post.result = reply.result
        self._answer(reply.id, post, data)

    def _malformed(self, message: Malformed, source: Post | None) -> None:
        if message.answers and message.id is not None and (post := self.open.get(message.id)):
            problem = f"sent a reply that was rejected because {message.problem}"
            self._answer(message.id, post, self._failure(message.id, problem))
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
        shown = self._address.redacted(problem)[:QUOTED_CHARACTERS].rstrip(".")
        return replies.error(id, INTERNAL_ERROR, f"the server at {self._address.shown} {shown}")
