"""Chooses the transport, and keeps a session with the server for as long as the client has one with us."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from gatewright.gateway.links.remote.client import Client
from gatewright.gateway.links.remote.errors import Expired, Fault, Refused
from gatewright.gateway.links.remote.mirrored_headers import HEADER_MISMATCH, Mirror
from gatewright.gateway.links.remote.posts import Inbox, Post
from gatewright.gateway.links.remote.sse import NoEndpoint, SseSession
from gatewright.gateway.links.remote.streamable import StreamableSession
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.strict_json import Object

MAX_TOOL_PAGES = 100

Session = StreamableSession | SseSession
Spawn = Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"]


class Sessions:
    def __init__(self, client: Client, inbox: Inbox, mirror: Mirror, transport: str, spawn: Spawn) -> None:
        self._client = client
        self._inbox = inbox
        self._mirror = mirror
        self._transport = transport
        self._spawn = spawn
        self._stateless = StreamableSession(client, inbox, mirror)
        self._current = self._new_session(transport)
        self._handshake: Post | None = None
        self._renewal: asyncio.Task[None] | None = None

    @property
    def is_stateless(self) -> bool:
        """Whether closing a request's stream is all that it takes to cancel it."""
        return self._handshake is None and self._transport != "sse"

    async def send(self, post: Post) -> None:
        if post.method == "initialize" and post.asks:
            await self._initialize(post)
        elif post.request and post.stateless and self._transport != "sse":
            await self._send_stateless(post, post.request)
        elif post.asks:
            await self._send_request(post)
        elif not self._current.is_lost:  # a notification or reply means nothing in a new session
            await self._current.send(post)
            if post.method == "notifications/initialized":
                await self._current.listen(self._renew)

    async def close(self) -> None:
        await self._current.close()

    def _new_session(self, transport: str) -> Session:
        if transport == "sse":
            return SseSession(self._client, self._inbox)
        return StreamableSession(self._client, self._inbox, self._mirror)

    def _replace(self, session: Session) -> None:
        self._spawn(self._current.close())
        self._current = session

    async def _initialize(self, post: Post) -> None:
        """Starts a session. With the transport `auto`, a refused POST falls back to HTTP+SSE."""
        self._handshake = post
        if self._transport != "sse" or self._current.is_lost:
            self._replace(self._new_session(self._transport))
        try:
            await self._current.send(post)
        except Refused as refusal:
            if self._transport != "auto" or refusal.status not in (400, 404, 405):
                raise
            self._replace(self._new_session("sse"))
            try:
                await self._current.send(post)
            except (NoEndpoint, Refused):
                self._replace(self._new_session("http"))
                raise refusal from None
            self._transport = "sse"

    async def _send_request(self, post: Post) -> None:
        """Sends a request, and once more in a new session if the old one had expired."""
        try:
            session = await self._live_session()
            await session.send(post)
        except Expired:
            session = await self._live_session()
            await session.send(post)

    async def _live_session(self) -> Session:
        if self._current.is_lost or (self._renewal and not self._renewal.done()):
            await asyncio.shield(self._renew())  # others wait for it too, whoever is cancelled
        return self._current

    def _renew(self) -> "asyncio.Task[None]":
        if self._renewal is None or self._renewal.done():
            self._renewal = self._spawn(self._replay_handshake())
        return self._renewal

    async def _replay_handshake(self) -> None:
        """Starts a new session with the client's original `initialize`."""
        session = self._new_session(self._transport)
        self._replace(session)
        if not (self._handshake and self._handshake.request):
            return
        try:
            if await self._send_own_request(session, "initialize", self._handshake.request.params) is None:
                raise Fault("lost our session, and refuses to start another")
            await session.send(Post.of_ours("notifications/initialized", {}, asks=False))
        except Exception:
            session.is_lost = True
            raise
        await session.listen(self._renew)

    async def _send_stateless(self, post: Post, request: Request) -> None:
        """Sends a stateless request. If its mirrored headers were out of date, relearns them and retries."""
        sent = self._mirror.headers(request)
        try:
            await self._stateless.send(post)
        except Refused as refusal:
            mismatch = refusal.status == 400 and refusal.error.get("code") == HEADER_MISMATCH
            if mismatch and post.method == "tools/call":
                with suppress(Fault):
                    await self._list_tools(request.params["_meta"])
            if not mismatch or self._mirror.headers(request) == sent:
                raise
            await self._stateless.send(post)

    async def _list_tools(self, meta: Object) -> None:
        """Lists the tools, so that the inbox learns their mirrored headers."""
        params: Object = {"_meta": {key: value for key, value in meta.items() if key != "progressToken"}}
        for _ in range(MAX_TOOL_PAGES):
            page = await self._send_own_request(self._stateless, "tools/list", params)
            if not page or page.get("nextCursor") is None:
                return
            params = params | {"cursor": page["nextCursor"]}

    async def _send_own_request(self, session: Session, method: str, params: Object) -> Object | None:
        post = Post.of_ours(method, params)
        self._inbox.expect(post)
        try:
            await session.send(post)
        finally:
            for id in list(post.waiting):
                self._inbox.forget(id, post)
        return post.result
