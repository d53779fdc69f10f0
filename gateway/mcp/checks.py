"""Decides actions, and keeps those that were allowed until their results are reported."""

import functools
import secrets
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from gatewright.errors import GatewrightError
from gatewright.gateway.gate import Gate, Ruling
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.mcp import strict_json
from gatewright.gateway.mcp.results import Result, tool_result
from gatewright.gateway.mcp.spelling import twin_key
from gatewright.policies import Call, Session

DEFAULT_SERVER = "agent"
MAX_NAME_LENGTH = 128
MAX_DEPTH = 200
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
        self._gate, self._clock = functools.lru_cache(maxsize=MAX_GATES)(gates.open), clock
        self._pending: dict[str, dict[str, _Pending]] = {}  # by principal and id, the oldest first
        self._count = self._size = 0

    def check(self, session: str, caller: Session, call: Call, size: int) -> tuple[Ruling, str | None]:
        """The ruling, and if it allows, the id to report under. `size` is that of the call, in bytes."""
        gate = self._gate(session, call.server, caller)
        if not (ruling := gate.decide(call)).allowed:
            return ruling, None
        self._make_room(caller.principal, size)
        id = secrets.token_hex(16)
        entry = _Pending(gate, ruling, size, self._clock() + PENDING_SECONDS)
        self._pending.setdefault(caller.principal, {})[id] = entry
        self._count, self._size = self._count + 1, self._size + size
        return ruling, id

    def report(self, principal: str, id: str, value: object, *, error: bool) -> Result:
        """Raises `NotPendingError`, which does not tell another's check from none."""
        self._expire(principal)
        if id not in self._pending.get(principal, ()):
            raise NotPendingError
        gate, ruling, *_ = self._take(principal, id)
        return Result(gate, ruling, {"result": tool_result(value, error=error)})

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
        while (own := self._pending.get(principal)) and next(iter(own.values())).expires <= self._clock():
            self._abandon_oldest(principal)

    def _abandon_oldest(self, principal: str) -> None:
        gate, ruling, *_ = self._take(principal, next(iter(self._pending[principal])))
        gate.record_result(ruling, "unknown")
        gate.flush()

    def _take(self, principal: str, id: str) -> _Pending:
        entry = self._pending[principal].pop(id)
        if not self._pending[principal]:
            del self._pending[principal]
        self._count, self._size = self._count - 1, self._size - entry.size
        return entry


def read_json(data: bytes) -> Any:
    """Raises `ValueError` unless every parser would read it alike."""
    value, repeats = strict_json.decode(data, MAX_DEPTH)
    if repeats:
        raise ValueError("it repeats a key")
    return value


def read_call(tool: object, arguments: object, folders: tuple[str, ...] = ()) -> Call:
    """`tool` is `name` or `server/name`. Raises `ValueError`."""
    names = tool.split("/", 1) if isinstance(tool, str) else [""]
    if not all(
        name.isprintable() and name == name.strip() and 0 < len(name) <= MAX_NAME_LENGTH for name in names
    ):
        raise ValueError(
            f"`tool` must be NAME or SERVER/NAME, each 1 to {MAX_NAME_LENGTH} printable characters"
        )
    if not isinstance(arguments, dict):
        raise ValueError("`arguments` must be a JSON object")
    if twin_key(arguments) is not None:
        raise ValueError("`arguments` has two keys that differ only in letter case")
    server, name = [DEFAULT_SERVER, *names][-2:]
    return Call("tools/call", server, name, arguments, folders=folders)
