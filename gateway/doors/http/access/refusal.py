"""The errors and responses of the access checks."""

import json
from collections.abc import Iterable

from starlette.types import Send

from gatewright.errors import GatewrightError

Header = tuple[bytes, bytes]


class RefusedError(GatewrightError):
    """A request failed an access check. The message is for the client, and quotes nothing that it sent."""

    def __init__(self, status: int, message: str, *headers: Header) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers

    async def answer(self, send: Send) -> None:
        error = {"code": -32000, "message": f"Gatewright: {self}"}
        await respond(send, self.status, {"jsonrpc": "2.0", "error": error}, self.headers)


class BadTokenError(GatewrightError):
    """A bearer token is invalid. The message completes "the token is not accepted: ..."."""


async def respond(send: Send, status: int, document: object, headers: Iterable[Header] = ()) -> None:
    """Sends a whole ASGI response, with `document` as its JSON body unless that is None."""
    body = b""
    if document is not None:
        body = json.dumps(document).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *headers]
    await send({"type": "http.response.start", "status": status, "headers": list(headers)})
    await send({"type": "http.response.body", "body": body})
