"""Keeps the connected clients within limits: sessions, and the links that stateless clients share."""

import math
import time
from collections.abc import Callable, Hashable
from functools import partial

from msgspec import Struct

from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.doors.http.sessions import Session
from gatewright.gateway.links import Opener
from gatewright.gateway.links.multiplexed import Multiplexer
from gatewright.gateway.mcp.messages import INTERNAL_ERROR
from gatewright.gateway.mcp.table import Table
from gatewright.policies import Session as Caller

MAX_STREAMS = 1024
"""The most streams that one client may have open."""
EVICTABLE_SECONDS = 60.0
"""At a session limit, a client that has been idle for this long may be evicted."""
FIRST_DELAY_SECONDS = 0.25
MAX_DELAY_SECONDS = 10.0


class Limits(Struct, frozen=True):
    in_all: int
    per_principal: int
    idle_seconds: float


class _Client(Struct, eq=False):
    peer: Session | Multiplexer
    caller: Caller
    path: str
    used_at: float


class Clients:
    """The table of clients, with eviction of idle ones and backoff for servers that fail to start.

    `path` is a server's name, or empty for all of them. The methods that return a peer raise `Refusal`.
    """

    def __init__(
        self,
        openers: Callable[[str, Caller], Opener],
        limits: Limits,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._openers = openers
        self._limits = limits
        self._clock = clock
        self._clients: dict[Hashable, _Client] = {}
        # By principal and path: the next delay, and the time before which nothing is started.
        self._failures: Table[tuple[str, str], tuple[float, float]] = Table(4096)
        self.is_closed = False

    def __len__(self) -> int:
        return len(self._clients)

    def begin(self, caller: Caller, path: str) -> Session:
        """Starts a session for a client's `initialize`."""
        self._check_limits(caller, path)
        session = Session(self._openers(path, caller), lambda failed: self._on_link_ended(session.id, failed))
        self._clients[session.id] = _Client(session, caller, path, self._clock())
        return session

    def session(self, id: str, caller: Caller, path: str) -> Session:
        """Looks up a session.

        It is not found if it is another caller's, or the token's claims have changed.
        """
        client = self._clients.get(id)
        if client is None or (client.caller, client.path) != (caller, path):
            raise Refusal(404, "this session is unknown or has ended: send initialize again")
        assert isinstance(client.peer, Session)
        client.used_at = self._clock()
        return client.peer

    def shared(self, caller: Caller, path: str, identity: bytes) -> Multiplexer:
        """The link for stateless requests from one caller and client program, opened on first use."""
        key = (caller, path, identity)
        client = self._clients.get(key)
        if client is None:
            self._check_limits(caller, path)
            peer = Multiplexer(self._openers(path, caller), partial(self._on_link_ended, key))
            client = _Client(peer, caller, path, 0)
            self._clients[key] = client
        assert isinstance(client.peer, Multiplexer)
        client.used_at = self._clock()
        return client.peer

    def end(self, key: Hashable, reason: str) -> None:
        client = self._clients.pop(key, None)
        if client:
            client.peer.close(reason)

    def reap(self) -> None:
        """Ends the sessions that have been idle for too long. Call it about once a second."""
        now = self._clock()
        for key, client in list(self._clients.items()):
            if len(client.peer):
                client.used_at = now
            elif now - client.used_at >= self._limits.idle_seconds:
                self.end(key, "the session was idle for too long")

    def close(self) -> None:
        self.is_closed = True
        for key in list(self._clients):
            self.end(key, "the gateway was stopped before the server answered")

    def _check_limits(self, caller: Caller, path: str) -> None:
        if self.is_closed:
            raise Refusal(503, "the gateway is stopping", INTERNAL_ERROR)
        _, until = self._failures.get((caller.principal, path)) or (0, 0)
        wait = until - self._clock()
        if wait > 0:
            problem = "the server keeps failing to start, and will be tried again shortly"
            raise Refusal(503, problem, INTERNAL_ERROR, headers={"retry-after": str(math.ceil(wait))})
        own = [key for key, client in self._clients.items() if client.caller.principal == caller.principal]
        if len(own) >= self._limits.per_principal and not self._evict_idle(own):
            raise Refusal(429, f"you have {len(own)} sessions, which is the limit: end one")
        if len(self._clients) >= self._limits.in_all and not self._evict_idle(list(self._clients)):
            raise Refusal(503, "the gateway has as many sessions as it may", INTERNAL_ERROR)

    def _evict_idle(self, keys: list[Hashable]) -> bool:
        """Ends the longest-idle client in `keys`, if any is idle enough. Many never end their sessions."""
        idle = {key: self._clients[key].used_at for key in keys if not len(self._clients[key].peer)}
        oldest = min(idle, key=idle.__getitem__, default=None)
        if oldest is None or self._clock() - idle[oldest] < EVICTABLE_SECONDS:
            return False
        self.end(oldest, "the session made way for another")
        return True

    def _on_link_ended(self, key: Hashable, failed: bool) -> None:
        """Forgets a client whose link has ended, and backs off if its server never worked."""
        client = self._clients.pop(key, None)
        if client is None:
            return
        route = (client.caller.principal, client.path)
        now = self._clock()
        delay, until = self._failures.pop(route) or (0.0, 0.0)
        if now > until + 2 * MAX_DELAY_SECONDS:
            delay = 0.0
        if failed:
            longer = min(max(2 * delay, FIRST_DELAY_SECONDS), MAX_DELAY_SECONDS)
            self._failures.put(route, (longer, now + delay), 1)


def require_room(peer: Session | Multiplexer) -> None:
    """Raises `Refusal` if the client has too many streams open."""
    if len(peer) >= MAX_STREAMS:
        raise Refusal(429, f"{MAX_STREAMS} requests are already waiting for an answer")
