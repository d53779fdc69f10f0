"""Revision 2026-07-28, in which each POST stands alone."""

import asyncio
import hashlib
import json
from collections import defaultdict
from contextlib import suppress

from starlette.datastructures import Headers

from gatewright.gateway.doors.http import agreement
from gatewright.gateway.doors.http.clients import Clients, require_room
from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.doors.http.streams import Accepts, Stream
from gatewright.gateway.links.multiplexed import Multiplexer
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.revisions import CLIENT_INFO, METHOD_NOT_FOUND, STATELESS
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.policies import Session as Caller

STATUSES: dict[int | None, int] = {
    **dict.fromkeys([-32700, -32600, -32602, -32020, -32021, -32022], 400),
    METHOD_NOT_FOUND: 404,
}
LISTING_SECONDS = 30.0
MAX_PAGES = 64


class Stateless:
    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self._mirrors: defaultdict[str, agreement.Mirrors] = defaultdict(agreement.Mirrors)

    async def post(
        self, request: Request, headers: Headers, accepts: Accepts, caller: Caller, path: str
    ) -> Stream | None:
        """None if no reply is due. Raises `Refusal`."""
        agreement.check(headers, request)
        if request.method == "initialize":  # it would change the era of a link that others share
            raise Refusal(404, f"revision {STATELESS} has no initialize", METHOD_NOT_FOUND)
        identity, mirrors = _identity(request), self._mirrors[path]
        if request.id is None:
            self._clients.shared(caller, path, identity).tell(request)
            return None
        if request.method == "tools/call":
            if mirrors.lacks(headers, request):
                await _list_tools(self._clients.shared(caller, path, identity), request, mirrors)
            mirrors.check(headers, request)
        require_room(shared := self._clients.shared(caller, path, identity))
        lists = request.method == "tools/list"
        stream = _Listing(accepts, mirrors) if lists else Stream(accepts, statuses=STATUSES)
        stream.on_close = shared.ask(request.id, request, stream)
        return stream


def _identity(request: Request) -> bytes:
    client = member(request.params, "_meta", CLIENT_INFO)
    return hashlib.sha256(encode([member(client, "name"), member(client, "version")])).digest()


class _Listing(Stream):
    def __init__(self, accepts: Accepts, mirrors: agreement.Mirrors) -> None:
        super().__init__(accepts, statuses=STATUSES)
        self._mirrors = mirrors

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        self._mirrors.learn(_result(data))
        super().answer(data, code)


class _Page:
    def __init__(self) -> None:
        self.result: asyncio.Future[object] = asyncio.get_running_loop().create_future()

    def notify(self, data: bytes) -> None:
        pass

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        if not self.result.done():
            self.result.set_result(_result(data))


async def _list_tools(shared: Multiplexer, call: Request, mirrors: agreement.Mirrors) -> None:
    """For a client that has kept a listing from before the gateway started."""
    meta = {key: value for key, value in call.params["_meta"].items() if key != "progressToken"}
    params: Object = {"_meta": meta}
    with suppress(TimeoutError):
        async with asyncio.timeout(LISTING_SECONDS):
            for _ in range(MAX_PAGES):
                members, page = {"jsonrpc": "2.0", "id": 0, "method": "tools/list", "params": params}, _Page()
                cancel = shared.ask(0, Request(0, "tools/list", params, encode(members), members), page)
                try:
                    mirrors.learn(result := await page.result)
                finally:
                    cancel()
                if (cursor := member(result, "nextCursor")) is None:
                    return
                params = {"_meta": meta, "cursor": cursor}


def _result(data: bytes | None) -> object:
    return member(json.loads(data), "result") if data else None
