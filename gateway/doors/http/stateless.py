"""Serves protocol version 2026-07-28, which has no sessions: each POST stands alone."""

import asyncio
import hashlib
import json
from collections import defaultdict
from contextlib import suppress

from starlette.datastructures import Headers

from gatewright.gateway.doors.http import mirrored_headers
from gatewright.gateway.doors.http.clients import Clients, require_room
from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.doors.http.streams import Accepts, Stream
from gatewright.gateway.links.multiplexed import Multiplexer
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.revisions import CLIENT_INFO, METHOD_NOT_FOUND, STATELESS
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.policies import Session as Caller

STATUS_BY_ERROR_CODE: dict[int | None, int] = {
    **dict.fromkeys([-32700, -32600, -32602, -32020, -32021, -32022], 400),
    METHOD_NOT_FOUND: 404,
}
LISTING_SECONDS = 30.0
MAX_PAGES = 64


class StatelessHandler:
    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self._mirrors: defaultdict[str, mirrored_headers.MirroredArguments] = defaultdict(
            mirrored_headers.MirroredArguments
        )

    async def post(
        self, request: Request, headers: Headers, accepts: Accepts, caller: Caller, path: str
    ) -> Stream | None:
        """Sends a request on. Returns the stream for its reply, or None if none is due. Raises `Refusal`."""
        mirrored_headers.check(headers, request)
        if request.method == "initialize":  # it would change the protocol version of a shared link
            raise Refusal(404, f"revision {STATELESS} has no initialize", METHOD_NOT_FOUND)
        identity = _client_digest(request)
        mirrors = self._mirrors[path]
        if request.id is None:
            self._clients.shared(caller, path, identity).tell(request)
            return None
        if request.method == "tools/call":
            if mirrors.needs_listing(headers, request):
                await _list_tools(self._clients.shared(caller, path, identity), request, mirrors)
            mirrors.check(headers, request)
        shared = self._clients.shared(caller, path, identity)
        require_room(shared)
        stream: Stream
        if request.method == "tools/list":
            stream = _ListingStream(accepts, mirrors)
        else:
            stream = Stream(accepts, statuses=STATUS_BY_ERROR_CODE)
        stream.on_close = shared.ask(request.id, request, stream)
        return stream


def _client_digest(request: Request) -> bytes:
    """Identifies the client program by its name and version. Each gets a link of its own."""
    client = member(request.params, "_meta", CLIENT_INFO)
    return hashlib.sha256(encode([member(client, "name"), member(client, "version")])).digest()


class _ListingStream(Stream):
    """The response to `tools/list`, which also learns the tools' mirrored headers."""

    def __init__(self, accepts: Accepts, mirrors: mirrored_headers.MirroredArguments) -> None:
        super().__init__(accepts, statuses=STATUS_BY_ERROR_CODE)
        self._mirrors = mirrors

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        self._mirrors.learn(_result(data))
        super().answer(data, code)


class _PageReceiver:
    """Receives one page of a listing that the gateway asked for itself."""

    def __init__(self) -> None:
        self.result: asyncio.Future[object] = asyncio.get_running_loop().create_future()

    def notify(self, data: bytes) -> None:
        pass

    def answer(self, data: bytes | None, code: int | None = None) -> None:
        if not self.result.done():
            self.result.set_result(_result(data))


async def _list_tools(
    shared: Multiplexer, call: Request, mirrors: mirrored_headers.MirroredArguments
) -> None:
    """Learns the tools' mirrored headers, for a client whose listing is from before the gateway started."""
    meta = {key: value for key, value in call.params["_meta"].items() if key != "progressToken"}
    params: Object = {"_meta": meta}
    with suppress(TimeoutError):
        async with asyncio.timeout(LISTING_SECONDS):
            for _ in range(MAX_PAGES):
                members = {"jsonrpc": "2.0", "id": 0, "method": "tools/list", "params": params}
                page = _PageReceiver()
                cancel = shared.ask(0, Request(0, "tools/list", params, encode(members), members), page)
                try:
                    result = await page.result
                    mirrors.learn(result)
                finally:
                    cancel()
                cursor = member(result, "nextCursor")
                if cursor is None:
                    return
                params = {"_meta": meta, "cursor": cursor}


def _result(data: bytes | None) -> object:
    if not data:
        return None
    return member(json.loads(data), "result")
