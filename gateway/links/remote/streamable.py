"""The Streamable HTTP transport: with a session up to 2025-11-25, and without one from 2026-07-28."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

import httpx2

from gatewright.gateway.links.remote import bodies
from gatewright.gateway.links.remote.client import Client
from gatewright.gateway.links.remote.errors import Expired, Fault, Refused
from gatewright.gateway.links.remote.events import Cursor
from gatewright.gateway.links.remote.mirrored_headers import Mirror
from gatewright.gateway.links.remote.posts import Inbox, Post

POST_HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
LINGER_SECONDS = 1.0
"""A stream is read on after its answer, since only a finished response frees its connection for reuse."""
LISTEN_SECONDS = 0.5
"""How long calls wait for the GET stream, on which their notifications may come."""
RETRY_SECONDS = 0.25
MIN_RETRY_SECONDS = 0.05
MAX_RETRY_SECONDS = 15.0
RESUME_ATTEMPTS = 3


class StreamableSession:
    def __init__(self, client: Client, inbox: Inbox, mirror: Mirror) -> None:
        self._client = client
        self._inbox = inbox
        self._mirror = mirror
        self._id: bytes | None = None
        self._handshake: Post | None = None
        self._listener: asyncio.Task[None] | None = None
        self.is_lost = False

    async def send(self, post: Post) -> None:
        """Returns once `post` has its answers, or raises a `Fault`."""
        if post.method == "initialize":
            self._handshake = post
        cursor = Cursor()
        try:
            await self._post(post, cursor)
        except Refused as refusal:
            if await self._means_expiry(refusal, post):
                self.is_lost = True
                raise Expired from None
            raise
        except Fault:
            if post.stateless or not cursor.last_id:
                raise
        if post.waiting and cursor.last_id and not post.stateless:
            await self._resume(post, cursor)
        if post.waiting and post.noise:
            raise Fault(f"answered with something that is not MCP: {post.noise.decode(errors='replace')}")
        if post.waiting:
            raise Fault("ended its response without an answer, so the request may or may not have run")

    async def listen(self, on_loss: Callable[[], object]) -> None:
        """Opens the GET stream. `on_loss` is called if the server forgets the session."""
        if self._listener is None:
            tried = asyncio.Event()
            self._listener = asyncio.create_task(self._listen(tried, on_loss))
            with suppress(TimeoutError):
                await asyncio.wait_for(tried.wait(), LISTEN_SECONDS)

    async def close(self) -> None:
        if self._listener:
            self._listener.cancel()
        if self._id and not self.is_lost:
            with suppress(Fault):
                async with self._client.request("DELETE", self._headers(), prompt=True):
                    pass

    async def _post(self, post: Post, cursor: Cursor) -> None:
        headers: dict[str, str | bytes] = {**POST_HEADERS}
        if post.request and post.stateless:
            headers.update(self._mirror.headers(post.request))
        else:
            headers.update(self._headers())
        async with self._client.request(
            "POST", headers, post.data, prompt=post.is_prompt, may_log_in=post.asks
        ) as response:
            if post is self._handshake:
                self._id = response.headers.get("mcp-session-id", "").encode() or None
            await self._read(response, post, cursor)

    async def _read(self, response: httpx2.Response, post: Post, cursor: Cursor) -> None:
        timeout = None if post.waiting else LINGER_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout) as limit:
                async for messages in bodies.read(response, self._client, self._inbox, cursor):
                    self._inbox.deliver(messages, post)
                    if not post.waiting and limit.when() is None:
                        limit.reschedule(asyncio.get_running_loop().time() + LINGER_SECONDS)

    async def _resume(self, post: Post, cursor: Cursor) -> None:
        """Ask for the rest of a response. The request itself is never sent again, for it may have run."""
        failures = 0
        while post.waiting and cursor.last_id and failures < RESUME_ATTEMPTS:
            before = cursor.last_id
            polled = False
            await asyncio.sleep(_delay(cursor, failures))
            with suppress(Fault):
                async with self._client.request("GET", self._stream_headers(cursor)) as response:
                    await self._read(response, post, cursor)
                    polled = cursor.retry_seconds is not None and bodies.is_event_stream(response)
            failures = 0 if polled or cursor.last_id != before else failures + 1

    async def _listen(self, tried: asyncio.Event, on_loss: Callable[[], object]) -> None:
        cursor = Cursor()
        failures = 0
        worked = False
        while not self.is_lost:
            try:
                async with self._client.request("GET", self._stream_headers(cursor)) as response:
                    tried.set()
                    if not bodies.is_event_stream(response):
                        return
                    worked = True
                    async for messages in bodies.read(response, self._client, self._inbox, cursor):
                        self._inbox.deliver(messages, None)
                        failures = 0
            except Refused as refusal:
                if refusal.status in (400, 404) and worked:
                    cursor.last_id = b""
                    if self._id and await self._is_session_unknown():
                        self.is_lost = True
                        on_loss()
                elif refusal.status in (400, 404, 405, 406, 501):
                    return  # the server offers no such stream
            except Fault:
                pass
            finally:
                tried.set()
            await asyncio.sleep(_delay(cursor, failures))
            failures += 1

    async def _means_expiry(self, refusal: Refused, post: Post) -> bool:
        """Whether a refusal means that the session has expired, so that the request cannot have run.

        Only a bare 404 is sure: servers also send 400 for this, and either status for a call that ran.
        """
        if self._id is None or post is self._handshake or refusal.status not in (400, 404):
            return False
        addressed = any(refusal.id == id for id in post.waiting)
        if addressed and not refusal.mentions_session:
            return False
        return (refusal.status == 404 and not addressed) or await self._is_session_unknown()

    async def _is_session_unknown(self) -> bool:
        """Whether the server refuses even a ping in this session."""
        ping = Post.of_ours("ping", {})
        headers = {**POST_HEADERS, **self._headers()}
        try:
            async with self._client.request("POST", headers, ping.data, prompt=True):
                return False
        except Refused as refusal:
            return refusal.status in (400, 404) and (refusal.mentions_session or not refusal.error)
        except Fault:
            return False

    def _headers(self) -> dict[str, str | bytes]:
        headers: dict[str, str | bytes] = {}
        if self._id:
            headers["mcp-session-id"] = self._id
        if self._handshake and self._handshake.result:
            version = self._handshake.result.get("protocolVersion")
            if type(version) is str and re.fullmatch(r"[!-~]{1,64}", version):
                headers["mcp-protocol-version"] = version
        return headers

    def _stream_headers(self, cursor: Cursor) -> dict[str, str | bytes]:
        headers: dict[str, str | bytes] = {"accept": "text/event-stream", **self._headers()}
        if cursor.last_id:
            headers["last-event-id"] = cursor.last_id
        return headers


def _delay(cursor: Cursor, failures: int) -> float:
    """Exponential backoff from the server's `retry`, or from our default."""
    base = RETRY_SECONDS
    if cursor.retry_seconds is not None:
        base = max(cursor.retry_seconds, MIN_RETRY_SECONDS)
    backoff = base * 2.0 ** min(failures, 10)
    return max(base, min(backoff, MAX_RETRY_SECONDS))
