"""The answers that are given before a request reaches a route."""

import json
from collections.abc import Iterable

from starlette.types import Send

from gatewright.errors import GatewrightError

Header = tuple[bytes, bytes]


class RefusedError(GatewrightError):
    """The message is for the client, and quotes nothing that it sent."""

    def __init__(self, status: int, message: str, *headers: Header) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers

    async def answer(self, send: Send) -> None:
        error = {"code": -32000, "message": f"Gatewright: {self}"}
        await respond(send, self.status, {"jsonrpc": "2.0", "error": error}, self.headers)


class BadTokenError(GatewrightError):
    """The message completes "the token is not accepted: "."""


async def respond(send: Send, status: int, document: object, headers: Iterable[Header] = ()) -> None:
    body = b"" if document is None else json.dumps(document).encode()
    about = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))] if body else []
    await send({"type": "http.response.start", "status": status, "headers": [*about, *headers]})
    await send({"type": "http.response.body", "body": body})
