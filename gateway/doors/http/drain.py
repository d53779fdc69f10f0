"""Between a signal and the exit: new work is turned away, and what is open may finish."""

import math
import time
from collections.abc import Callable, Iterable

from starlette.types import ASGIApp, Receive, Scope, Send

from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.links.multiplexed import LISTEN
from gatewright.gateway.mcp import retries
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Message, Request

_FOLLOW_UPS = ("ping", "tasks/get", "tasks/result", "tasks/update", "tasks/cancel")


class Drain:
    def __init__(self, seconds: float, open_calls: Callable[[], int]) -> None:
        self._seconds, self._open_calls = seconds, open_calls
        self._deadline = math.inf
        self._posts: set[int] = set()  # those whose response is not yet written
        self.has_begun = False

    def begin(self) -> None:
        """A second time cuts it short."""
        self._deadline = -math.inf if self.has_begun else time.monotonic() + self._seconds
        self.has_begun = True

    def is_over(self) -> bool:
        if not self.has_begun:
            return False
        return time.monotonic() >= self._deadline or not (self._posts or self._open_calls())

    def wrap(self, app: ASGIApp) -> ASGIApp:
        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            if self.has_begun and scope["path"] == "/v1/check":
                return await _stopping().response(None)(scope, receive, send)
            if scope["method"] == "POST":
                self._posts.add(id(scope))
            try:
                return await app(scope, receive, send)
            finally:
                self._posts.discard(id(scope))

        return watched

    def admit(self, scope: Scope, messages: Iterable[Message]) -> None:
        """Raises `Refusal`."""
        for message in messages:
            if isinstance(message, Request) and message.id is not None:
                if self.has_begun and not _follows_up(message):
                    raise _stopping()
                if message.method == LISTEN:  # it has no end to wait for
                    self._posts.discard(id(scope))


def _follows_up(request: Request) -> bool:
    """A stateless client answers a question by repeating its request."""
    return request.method in _FOLLOW_UPS or any(member in request.params for member in retries.MEMBERS)


def _stopping() -> Refusal:
    # On a new connection, a load balancer picks another replica.
    headers = {"retry-after": "1", "connection": "close"}
    return Refusal(
        503, "the gateway is stopping, and did not take the request", INTERNAL_ERROR, headers=headers
    )
