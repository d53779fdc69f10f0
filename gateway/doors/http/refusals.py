"""Requests that the transport turns away before any server hears of them."""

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
        self._status, self._headers = status, headers
        self._error = {"code": code, "message": f"Gatewright: {problem}.", **({"data": data} if data else {})}

    def response(self, id: Id | None) -> Response:
        body = encode({"jsonrpc": "2.0", "id": id, "error": self._error})
        return Response(body, self._status, self._headers, "application/json")
