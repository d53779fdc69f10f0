"""Both ends of a link, for tests that read as transcripts. The clock moves only when told to."""

import heapq
import itertools
import json
from collections.abc import Callable
from typing import Any

from gatewright.gateway.links import Listener, Opener
from gatewright.gateway.mcp import Frame
from gatewright.gateway.mcp.messages import Id
from support.rpc import Json, frame


class Clock:
    """Stands in for the event loop, of which links use only the timers."""

    def __init__(self) -> None:
        self.now = 0.0
        self._timers: list[tuple[float, int, Timer]] = []
        self._order = itertools.count()

    def call_later(self, seconds: float, step: Callable[..., None], *arguments: object) -> "Timer":
        timer = Timer(lambda: step(*arguments))
        heapq.heappush(self._timers, (self.now + seconds, next(self._order), timer))
        return timer

    def advance(self, seconds: float) -> None:
        end = self.now + seconds
        while self._timers and self._timers[0][0] <= end:
            self.now, _, timer = heapq.heappop(self._timers)
            timer.step()
        self.now = end


class Timer:
    def __init__(self, step: Callable[[], None]) -> None:
        self.step = step

    def cancel(self) -> None:
        self.step = lambda: None


class End:
    def __init__(self) -> None:
        self.frames: list[Any] = []

    def heard(self) -> list[Json]:
        """What has arrived since the last look."""
        frames, self.frames = self.frames, []
        return [json.loads(each) for each in frames]


class Server(End):
    """An opener, and the link that it opens."""

    def __init__(self) -> None:
        super().__init__()
        self.starts, self.is_open, self.paused = 0, False, False

    def __call__(self, listener: Listener) -> "Server":
        self._listener, self.is_open, self.frames = listener, True, []
        self.starts += 1
        return self

    def send(self, frame: bytes) -> None:
        self.frames.append(frame)

    def pause(self, paused: bool) -> None:
        self.paused = paused

    def close(self) -> None:
        self.is_open = False

    def say(self, message: object, about: Id | None = None) -> None:
        self._listener.receive(frame(message), about)

    def answer(self, **members: Any) -> Json:
        """Answer the one request that has arrived, and return it."""
        [asked] = [message for message in self.heard() if "id" in message]
        body = members if "error" in members else {"result": members}
        self.say({"jsonrpc": "2.0", "id": asked["id"], **body})
        return asked

    def die(self) -> None:
        self.is_open = False
        self._listener.ended("it exited")


class Client(End):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self.about: Id | None = None
        self.reason: str | None = None
        self.link = opener(self)

    def say(self, message: object) -> None:
        self.link.send(frame(message))

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        self.frames.append(frame)
        self.about = about

    def ended(self, reason: str) -> None:
        self.reason = reason

    def one(self) -> Json:
        [message] = self.heard()
        return message
