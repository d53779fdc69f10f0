"""One of the merged servers: started, greeted, asked, and started again when it has gone."""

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
LAST_RETRY_SECONDS = 60.0


class Owner(Protocol):
    def changed(self, member: "Member") -> None:
        """The member has come up or gone down."""

    def heard(self, member: "Member", message: Request, about: Id | None) -> None: ...


class _Asked(Struct):
    message: Object
    then: Callable[[Object], None]
    about: Id | None  # the client's request that it serves


class Member:
    """Listens to a guarded link. Whatever is asked gets one reply, unless it is cancelled."""

    def __init__(self, server: str, opener: Opener, owner: Owner) -> None:
        self.server, self.names = server, Names(server)
        self.state: Literal["starting", "up", "down"] = "down"
        self.hello: Object = {}
        self._opener, self._owner = opener, owner
        self._link: Link | None = None
        self._numbers = itertools.count(1)
        self._asked: dict[Id | None, _Asked] = {}
        self._greeting: Object = {}
        self._timer: asyncio.TimerHandle | None = None
        self._delay, self._started, self._paused = FIRST_RETRY_SECONDS, 0.0, False

    def start(self, greeting: Object) -> None:
        self.state, self._greeting, self._started = "starting", greeting, time.monotonic()
        self._after(START_SECONDS, lambda: self.give_up("it did not answer"))
        self._link = self._opener(self)
        if self._paused:
            self._link.pause(True)
        number = next(self._numbers)
        self._asked[number] = _Asked(greeting, self._greeted, None)
        self._link.send(encode(greeting | {"id": number}))

    def offers(self, capability: str) -> bool:
        return self.state == "up" and capability in part(self.hello, "capabilities")

    def is_running(self, *methods: str) -> bool:
        return any(asked.message["method"] in methods for asked in self._asked.values())

    def ask(self, message: Object, then: Callable[[Object], None], about: Id | None = None) -> None:
        """While the server starts, the request waits."""
        if self.state == "down":
            then(self._failure("is down, and will be started again"))
            return
        number = next(self._numbers)
        self._asked[number] = _Asked(message, then, about)
        self.tell(message | {"id": number})

    def tell(self, message: Object) -> None:
        if self._link and self.state == "up":
            self._link.send(encode(message))

    def cancel(self, about: Id, params: Object) -> None:
        for number in [number for number, asked in self._asked.items() if asked.about == about]:
            del self._asked[number]
            if self._link and self.state == "up":
                self._link.send(
                    revisions.notification("notifications/cancelled", params | {"requestId": number})
                )

    def serves(self, number: Id | None) -> Id | None:
        """The client's request behind one of ours."""
        return asked.about if (asked := self._asked.get(number)) else None

    def pause(self, paused: bool) -> None:
        self._paused = paused
        if self._link:
            self._link.pause(paused)

    def close(self) -> None:
        link, self._link, self.state, self._asked = self._link, None, "down", {}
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
                    self._owner.heard(self, message, self.serves(about))
                case Response() if asked := self._asked.pop(message.id, None):
                    asked.then(message.members)
                case Malformed(answers=True) if asked := self._asked.pop(message.id, None):
                    asked.then(self._failure(f"sent a reply that was rejected because {message.problem}"))

    def ended(self, reason: str) -> None:
        if self.state == "down":
            return
        unanswered = [asked for asked in self._asked.values() if asked.message is not self._greeting]
        if self.state == "up" and time.monotonic() > self._started + LAST_RETRY_SECONDS:
            self._delay = FIRST_RETRY_SECONDS
        self.close()
        self._after(self._delay, lambda: self.start(self._greeting))
        self._delay = min(2 * self._delay, LAST_RETRY_SECONDS)
        for asked in unanswered:
            asked.then(self._failure(f"is down: {reason}"))
        self._owner.changed(self)

    def give_up(self, reason: str) -> None:
        diagnostics.warn("left a server out, and will try it again", server=self.server, cause=reason)
        self.ended(reason)

    def _greeted(self, reply: Object) -> None:
        if "error" in reply:
            # An internal error is how the guard says that the server has gone, and it reports that itself.
            gone = part(reply, "error").get("code") == INTERNAL_ERROR
            (self.ended if gone else self.give_up)(f"{self._greeting['method']} failed")
            return
        if self._timer:
            self._timer.cancel()
        self.state, self.hello = "up", part(reply, "result")
        waiting = list(self._asked.items())
        self._owner.changed(self)
        for number, asked in waiting:
            if number in self._asked:
                self.tell(asked.message | {"id": number})

    def _after(self, seconds: float, step: Callable[[], None]) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, step)

    def _failure(self, problem: str) -> Object:
        return failure(INTERNAL_ERROR, f"the server {self.server!r} {problem}")


def failure(code: int, problem: str) -> Object:
    """An error that still lacks its id."""
    return {"jsonrpc": "2.0", "error": {"code": code, "message": f"Gatewright: {problem}."}}
