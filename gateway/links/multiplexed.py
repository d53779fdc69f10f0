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


class Asker(Protocol):
    """Where the messages for one request go."""

    def notify(self, data: bytes) -> None: ...

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        """The last word, if there is one. `code` is that of an error."""


class _Open(Struct, frozen=True):
    id: Id
    token: Id | None
    listens: bool
    asker: Asker


class Multiplexer:
    """`opener` must be a guarded one: what it passes on is taken to be sound.

    `on_end` is told whether the server went before it had answered anything.
    """

    def __init__(self, opener: Opener, on_end: Callable[[bool], None]) -> None:
        self._on_end = on_end
        self._numbers = itertools.count(1)
        # A client cannot guess it, and so cannot name another's token under a key that is not remapped.
        self._token_prefix = f"{secrets.token_hex(8)}-"
        self._open: dict[Id, _Open] = {}
        self._cancelled_at = -STRAGGLE_SECONDS
        self._has_served = False
        self._link = opener(self)

    def __len__(self) -> int:
        return len(self._open)

    def ask(self, id: Id, request: Request, asker: Asker) -> Callable[[], None]:
        """Returns a function that cancels the request, unless it has been answered."""
        number, token = next(self._numbers), progress_token(request.params)
        data = replaced(request.data, ["id"], number)
        if token is not None:
            data = replaced(data, ["params", "_meta", "progressToken"], f"{self._token_prefix}{number}")
        self._open[number] = _Open(id, token, request.method == LISTEN, asker)
        self._link.send(data)
        return lambda: self._cancel(number)

    def tell(self, notice: Request) -> None:
        # A cancellation names an id that many clients may be using. Closing the stream is the way.
        if notice.method != "notifications/cancelled":
            self._link.send(notice.data)

    def close(self, reason: str) -> None:
        self._link.close()
        while self._open:
            _, lost = self._open.popitem()
            lost.asker.answer(replies.error(lost.id, INTERNAL_ERROR, reason), INTERNAL_ERROR)

    def ended(self, reason: str) -> None:
        self.close(reason)
        self._on_end(not self._has_served)

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        assert isinstance(frame, bytes)
        to = address(frame)
        if to.method is None:
            self._reply(frame, to)
        elif to.id is not None:
            self._link.send(replies.error(to.id, INVALID_REQUEST, "a stateless client takes no requests"))
        else:
            self._notification(frame, to, about)

    def _reply(self, data: bytes, to: Address) -> None:
        if to.id is None or (request := self._open.pop(to.id, None)) is None:
            return
        self._has_served = self._has_served or to.code != INTERNAL_ERROR
        path = ["result", "_meta", SUBSCRIPTION]
        if request.listens and member(strict_json.decode(data, len(data))[0], *path) is not None:
            data = replaced(data, path, request.id)
        request.asker.answer(replaced(data, ["id"], request.id), to.code)

    def _notification(self, data: bytes, to: Address, about: Id | None) -> None:
        if to.method == "notifications/cancelled":
            self._withdrawn(data, to)
        elif to.method == "notifications/progress":
            request = self._by_token(to.named("progressToken"))
            if request and request.token is not None:
                request.asker.notify(replaced(data, ["params", "progressToken"], request.token))
        elif (subscription := to.named("_meta", SUBSCRIPTION)) is not None:
            if request := self._open.get(subscription):
                request.asker.notify(replaced(data, ["params", "_meta", SUBSCRIPTION], request.id))
        elif request := self._only_request() if about is None else self._open.get(about):
            request.asker.notify(data)

    def _withdrawn(self, data: bytes, to: Address) -> None:
        """A server may end a subscription by cancelling it."""
        number = to.named("requestId")
        if number is not None and (request := self._open.get(number)) and request.listens:
            del self._open[number]
            if to.named("_meta", SUBSCRIPTION) is not None:
                data = replaced(data, ["params", "_meta", SUBSCRIPTION], request.id)
            request.asker.notify(replaced(data, ["params", "requestId"], request.id))
            request.asker.answer(None)

    def _by_token(self, token: Id | None) -> _Open | None:
        if type(token) is not str or not token.startswith(self._token_prefix):
            return None
        number = token.removeprefix(self._token_prefix)
        return self._open.get(int(number)) if number.isdecimal() else None

    def _only_request(self) -> _Open | None:
        """On stdio a log message names no request. Unless just one can be meant, nobody gets it."""
        if time.monotonic() < self._cancelled_at + STRAGGLE_SECONDS:
            return None
        working = list(itertools.islice((each for each in self._open.values() if not each.listens), 2))
        return working[0] if len(working) == 1 else None

    def _cancel(self, number: int) -> None:
        if (request := self._open.pop(number, None)) is None:
            return
        if not request.listens:
            self._cancelled_at = time.monotonic()
        params = {"requestId": number, "reason": "The client closed its stream."}
        self._link.send(
            strict_json.encode({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
        )
