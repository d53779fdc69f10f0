"""The error for a request that the transport rejects before it reaches a server."""

from collections.abc import Mapping

from starlette.responses import Response

from gatewright.errors import GatewrightError
from gatewright.gateway.mcp.messages import INVALID_REQUEST, Id
from gatewright.gateway.mcp.strict_json import Object, encode


class Refusal(GatewrightError):
    """An HTTP status, with a JSON-RPC error for a body."""

    def __init__(
        self,
        status: int,
        problem: str,
        code: int = INVALID_REQUEST,
        *,
        data: Object | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(problem)
        self._status = status
        self._headers = headers
        self._error: Object = {"code": code, "message": f"Gatewright: {problem}."}
        if data:
            self._error["data"] = data

    def response(self, id: Id | None) -> Response:
        body = encode({"jsonrpc": "2.0", "id": id, "error": self._error})
        return Response(body, self._status, self._headers, "application/json")
