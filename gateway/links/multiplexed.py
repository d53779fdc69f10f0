"""Carries the requests of many stateless clients on one link, under ids and tokens of its own."""

import itertools
import secrets
import time
from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from gatewright.gateway.links import Opener
from gatewright.gateway.mcp import Frame, replies, strict_json
from gatewright.gateway.mcp.elicitation import progress_token
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, INVALID_REQUEST, Id, Request
from gatewright.gateway.mcp.revisions import SUBSCRIPTION
from gatewright.gateway.mcp.routing import Address, address, member, replaced

LISTEN = "subscriptions/listen"
STRAGGLE_SECONDS = 30.0
"""How long a cancelled request may still be the cause of a notification that names no request."""


class Requester(Protocol):
    """Where the messages for one request go."""

    def notify(self, data: bytes) -> None: ...

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        """Ends the request, with its reply if it has one. `code` is the reply's error code."""


class _OpenRequest(Struct, frozen=True):
    id: Id
    token: Id | None
    is_subscription: bool
    requester: Requester


class Multiplexer:
    """The listener of one shared link.

    `opener` must open a guarded link, since what comes from it is trusted. `on_end` is told whether the
    server exited before it had answered anything.
    """

    def __init__(self, opener: Opener, on_end: Callable[[bool], None]) -> None:
        self._on_end = on_end
        self._numbers = itertools.count(1)
        # A client cannot guess it, and so cannot name another's token under a key that is not remapped.
        self._token_prefix = f"{secrets.token_hex(8)}-"
        self._open: dict[Id, _OpenRequest] = {}
        self._cancelled_at = -STRAGGLE_SECONDS
        self._has_served = False
        self._link = opener(self)

    def __len__(self) -> int:
        return len(self._open)

    def ask(self, id: Id, request: Request, requester: Requester) -> Callable[[], None]:
        """Sends a request. Returns a function that cancels it, unless it has been answered."""
        number = next(self._numbers)
        token = progress_token(request.params)
        data = replaced(request.data, ["id"], number)
        if token is not None:
            data = replaced(data, ["params", "_meta", "progressToken"], f"{self._token_prefix}{number}")
        self._open[number] = _OpenRequest(id, token, request.method == LISTEN, requester)
        self._link.send(data)
        return lambda: self._cancel(number)

    def tell(self, notification: Request) -> None:
        """Sends a client's notification."""
        # A cancellation names an id that many clients may be using. Closing the stream is the way.
        if notification.method != "notifications/cancelled":
            self._link.send(notification.data)

    def close(self, reason: str) -> None:
        self._link.close()
        while self._open:
            _, lost = self._open.popitem()
            lost.requester.answer(replies.error(lost.id, INTERNAL_ERROR, reason), INTERNAL_ERROR)

    def ended(self, reason: str) -> None:
        self.close(reason)
        self._on_end(not self._has_served)

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        assert isinstance(frame, bytes)
        route = address(frame)
        if route.method is None:
            self._on_reply(frame, route)
        elif route.id is not None:
            self._link.send(replies.error(route.id, INVALID_REQUEST, "a stateless client takes no requests"))
        else:
            self._on_notification(frame, route, about)

    def _on_reply(self, data: bytes, route: Address) -> None:
        if route.id is None or route.id not in self._open:
            return
        request = self._open.pop(route.id)
        self._has_served = self._has_served or route.code != INTERNAL_ERROR
        path = ["result", "_meta", SUBSCRIPTION]
        if request.is_subscription:
            reply, _ = strict_json.decode(data, len(data))
            if member(reply, *path) is not None:
                data = replaced(data, path, request.id)
        request.requester.answer(replaced(data, ["id"], request.id), route.code)

    def _on_notification(self, data: bytes, route: Address, about: Id | None) -> None:
        if route.method == "notifications/cancelled":
            self._on_server_cancel(data, route)
        elif route.method == "notifications/progress":
            request = self._by_token(route.named("progressToken"))
            if request and request.token is not None:
                request.requester.notify(replaced(data, ["params", "progressToken"], request.token))
        elif (subscription := route.named("_meta", SUBSCRIPTION)) is not None:
            request = self._open.get(subscription)
            if request:
                request.requester.notify(replaced(data, ["params", "_meta", SUBSCRIPTION], request.id))
        else:
            request = self._only_request() if about is None else self._open.get(about)
            if request:
                request.requester.notify(data)

    def _on_server_cancel(self, data: bytes, route: Address) -> None:
        """A server may end a subscription by cancelling it."""
        number = route.named("requestId")
        if number is None:
            return
        request = self._open.get(number)
        if request and request.is_subscription:
            del self._open[number]
            if route.named("_meta", SUBSCRIPTION) is not None:
                data = replaced(data, ["params", "_meta", SUBSCRIPTION], request.id)
            request.requester.notify(replaced(data, ["params", "requestId"], request.id))
            request.requester.answer(None)

    def _by_token(self, token: Id | None) -> _OpenRequest | None:
        if type(token) is not str or not token.startswith(self._token_prefix):
            return None
        number = token.removeprefix(self._token_prefix)
        if number.isdecimal():
            return self._open.get(int(number))
        return None

    def _only_request(self) -> _OpenRequest | None:
        """The one open request, or None if several could be meant. On stdio a log message names none."""
        if time.monotonic() < self._cancelled_at + STRAGGLE_SECONDS:
            return None
        working = list(
            itertools.islice((each for each in self._open.values() if not each.is_subscription), 2)
        )
        if len(working) == 1:
            return working[0]
        return None

    def _cancel(self, number: int) -> None:
        request = self._open.pop(number, None)
        if request is None:
            return
        if not request.is_subscription:
            self._cancelled_at = time.monotonic()
        params = {"requestId": number, "reason": "The client closed its stream."}
        self._link.send(
            strict_json.encode({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
        )
