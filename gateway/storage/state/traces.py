"""Stores keyed digests of the secrets that each session has read."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from gatewright.gateway.storage.state import sessions
from gatewright.gateway.storage.state.database import Database, insert_new

MAX_TRACES = 4096


class Trace(NamedTuple):
    """Enough to recognise a piece of a secret, and not enough to read it."""

    anchor: int
    length: int
    digest: int


class TraceStore:
    """Nothing is evicted, or a flood could push out what matters."""

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def recall(self, session: str) -> list[Trace]:
        with self._database.reading() as db:
            rows = db.execute("SELECT anchor, length, digest FROM secrets WHERE session = ?", [session])
            return [Trace(*row) for row in rows]

    def add(self, session: str, traces: Collection[Trace]) -> None:
        known = set(self.recall(session))
        new = [(session, *trace) for trace in traces if trace not in known]
        new = new[: max(0, MAX_TRACES - len(known))]
        if new:
            with self._database.writing(sessions.scope_of(session)) as db:
                sessions.ensure_row(db, session, self._clock())
                insert_new(db, "secrets", new)
