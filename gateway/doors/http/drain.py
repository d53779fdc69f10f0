"""Graceful shutdown: after a signal, new work is refused and open calls get time to finish."""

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
        self._seconds = seconds
        self._open_calls = open_calls
        self._deadline = math.inf
        self._open_posts: set[int] = set()  # those whose response is not yet written
        self.has_begun = False

    def begin(self) -> None:
        """Starts the drain. A second call ends it at once."""
        if self.has_begun:
            self._deadline = -math.inf
        else:
            self._deadline = time.monotonic() + self._seconds
        self.has_begun = True

    def is_over(self) -> bool:
        if not self.has_begun:
            return False
        return time.monotonic() >= self._deadline or not (self._open_posts or self._open_calls())

    def wrap(self, app: ASGIApp) -> ASGIApp:
        """Wraps `app` to track the open POSTs, and to refuse new checks during the drain."""

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            if self.has_begun and scope["path"] == "/v1/check":
                return await _shutdown_refusal().response(None)(scope, receive, send)
            if scope["method"] == "POST":
                self._open_posts.add(id(scope))
            try:
                return await app(scope, receive, send)
            finally:
                self._open_posts.discard(id(scope))

        return watched

    def admit(self, scope: Scope, messages: Iterable[Message]) -> None:
        """Raises `Refusal` if the drain has begun and one of `messages` would start new work."""
        for message in messages:
            if isinstance(message, Request) and message.id is not None:
                if self.has_begun and not _continues_open_work(message):
                    raise _shutdown_refusal()
                if message.method == LISTEN:  # it has no end to wait for
                    self._open_posts.discard(id(scope))


def _continues_open_work(request: Request) -> bool:
    """Whether a request continues earlier work, as a stateless client's retry with its answers does."""
    return request.method in _FOLLOW_UPS or any(member in request.params for member in retries.MEMBERS)


def _shutdown_refusal() -> Refusal:
    # On a new connection, a load balancer picks another replica.
    headers = {"retry-after": "1", "connection": "close"}
    return Refusal(
        503, "the gateway is stopping, and did not take the request", INTERNAL_ERROR, headers=headers
    )
