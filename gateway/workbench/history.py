"""Reads the log as a stream of events: calls with their outcomes, scans and session resets."""

import itertools
import json
import sqlite3
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatewright.audit import LogError, Reader, Receipt
from gatewright.gateway.mcp.table import Table
from gatewright.policies import Call, FindingKind, Kind, Session, Verdict

LOOKAHEAD = 1000  # receipts. A result is signed late, so it may stand after calls that it came before.
MAX_REMEMBERED = 10_000  # calls without a result, and servers' folders

_Shape = TypeVar("_Shape")


class RecordedEffect(Struct, frozen=True):
    kind: Kind
    path: str | None = None
    aliases: tuple[str, ...] = ()
    tree: bool = False
    host: str | None = None
    url: str | None = None
    to: str | None = None
    command: str = ""
    table: str | None = None
    unknown: str | None = None
    guessed: bool = False


class RecordedAction(Struct, frozen=True):
    arguments: dict[str, Any]
    effects: tuple[RecordedEffect, ...]
    digest: str = ""
    more_effects: int = 0
    returns: frozenset[str] = frozenset()
    trusted: bool = False


class Observed(Struct, frozen=True):
    verdict: Verdict


class Decided(Struct, frozen=True):
    """A `decision` receipt."""

    seq: int
    time: datetime
    session: str
    server: str
    method: str
    tool: str | None
    verdict: Verdict
    rules: tuple[str, ...]
    policy: str
    facts: tuple[str, ...]
    action: RecordedAction
    principal: str = ""
    claims: frozenset[str] = frozenset()
    task: str | None = None
    approval: str | None = None
    observed: Observed | None = None
    folders: tuple[str, ...] | None = None

    def named(self, predicate: str) -> frozenset[str]:
        """The `session` labels, or the `flag`s, among its facts."""
        start = f"{predicate}("
        return frozenset(fact[len(start) : -1] for fact in self.facts if fact.startswith(start))


class Ending(Struct, frozen=True):
    """A `result` receipt."""

    seq: int
    decision: int | None
    outcome: str
    micros: int = 0
    bytes: int = 0


class Found(Struct, frozen=True):
    kind: FindingKind
    fingerprint: str = ""
    done: str = ""


class Scan(Struct, frozen=True):
    """A `scan` receipt."""

    session: str
    server: str
    method: str
    findings: tuple[Found, ...]
    tool: str | None = None
    decision: int | None = None
    withheld: bool = False
    channel: str = "result"
    more_findings: int = 0


class Reset(Struct, frozen=True):
    """A `reset` receipt."""

    seq: int
    time: datetime
    session: str
    labels: frozenset[str] = frozenset()


class Recorded(Struct):
    """A call, as far as the log tells. Its arguments are as they were masked."""

    receipt: Receipt
    decided: Decided
    call: Call  # with no folders if they were not recorded
    ending: Ending | None = None  # that of a slow call is filled in later

    @property
    def session(self) -> Session:
        """With the labels that it had then. What it had done takes the calls before."""
        decided = self.decided
        return Session(decided.principal, decided.task, decided.named("session"), claims=decided.claims)

    def ended_before(self, later: Decided | Reset) -> bool:
        if self.ending is None:
            return False
        end = self.decided.time.timestamp() + self.ending.micros / 1e6
        return self.ending.seq < later.seq or end <= later.time.timestamp()


Event = Recorded | Scan | Reset


def events(home: Path) -> Iterator[Event]:
    """Yields the log's events in order. Raises `NoLog`, or `LogError` at a damaged receipt."""
    history = _History(home)
    waiting: deque[Event | None] = deque()
    for receipt in Reader(home).read():
        waiting.append(history.take(receipt))
        if len(waiting) > LOOKAHEAD and (event := waiting.popleft()) is not None:
            yield event
    yield from (event for event in waiting if event is not None)


class _History:
    def __init__(self, home: Path) -> None:
        self._definitions = _pinned(home / "state.db")
        self._listings = {
            server: frozenset(tool for _, tool in pins if tool)
            for server, pins in itertools.groupby(sorted(self._definitions), key=lambda pin: pin[0])
        }
        self._open: Table[int | None, Recorded] = Table(MAX_REMEMBERED)
        self._folders: Table[tuple[str, str], tuple[str, ...]] = Table(MAX_REMEMBERED)

    def take(self, receipt: Receipt) -> Event | None:
        match receipt.kind:
            case "decision":
                return self._recorded(receipt, _read(receipt, Decided))
            case "scan":
                return _read(receipt, Scan)
            case "reset":
                return _read(receipt, Reset)
            case "result":
                ending = _read(receipt, Ending)
                if (recorded := self._open.get(ending.decision)) is not None:
                    recorded.ending = ending
                    # An ask has a result only if the client's own prompt approved it.
                    recorded.decided = replace(recorded.decided, verdict="allow")
                    if ending.outcome != "pending":
                        self._open.pop(ending.decision)
        return None

    def _recorded(self, receipt: Receipt, decided: Decided) -> Recorded:
        server = (decided.session, decided.server)
        if "folders" in receipt.fields:
            self._folders.put(server, decided.folders or (), size=0)
        definition = self._definitions.get((decided.server, decided.tool))
        arguments, folders = decided.action.arguments, self._folders.get(server) or ()
        listing = self._listings.get(decided.server, frozenset())
        call = Call(
            decided.method, decided.server, decided.tool, arguments, definition, folders, listing=listing
        )
        recorded = Recorded(receipt, decided, call)
        if decided.verdict == "allow" or (decided.verdict == "ask" and decided.approval):
            self._open.put(decided.seq, recorded, size=0)
        return recorded


def _read(receipt: Receipt, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(receipt.fields, shape)
    except msgspec.ValidationError as error:
        raise LogError(f"seq {receipt.seq} is not a whole {receipt.kind} receipt: {error}") from None


def _pinned(database: Path) -> dict[tuple[str, str | None], Mapping[str, Any]]:
    """Empty if the state is gone or unusable: the recorded effects then have to do."""
    # The store would make and migrate the file, and even a reader makes a write-ahead log if there is none.
    mode = "mode=ro" if Path(f"{database}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?{mode}", uri=True)) as db:
            rows = db.execute("SELECT server, tool, definition FROM pins WHERE definition IS NOT NULL")
            return {(server, tool): json.loads(text) for server, tool, text in rows}
    except (sqlite3.Error, ValueError):
        return {}
