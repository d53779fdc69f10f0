"""Requests and replies, as the parts of the door hand them to each other."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Sequence

from msgspec import Struct

from gatewright.errors import GatewrightError

MAX_BODY_LENGTH = 16 << 20  # of a request
MAX_MODEL_BODY_LENGTH = 128 << 20  # of one to the model, which holds the whole conversation

Headers = Sequence[tuple[bytes, bytes]]

UPGRADE = ((b"Connection", b"Upgrade"), (b"Upgrade", b"websocket"))

# Each of these is about one connection, and the door has two.
_HOP_BY_HOP = frozenset(
    {b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade", b"http2-settings"}
    | {b"proxy-connection", b"proxy-authorization", b"proxy-authenticate", b"alt-svc"}
)


class CutError(GatewrightError):
    """The reply cannot be finished, and the program must not take it for whole."""


class Inbox:
    """What the program sends once its connection has become a WebSocket."""

    def __init__(self) -> None:
        self._pieces: asyncio.Queue[bytes] = asyncio.Queue()
        self.length = 0  # of what has not been read

    def add(self, data: bytes) -> None:
        """No data is the end."""
        self.length += len(data)
        self._pieces.put_nowait(data)

    async def read(self) -> bytes:
        data = await self._pieces.get()
        self.length -= len(data)
        return data


class Request(Struct, frozen=True):
    """A request as the program sent it, before any normalisation."""

    method: str
    scheme: str
    host: str
    port: int
    path: bytes = b"/"  # with the query
    headers: Headers = ()
    body: bytes = b""
    claims: tuple[str, ...] = ()  # every other place where it names its host: Host, SNI, an absolute target
    fault: str | None = None  # why it cannot be passed on, wherever it is going
    inbox: Inbox | None = None

    @property
    def opens_websocket(self) -> bool:
        is_bare = self.method == "GET" and not self.body
        return is_bare and header(self.headers, b"upgrade").lower() == "websocket"


class Head(Struct, frozen=True):
    status: int
    headers: Headers
    reason: bytes = b""


Reply = AsyncGenerator[Head | bytes, None]
"""A head, then the body in pieces. If it raises, the connection is cut."""


def header(headers: Headers, name: bytes) -> str:
    """The values of the header `name`, which must be in lower case, joined by commas."""
    return b", ".join(value for key, value in headers if key.lower() == name).decode("latin-1")


def without(headers: Headers, names: Collection[bytes]) -> list[tuple[bytes, bytes]]:
    return [(key, value) for key, value in headers if key.lower() not in names]


def end_to_end(headers: Headers) -> list[tuple[bytes, bytes]]:
    """The headers without the hop-by-hop ones, which a proxy must not forward."""
    return without(headers, _HOP_BY_HOP)


def plain_reply(status: int, text: str, extra: Headers = ()) -> tuple[Head, bytes]:
    body = f"{text}\n".encode(errors="replace")
    described = [(b"Content-Type", b"text/plain; charset=utf-8"), (b"Content-Length", b"%d" % len(body))]
    return Head(status, [*described, *extra]), body
