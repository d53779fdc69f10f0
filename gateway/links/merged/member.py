"""One of the merged servers: its handshake, its open requests, and its restart with backoff."""

import asyncio
import itertools
import time
from collections.abc import Callable
from typing import Literal, Protocol

from msgspec import Struct

from gatewright.gateway.links import Link, Opener
from gatewright.gateway.links.merged.names import Names
from gatewright.gateway.mcp import CLIENT, Frame, revisions
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id, Malformed, Request, Response, parse
from gatewright.gateway.mcp.revisions import MAX_DEPTH, part
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.system import diagnostics

START_SECONDS = 120.0
FIRST_RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 60.0


class Owner(Protocol):
    def on_state_change(self, member: "Member") -> None:
        """The member has come up or gone down."""

    def on_server_message(self, member: "Member", message: Request, about: Id | None) -> None:
        """The member's server has sent a request or a notification."""


class _Pending(Struct):
    message: Object
    then: Callable[[Object], None]
    about: Id | None  # the client's request that it serves


class Member:
    """The listener of one server's guarded link. Each request gets one reply, unless it is cancelled."""

    def __init__(self, server: str, opener: Opener, owner: Owner) -> None:
        self.server = server
        self.names = Names(server)
        self.state: Literal["starting", "up", "down"] = "down"
        self.initialize_result: Object = {}
        self._opener = opener
        self._owner = owner
        self._link: Link | None = None
        self._numbers = itertools.count(1)
        self._pending: dict[Id | None, _Pending] = {}
        self._handshake: Object = {}
        self._timer: asyncio.TimerHandle | None = None
        self._delay = FIRST_RETRY_SECONDS
        self._started = 0.0
        self._paused = False

    def start(self, handshake: Object) -> None:
        self.state = "starting"
        self._handshake = handshake
        self._started = time.monotonic()
        self._set_timer(START_SECONDS, lambda: self.give_up("it did not answer"))
        self._link = self._opener(self)
        if self._paused:
            self._link.pause(True)
        number = next(self._numbers)
        self._pending[number] = _Pending(handshake, self._on_handshake_reply, None)
        self._link.send(encode(handshake | {"id": number}))

    def offers(self, capability: str) -> bool:
        return self.state == "up" and capability in part(self.initialize_result, "capabilities")

    def is_running(self, *methods: str) -> bool:
        return any(pending.message["method"] in methods for pending in self._pending.values())

    def ask(self, message: Object, then: Callable[[Object], None], about: Id | None = None) -> None:
        """Sends a request, and calls `then` with its reply. While the server starts, the request waits."""
        if self.state == "down":
            then(self._failure("is down, and will be started again"))
            return
        number = next(self._numbers)
        self._pending[number] = _Pending(message, then, about)
        self.tell(message | {"id": number})

    def tell(self, message: Object) -> None:
        """Sends a message if the server is up, and otherwise drops it."""
        if self._link and self.state == "up":
            self._link.send(encode(message))

    def cancel(self, about: Id, params: Object) -> None:
        for number in [number for number, pending in self._pending.items() if pending.about == about]:
            del self._pending[number]
            if self._link and self.state == "up":
                self._link.send(
                    revisions.notification("notifications/cancelled", params | {"requestId": number})
                )

    def client_id_of(self, number: Id | None) -> Id | None:
        """The id of the client's request for which our request `number` was sent."""
        pending = self._pending.get(number)
        if pending is None:
            return None
        return pending.about

    def pause(self, paused: bool) -> None:
        self._paused = paused
        if self._link:
            self._link.pause(paused)

    def close(self) -> None:
        link = self._link
        self._link = None
        self.state = "down"
        self._pending = {}
        if self._timer:
            self._timer.cancel()
        if link:
            link.close()

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        # Read as a client's, because the guard has vetted it and its own `_meta` keys must stay.
        parsed = parse(frame, CLIENT, MAX_DEPTH)
        for message in parsed if isinstance(parsed, list) else [parsed]:
            match message:
                case Request():
                    self._owner.on_server_message(self, message, self.client_id_of(about))
                case Response() if pending := self._pending.pop(message.id, None):
                    pending.then(message.members)
                case Malformed(answers=True) if pending := self._pending.pop(message.id, None):
                    pending.then(self._failure(f"sent a reply that was rejected because {message.problem}"))

    def ended(self, reason: str) -> None:
        if self.state == "down":
            return
        unanswered = [pending for pending in self._pending.values() if pending.message is not self._handshake]
        if self.state == "up" and time.monotonic() > self._started + MAX_RETRY_SECONDS:
            self._delay = FIRST_RETRY_SECONDS
        self.close()
        self._set_timer(self._delay, lambda: self.start(self._handshake))
        self._delay = min(2 * self._delay, MAX_RETRY_SECONDS)
        for pending in unanswered:
            pending.then(self._failure(f"is down: {reason}"))
        self._owner.on_state_change(self)

    def give_up(self, reason: str) -> None:
        diagnostics.warn("left a server out, and will try it again", server=self.server, cause=reason)
        self.ended(reason)

    def _on_handshake_reply(self, reply: Object) -> None:
        if "error" in reply:
            # An internal error is how the guard says that the server has gone, and it reports that itself.
            reason = f"{self._handshake['method']} failed"
            if part(reply, "error").get("code") == INTERNAL_ERROR:
                self.ended(reason)
            else:
                self.give_up(reason)
            return
        if self._timer:
            self._timer.cancel()
        self.state = "up"
        self.initialize_result = part(reply, "result")
        waiting = list(self._pending.items())
        self._owner.on_state_change(self)
        for number, pending in waiting:
            if number in self._pending:
                self.tell(pending.message | {"id": number})

    def _set_timer(self, seconds: float, step: Callable[[], None]) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, step)

    def _failure(self, problem: str) -> Object:
        return failure(INTERNAL_ERROR, f"the server {self.server!r} {problem}")


def failure(code: int, problem: str) -> Object:
    """A JSON-RPC error response, without its id."""
    return {"jsonrpc": "2.0", "error": {"code": code, "message": f"Gatewright: {problem}."}}
