"""Who is connected to what, within limits: sessions, and the links that stateless clients share."""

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
"""Open at once, for one client."""
SPARE_SECONDS = 60.0
"""At a limit, a client that has been idle for this long makes way."""
FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS = 0.25, 10.0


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
    """`path` is a server's name, or empty for all of them. The methods that give a peer raise `Refusal`."""

    def __init__(
        self,
        openers: Callable[[str, Caller], Opener],
        limits: Limits,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._openers, self._limits, self._clock = openers, limits, clock
        self._clients: dict[Hashable, _Client] = {}
        # By principal and path: the next delay, and the time before which nothing is started.
        self._failures: Table[tuple[str, str], tuple[float, float]] = Table(4096)
        self.is_closed = False

    def __len__(self) -> int:
        return len(self._clients)

    def begin(self, caller: Caller, path: str) -> Session:
        self._admit(caller, path)
        session = Session(self._openers(path, caller), lambda failed: self._lost(session.id, failed))
        self._clients[session.id] = _Client(session, caller, path, self._clock())
        return session

    def session(self, id: str, caller: Caller, path: str) -> Session:
        """Another's session looks like none at all. So does one's own once the token's claims differ."""
        client = self._clients.get(id)
        if client is None or (client.caller, client.path) != (caller, path):
            raise Refusal(404, "this session is unknown or has ended: send initialize again")
        assert isinstance(client.peer, Session)
        client.used_at = self._clock()
        return client.peer

    def shared(self, caller: Caller, path: str, identity: bytes) -> Multiplexer:
        key = (caller, path, identity)
        if (client := self._clients.get(key)) is None:
            self._admit(caller, path)
            peer = Multiplexer(self._openers(path, caller), partial(self._lost, key))
            client = self._clients[key] = _Client(peer, caller, path, 0)
        assert isinstance(client.peer, Multiplexer)
        client.used_at = self._clock()
        return client.peer

    def end(self, key: Hashable, reason: str) -> None:
        if client := self._clients.pop(key, None):
            client.peer.close(reason)

    def reap(self) -> None:
        """Call it about once a second."""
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

    def _admit(self, caller: Caller, path: str) -> None:
        if self.is_closed:
            raise Refusal(503, "the gateway is stopping", INTERNAL_ERROR)
        _, until = self._failures.get((caller.principal, path)) or (0, 0)
        if (wait := until - self._clock()) > 0:
            problem = "the server keeps failing to start, and will be tried again shortly"
            raise Refusal(503, problem, INTERNAL_ERROR, headers={"retry-after": str(math.ceil(wait))})
        own = [key for key, client in self._clients.items() if client.caller.principal == caller.principal]
        if len(own) >= self._limits.per_principal and not self._make_way(own):
            raise Refusal(429, f"you have {len(own)} sessions, which is the limit: end one")
        if len(self._clients) >= self._limits.in_all and not self._make_way(list(self._clients)):
            raise Refusal(503, "the gateway has as many sessions as it may", INTERNAL_ERROR)

    def _make_way(self, keys: list[Hashable]) -> bool:
        """Many clients never end their sessions, and must not lock the others out."""
        idle = {key: self._clients[key].used_at for key in keys if not len(self._clients[key].peer)}
        oldest = min(idle, key=idle.__getitem__, default=None)
        if oldest is None or self._clock() - idle[oldest] < SPARE_SECONDS:
            return False
        self.end(oldest, "the session made way for another")
        return True

    def _lost(self, key: Hashable, failed: bool) -> None:
        """A server that had worked is started again at once. One that never did is tried ever less often."""
        if (client := self._clients.pop(key, None)) is None:
            return
        place, now = (client.caller.principal, client.path), self._clock()
        delay, until = self._failures.pop(place) or (0.0, 0.0)
        if now > until + 2 * MAX_DELAY_SECONDS:
            delay = 0.0
        if failed:
            longer = min(max(2 * delay, FIRST_DELAY_SECONDS), MAX_DELAY_SECONDS)
            self._failures.put(place, (longer, now + delay), 1)


def require_room(peer: Session | Multiplexer) -> None:
    if len(peer) >= MAX_STREAMS:
        raise Refusal(429, f"{MAX_STREAMS} requests are already waiting for an answer")
