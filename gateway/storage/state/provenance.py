"""Stores taint tracking's data as keyed digests: where each destination was first seen, and secrets."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple

from gatewright.gateway.storage.state import sessions
from gatewright.gateway.storage.state.database import Database, batches, insert_new, placeholders

MAX_ORIGINS = 32_768
MAX_TRACES = 4096

Origin = Literal[
    "person",  # a call made before the session had read anything from outside
    "call",  # a later call
    "field",  # the whole value of a structured field
    "file",  # prose in a local file
    "prose",
]


class Trace(NamedTuple):
    """Enough to recognise a piece of a secret, and not enough to read it."""

    anchor: int
    length: int
    digest: int


class ProvenanceStore:
    """Stores each session's destinations and traces of secrets.

    Nothing is evicted, or a flood could push out what matters. A full table says so instead.
    """

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def origins(self, session: str, digests: Collection[int]) -> tuple[dict[int, Origin], int]:
        """Returns the origins that are known of these digests, and how many more there is room for."""
        query = """SELECT origin_count, digest, origin FROM sessions
            LEFT JOIN origins ON session = name AND digest IN ({}) WHERE name = ?"""
        with self._database.reading() as db:
            rows = [
                row
                for batch in batches([*digests]) or [[]]
                for row in db.execute(query.format(placeholders(batch) or "NULL"), [*batch, session])
            ]
        known = {digest: origin for _, digest, origin in rows if origin}
        return known, MAX_ORIGINS - max((used for used, _, _ in rows), default=0)

    def add_origins(self, session: str, origins: Mapping[int, Origin], *, overflowed: bool) -> None:
        """Records where destinations were seen.

        The first origin stands. If some were never collected, the session counts as full.
        """
        with self._database.writing(sessions.scope_of(session)) as db:
            sessions.ensure_row(db, session, self._clock())
            [used] = db.execute("SELECT origin_count FROM sessions WHERE name = ?", [session]).fetchone()
            rows = [(session, *pair) for pair in origins.items()][: max(0, MAX_ORIGINS - used)]
            added = insert_new(db, "origins", rows)
            count = MAX_ORIGINS if overflowed or len(rows) < len(origins) else used + added
            db.execute("UPDATE sessions SET origin_count = ? WHERE name = ?", [count, session])

    def traces(self, session: str) -> list[Trace]:
        with self._database.reading() as db:
            rows = db.execute("SELECT anchor, length, digest FROM secrets WHERE session = ?", [session])
            return [Trace(*row) for row in rows]

    def add_traces(self, session: str, traces: Collection[Trace]) -> None:
        known = set(self.traces(session))
        new = [(session, *trace) for trace in traces if trace not in known]
        new = new[: max(0, MAX_TRACES - len(known))]
        if new:
            with self._database.writing(sessions.scope_of(session)) as db:
                sessions.ensure_row(db, session, self._clock())
                insert_new(db, "secrets", new)
