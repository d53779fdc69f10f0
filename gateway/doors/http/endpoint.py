"""`/mcp` and `/mcp/NAME`: reads a request, and dispatches it by its protocol version."""

import functools
from collections.abc import Awaitable, Callable, Collection, Sequence

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gatewright.gateway.doors.http import mirrored_headers
from gatewright.gateway.doors.http.access import CALLER
from gatewright.gateway.doors.http.bodies import TooLarge, read_body
from gatewright.gateway.doors.http.clients import Clients, require_room
from gatewright.gateway.doors.http.drain import Drain
from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.doors.http.sessions import Session
from gatewright.gateway.doors.http.stateless import StatelessHandler
from gatewright.gateway.doors.http.streams import Accepts, Stream
from gatewright.gateway.mcp import CLIENT
from gatewright.gateway.mcp.messages import PARSE_ERROR, Id, Malformed, Message, Request, parse
from gatewright.gateway.mcp.replies import is_stateless
from gatewright.gateway.mcp.revisions import HANDSHAKES
from gatewright.policies import Session as Caller

BATCH_VERSIONS = (None, "2024-11-05", "2025-03-26")
SESSION_VERSIONS = (None, *HANDSHAKES)
"""The values of `MCP-Protocol-Version` that a session may send. The header was new in 2025-06-18."""


class Endpoint:
    """The MCP endpoint. It must be wrapped in `Access`, which puts the caller in the ASGI scope."""

    def __init__(
        self,
        names: Collection[str],
        clients: Clients,
        drain: Drain,
        *,
        max_bytes: int,
        max_depth: int,
    ) -> None:
        self.add_trace_parent: Callable[[Message, Headers], Message] | None = None
        """With tracing on, gives a message the parent span that the headers name."""
        self._drain = drain
        self._names = names
        self._clients = clients
        self._max_bytes = max_bytes
        self._max_depth = max_depth
        self._stateless = StatelessHandler(clients)

    def before(self, others: ASGIApp) -> ASGIApp:
        """An app that serves `/mcp` itself, and all else through `others`.

        Calls are the hot path, and need none of Starlette's routing and middleware.
        """

        def route(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
            if scope["path"] == "/mcp" or scope["path"].startswith("/mcp/"):
                return self._serve(scope, receive, send)
            return others(scope, receive, send)

        return route

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removeprefix("/mcp").removeprefix("/").removesuffix("/")
        if path and path not in self._names:
            await Refusal(404, "no server has that name").response(None)(scope, receive, send)
            return
        try:
            response = await self._respond(HttpRequest(scope, receive), scope[CALLER], path)
        except Refusal as refusal:
            response = refusal.response(None)
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    async def _respond(self, http: HttpRequest, caller: Caller, path: str) -> Response | Stream:
        headers = http.headers
        if http.method == "POST":
            return await self._post(http, caller, path)
        if http.method not in ("GET", "DELETE") or "mcp-session-id" not in headers:
            problem = "this endpoint takes POST, and within a session GET and DELETE"
            raise Refusal(405, problem, headers={"allow": "POST"})
        session = self._find_session(headers, caller, path)
        if http.method == "DELETE":
            self._clients.end(session.id, "the client ended the session")
            return Response()
        if not _parse_accept(headers.get("accept")).events:
            raise Refusal(406, "the Accept header must allow text/event-stream")
        return session.listen()

    async def _post(self, http: HttpRequest, caller: Caller, path: str) -> Response | Stream:
        headers = http.headers
        if _media_type(headers.get("content-type", "")) != "application/json":
            raise Refusal(415, "the Content-Type header must be application/json")
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "the body must not be compressed")
        accepts = _parse_accept(",".join(headers.getlist("accept")))
        if not any(accepts):
            raise Refusal(406, "the Accept header must allow application/json and text/event-stream")
        try:
            parsed = parse(await read_body(http, self._max_bytes), CLIENT, self._max_depth)
        except TooLarge as error:
            raise Refusal(413, str(error)) from None
        if parsed is None:
            raise Refusal(400, "the body is empty", PARSE_ERROR)
        messages = parsed if isinstance(parsed, list) else [parsed]
        if self.add_trace_parent:
            messages = [self.add_trace_parent(message, headers) for message in messages]
        try:
            self._drain.admit(http.scope, messages)
            if isinstance(parsed, list):
                stream = self._handle_batch(messages, headers, accepts, caller, path)
            else:
                stream = await self._handle_message(messages[0], headers, accepts, caller, path)
        except Refusal as refusal:
            return refusal.response(_id_to_answer(parsed))
        return stream or Response(status_code=202)

    async def _handle_message(
        self, message: Message, headers: Headers, accepts: Accepts, caller: Caller, path: str
    ) -> Stream | None:
        """Sends one message on. Returns the stream for its reply, or None if none is due."""
        if isinstance(message, Malformed):
            if "mcp-session-id" in headers:
                self._find_session(headers, caller, path).reject(message)
            raise Refusal(400, f"the message was rejected because {message.problem}", message.code)
        if isinstance(message, Request):
            if _is_stateless(message, headers):
                return await self._stateless.post(message, headers, accepts, caller, path)
            mirrored_headers.check_optional(headers, message)
            if message.method == "initialize" and message.id is not None:
                return self._clients.begin(caller, path).initialize(message.id, message, accepts)
        session = self._find_session(headers, caller, path)
        if isinstance(message, Request) and message.id is not None:
            require_room(session)
        return session.post([message], accepts, batch=False)

    def _handle_batch(
        self, messages: Sequence[Message], headers: Headers, accepts: Accepts, caller: Caller, path: str
    ) -> Stream | None:
        if headers.get("mcp-protocol-version") not in BATCH_VERSIONS:
            raise Refusal(400, "this revision of the protocol has no batches")
        requests = [message for message in messages if isinstance(message, Request)]
        if any(request.method == "initialize" or is_stateless(request.params) for request in requests):
            raise Refusal(400, "neither initialize nor a stateless request may be part of a batch")
        for request in requests:
            mirrored_headers.check_optional(headers, request)
        session = self._find_session(headers, caller, path)
        require_room(session)
        return session.post(messages, accepts, batch=True)

    def _find_session(self, headers: Headers, caller: Caller, path: str) -> Session:
        id = headers.get("mcp-session-id")
        if id is None:
            raise Refusal(400, "the Mcp-Session-Id header is missing: send initialize first")
        session = self._clients.session(id, caller, path)
        if headers.get("mcp-protocol-version") not in SESSION_VERSIONS:
            raise Refusal(400, "the MCP-Protocol-Version header names no revision that has sessions")
        return session


def _id_to_answer(parsed: Message | list[Message]) -> Id | None:
    """The id that an error should carry. Only a single request has one."""
    if isinstance(parsed, Request) or (isinstance(parsed, Malformed) and parsed.asks):
        return parsed.id
    return None


def _is_stateless(request: Request, headers: Headers) -> bool:
    """Whether to treat a request as stateless.

    The body decides. Failing that, an unknown version header outside a session gets the stateless protocol's
    error.
    """
    if is_stateless(request.params):
        return True
    in_handshake = request.method == "initialize" or "mcp-session-id" in headers
    return not in_handshake and headers.get("mcp-protocol-version") not in SESSION_VERSIONS


def _media_type(value: str) -> str:
    return value.partition(";")[0].strip().lower()


@functools.lru_cache(maxsize=32)
def _parse_accept(header: str | None) -> Accepts:
    types = {_media_type(item) for item in (header or "*/*").split(",")}
    return Accepts(
        json=not types.isdisjoint(("application/json", "application/*", "*/*")),
        events=not types.isdisjoint(("text/event-stream", "text/*", "*/*")),
    )
