"""Where a session first met each destination, and which secrets it has seen: all as keyed digests."""

import time
from collections.abc import Collection, Mapping
from sqlite3 import Connection
from typing import Literal, NamedTuple

from gateway.state.database import Database

MOST_ORIGINS = 32_768
MOST_TRACES = 4096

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
    """Nothing is evicted, or a flood could push out what matters. A full table says so instead."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def origins(self, session: str, digests: Collection[int]) -> tuple[dict[int, Origin], int]:
        """Those that are known, and how many more there is room for."""
        query = "SELECT digest, origin FROM origins WHERE session = ? AND digest = ?"
        with self._database.transaction() as db:
            known = dict(row for digest in digests for row in db.execute(query, [session, digest]))
            used = db.execute("SELECT origin_count FROM sessions WHERE name = ?", [session]).fetchone()
        return known, MOST_ORIGINS - (used[0] if used else 0)

    def add_origins(self, session: str, origins: Mapping[int, Origin], *, overflowed: bool) -> None:
        """The first origin stands. If some were never collected, the session counts as full."""
        with self._database.transaction(writes=True) as db:
            _begin(db, session)
            [used] = db.execute("SELECT origin_count FROM sessions WHERE name = ?", [session]).fetchone()
            rows = [(session, *pair) for pair in origins.items()][: max(0, MOST_ORIGINS - used)]
            added = db.executemany(
                "INSERT INTO origins VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows
            ).rowcount
            count = MOST_ORIGINS if overflowed or len(rows) < len(origins) else used + max(0, added)
            db.execute("UPDATE sessions SET origin_count = ? WHERE name = ?", [count, session])

    def traces(self, session: str) -> list[Trace]:
        with self._database.transaction() as db:
            rows = db.execute("SELECT anchor, length, digest FROM secrets WHERE session = ?", [session])
            return [Trace(*row) for row in rows]

    def add_traces(self, session: str, traces: Collection[Trace]) -> None:
        known = set(self.traces(session))
        if new := [(session, *trace) for trace in traces if trace not in known][
            : max(0, MOST_TRACES - len(known))
        ]:
            with self._database.transaction(writes=True) as db:
                _begin(db, session)
                db.executemany("INSERT INTO secrets VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", new)


def _begin(db: Connection, session: str) -> None:
    """A server or a person may speak before the first call, and another process may expire the session."""
    now = int(time.time())
    db.execute(
        "INSERT INTO sessions (name, started, seen) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [session, now, now],
    )
