"""For callers that run their own tools: keeps each allowed call until its result is reported."""

import functools
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

from gatewright.errors import GatewrightError
from gatewright.gateway.gate.gate import Gate
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.gate.ruling import CallResult, Ruling
from gatewright.policies import Call, Session

MAX_GATES = 1024
MAX_PENDING = 8192
MAX_PENDING_BYTES = 128 << 20
PENDING_SECONDS = 24 * 3600


class NotPendingError(GatewrightError, LookupError):
    def __init__(self) -> None:
        super().__init__(
            "that check is unknown, was reported already, or has expired. "
            "Among replicas, only the one that made a check can take its report."
        )


class _Pending(NamedTuple):
    gate: Gate
    ruling: Ruling
    size: int
    expires: float


class Checks:
    """For the thread that `gates` belongs to."""

    def __init__(self, gates: Gates, clock: Callable[[], float] = time.monotonic) -> None:
        self._open_gate = functools.lru_cache(maxsize=MAX_GATES)(gates.open)
        self.claim_check = gates.claim_check
        self._clock = clock
        self._pending: dict[str, dict[str, _Pending]] = {}  # by principal and id, the oldest first
        self._count = 0
        self._size = 0

    def check(self, session: str, caller: Session, call: Call, size: int) -> tuple[Ruling, str | None]:
        """The ruling, and if it allows, the id to report under. `size` is that of the call, in bytes."""
        gate = self._open_gate(session, call.server, caller)
        ruling = gate.decide(call)
        if not ruling.allowed:
            return ruling, None
        self._make_room(caller.principal, size)
        id = secrets.token_hex(16)
        entry = _Pending(gate, ruling, size, self._clock() + PENDING_SECONDS)
        self._pending.setdefault(caller.principal, {})[id] = entry
        self._count += 1
        self._size += size
        return ruling, id

    def take(self, principal: str, id: str) -> tuple[Gate, Ruling]:
        """Gives out an allowed call, once. Raises `NotPendingError`, for another principal's too."""
        self._expire(principal)
        if id not in self._pending.get(principal, ()):
            raise NotPendingError
        entry = self._remove(principal, id)
        return entry.gate, entry.ruling

    def recent(self, seconds: float) -> int:
        """How many were allowed within that time, and have not been reported."""
        since = self._clock() + PENDING_SECONDS - seconds
        return sum(entry.expires > since for own in self._pending.values() for entry in own.values())

    def close(self) -> None:
        while self._pending:
            self._abandon_oldest(next(iter(self._pending)))

    def _make_room(self, principal: str, size: int) -> None:
        """At the cost of whoever holds the most, so that one careless agent cannot push out the rest."""
        self._expire(principal)
        while self._count >= MAX_PENDING:
            self._abandon_oldest(max(self._pending, key=lambda name: len(self._pending[name])))
        while self._pending and self._size + size > MAX_PENDING_BYTES:
            self._abandon_oldest(max(self._pending, key=self._size_of))

    def _size_of(self, principal: str) -> int:
        return sum(entry.size for entry in self._pending[principal].values())

    def _expire(self, principal: str) -> None:
        while principal in self._pending:
            oldest = next(iter(self._pending[principal].values()))
            if oldest.expires > self._clock():
                return
            self._abandon_oldest(principal)

    def _abandon_oldest(self, principal: str) -> None:
        entry = self._remove(principal, next(iter(self._pending[principal])))
        entry.gate.record_result(CallResult(entry.ruling, "unknown"))
        entry.gate.flush()

    def _remove(self, principal: str, id: str) -> _Pending:
        entry = self._pending[principal].pop(id)
        if not self._pending[principal]:
            del self._pending[principal]
        self._count -= 1
        self._size -= entry.size
        return entry
