"""The ways in which sending a message can fail."""

import re

from gatewright.errors import GatewrightError
from gatewright.gateway.mcp import strict_json
from gatewright.gateway.mcp.strict_json import Object, Unreadable

QUOTED_BYTES = 1 << 16
"""How much of an HTTP error's body is read."""


class Fault(GatewrightError):
    """A message could not be sent, or was not answered.

    Its text completes "the server at HOST ...". It may quote the server, so it travels only in a frame, where
    it is scanned.
    """


class Refused(Fault):
    """An HTTP status that is not a success.

    `id` and `error` are from the body, if that is a JSON-RPC error.
    """

    def __init__(self, status: int, body: bytes) -> None:
        text = body.decode(errors="replace").strip()
        problem = f"answered HTTP {status}"
        if text:
            problem += f": {text}"
        super().__init__(problem)
        self.status = status
        self.body = body
        self.mentions_session = re.search("session|not initiali[sz]ed", text, re.IGNORECASE) is not None
        self.id: object = None
        self.error: Object = {}
        try:
            reply, _ = strict_json.decode(body, 100)
        except Unreadable:
            return
        if type(reply) is not dict:
            return
        self.id = reply.get("id")
        error = reply.get("error")
        if "jsonrpc" not in reply or type(error) is not dict:
            return
        if type(error.get("code")) is int and type(error.get("message")) is str:
            self.error = error


class Expired(Fault):
    """The server no longer knows the session, and so cannot have run the request."""

    def __init__(self) -> None:
        super().__init__("does not recognise the session that it gave us")
