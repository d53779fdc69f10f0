"""The HTTP+SSE transport of 2024-11-05: one event stream names where to POST, and carries every reply."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import httpx2

from gatewright.gateway.links.remote import bodies
from gatewright.gateway.links.remote.client import PROMPT_SECONDS, Client, same_origin
from gatewright.gateway.links.remote.errors import Expired, Fault, Refused
from gatewright.gateway.links.remote.events import Cursor, EventSplitter
from gatewright.gateway.links.remote.posts import Inbox, Post
from gatewright.gateway.links.remote.streamable import POST_HEADERS

ENDPOINT_SECONDS = 5.0


class NoEndpoint(Fault):
    def __init__(self) -> None:
        super().__init__("named no endpoint, as a server of the HTTP+SSE transport would")


class SseSession:
    """A session that lasts as long as its event stream."""

    def __init__(self, client: Client, inbox: Inbox) -> None:
        self._client = client
        self._inbox = inbox
        self._endpoint: httpx2.URL | None = None
        self._endpoint_known_or_lost = asyncio.Event()
        self._accepted: set[Post] = set()
        self._reader: asyncio.Task[None] | None = None
        self._fault = Fault("closed its stream before it answered, so the request may or may not have run")
        self.is_lost = False

    async def send(self, post: Post) -> None:
        """Returns once `post` has its answers, or raises a `Fault`."""
        if self._reader is None:
            self._reader = asyncio.create_task(self._read())
        await self._endpoint_known_or_lost.wait()
        if self._endpoint is None:
            raise self._fault
        if self.is_lost:
            raise Expired
        await self._post(post)
        if post.waiting and self.is_lost:
            raise self._fault
        self._accepted.add(post)
        try:
            if post.waiting:
                timeout = PROMPT_SECONDS if post.is_prompt else None
                await asyncio.wait_for(post.settled.wait(), timeout)
        except TimeoutError:
            raise Fault(f"said nothing for {PROMPT_SECONDS:g} seconds") from None
        finally:
            self._accepted.discard(post)

    async def listen(self, on_loss: Callable[[], object]) -> None:
        """Does nothing, since the stream is already open."""

    async def close(self) -> None:
        if self._reader:
            self._reader.cancel()

    async def _post(self, post: Post) -> None:
        try:
            async with self._client.request(
                "POST", POST_HEADERS, post.data, url=self._endpoint, may_log_in=post.asks
            ) as response:
                async for messages in bodies.read(response, self._client, self._inbox, Cursor()):
                    if bodies.all_sound(messages):  # most servers only say "Accepted"
                        self._inbox.deliver(messages, post)
        except Refused as refusal:
            unknown = refusal.status == 404 or (refusal.status == 400 and refusal.mentions_session)
            if unknown and not any(refusal.id == id for id in post.waiting):
                self.is_lost = True
                raise Expired from None
            raise

    async def _read(self) -> None:
        try:
            async with self._client.request(
                "GET", {"accept": "text/event-stream"}, may_log_in=True
            ) as stream:
                with suppress(TimeoutError):
                    await self._follow(stream)
            if self._endpoint is None:
                raise NoEndpoint
        except Fault as fault:
            self._fault = fault
        finally:
            self.is_lost = True
            self._endpoint_known_or_lost.set()
            for post in list(self._accepted):
                self._inbox.fail(post, self._fault)

    async def _follow(self, stream: httpx2.Response) -> None:
        splitter = EventSplitter(self._client.max_bytes, Cursor())
        async with asyncio.timeout(ENDPOINT_SECONDS) as limit:
            async for chunk in self._client.chunks(stream):
                for event in splitter.feed(chunk):
                    if event.kind == b"endpoint" and isinstance(event.data, bytes):
                        reference = event.data.decode(errors="replace").strip()
                        self._endpoint = same_origin(stream.url, reference, "asks for messages at")
                        self._endpoint_known_or_lost.set()
                        limit.reschedule(None)
                    else:
                        self._inbox.deliver(bodies.of_event(event, self._inbox), None)
