"""The link to a remote server. Calls go out concurrently, but never overtake a handshake or notification."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import nullcontext, suppress
from typing import Any

from gatewright.gateway.links import Listener
from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.client import Client
from gatewright.gateway.links.remote.credentials import Credentials
from gatewright.gateway.links.remote.errors import Fault
from gatewright.gateway.links.remote.mirrored_headers import Mirror
from gatewright.gateway.links.remote.posts import Inbox, Post
from gatewright.gateway.links.remote.sessions import Sessions
from gatewright.gateway.links.servers import Remote
from gatewright.gateway.mcp import CLIENT, Frame
from gatewright.gateway.mcp.messages import Id, as_id, as_list, parse
from gatewright.gateway.system import diagnostics, settings

MAX_CALLS = 256
"""The most calls in flight. More wait their turn."""
MAX_POSTS = 10_000
"""The most messages in flight or waiting."""
MAX_FULL_FRAMES = 4
"""The most bytes in flight or waiting, as a multiple of the size limit."""
NOTIFICATION_SECONDS = 2.0
"""How long a notification that the server has not accepted holds back what follows."""
CLOSE_SECONDS = 0.7
"""For the last notifications, and again for DELETE. A stopped gateway is killed soon after twice this."""

_SUBSCRIPTION = "subscriptions/listen"
_CANCELLED = "notifications/cancelled"
_closing: set["asyncio.Task[None]"] = set()  # the loop itself holds tasks only weakly


def opener(server: Remote, *, max_bytes: int, personal: bool) -> Callable[[Listener], "RemoteLink"]:
    """A `personal` link serves only the user, so it has their login and may open their browser."""
    address = Address(server)
    mirror = Mirror()
    credentials = Credentials(address, browser=personal, uses_login=personal or server.share_login)

    def open_link(listener: Listener) -> RemoteLink:
        return RemoteLink(
            listener, address, Client(address, credentials, max_bytes), mirror, server.transport
        )

    return open_link


class RemoteLink:
    def __init__(
        self, listener: Listener, address: Address, client: Client, mirror: Mirror, transport: str
    ) -> None:
        self._listener = listener
        self._client = client
        self._max_depth = settings.max_frame_depth()
        self._inbox = Inbox(self._receive, address, mirror)
        self._sessions = Sessions(client, self._inbox, mirror, transport, self._spawn)
        self._tasks: set[asyncio.Task[None]] = set()
        self._posts: set[Post] = set()
        self._bytes = 0
        self._call_slots = asyncio.Semaphore(MAX_CALLS)
        self._barrier: Post | None = None  # the last message that nothing may overtake
        self._closer: asyncio.Task[None] | None = None

    def send(self, frame: bytes) -> None:
        if self._closer:
            return
        parsed = parse(frame, CLIENT, self._max_depth)
        if parsed is None:
            return
        post = Post(frame, as_list(parsed))
        if post.request and post.method == _CANCELLED and self._cancel(post.request.params.get("requestId")):
            return
        self._inbox.expect(post)
        if len(self._posts) >= MAX_POSTS or self._bytes > MAX_FULL_FRAMES * self._client.max_bytes:
            full = Fault("has too many messages waiting, so this one was not sent")
            asyncio.get_running_loop().call_soon(self._inbox.fail, post, full)
            return
        # A reply waits for nothing: the server may want it before it finishes the handshake.
        barrier = None
        if post.asks or post.method:
            barrier = self._barrier
        if post.method == "initialize" or (post.method and not post.asks and post.method != _CANCELLED):
            self._barrier = post
        self._posts.add(post)
        self._bytes += len(frame)
        post.task = self._spawn(self._send_in_order(post, barrier))
        post.task.add_done_callback(lambda _: self._on_post_done(post))

    def pause(self, paused: bool) -> None:
        if paused:
            self._client.reading.clear()
        else:
            self._client.reading.set()

    def close(self) -> None:
        if self._closer is None:
            self._closer = asyncio.create_task(self._close())
            _closing.add(self._closer)
            self._closer.add_done_callback(_closing.discard)

    async def wait_answered(self) -> None:
        for post in list(self._posts):
            if post.asks and post.method != _SUBSCRIPTION:
                await post.settled.wait()

    async def wait_closed(self) -> None:
        if self._closer:
            await self._closer

    def _receive(self, frame: Frame, about: Id | None) -> None:
        if self._closer is None:
            self._listener.receive(frame, about)

    def _cancel(self, target: object) -> bool:
        """Closes a request's stream, or keeps it from being sent.

        Returns whether that is enough to cancel it.
        """
        id = as_id(target)
        if id is None or (post := self._inbox.open.get(id)) is None:
            return self._sessions.is_stateless
        self._inbox.forget(id, post)
        if post.task and not post.waiting:
            post.task.cancel()
        return self._sessions.is_stateless

    async def _send_in_order(self, post: Post, barrier: Post | None) -> None:
        if barrier:
            await barrier.settled.wait()
        if not post.asks and post.method != "notifications/initialized":
            asyncio.get_running_loop().call_later(NOTIFICATION_SECONDS, post.settled.set)
        is_call = post.asks and post.method != _SUBSCRIPTION
        slot = self._call_slots if is_call else nullcontext()
        try:
            async with slot:
                await self._sessions.send(post)
        except Fault as fault:
            self._inbox.fail(post, fault)
        except Exception as error:  # its text might hold the URL
            diagnostics.log_internal_error("a message could not be sent to a remote server", error)
            self._inbox.fail(post, Fault(f"could not be spoken to: {type(error).__name__}"))

    def _on_post_done(self, post: Post) -> None:
        self._posts.discard(post)
        self._bytes -= len(post.data)
        post.settled.set()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)
        return task

    def _on_task_done(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # or asyncio prints it, and a fault may quote the server

    async def _close(self) -> None:
        for post in self._posts:
            if post.task and post.asks:
                post.task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSE_SECONDS)
        for task in self._tasks:
            task.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sessions.close(), CLOSE_SECONDS)
        await self._client.close()
