"""Stores the passages that each session remembers, and those that a person has dismissed as false alarms."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from gatewright.gateway.storage.state import sessions
from gatewright.gateway.storage.state.database import (
    SKIP_FIRST,
    Database,
    Transaction,
    batches,
    insert_new,
    placeholders,
)

# Characters of digests and quotes in one session. That is several times what a model's context could hold.
MAX_REMEMBERED = 8 << 20
MAX_DISMISSED = 20_000
MAX_AGENT_PROMPTS = 256  # the latest, of all sessions, that a prompt is compared with

Role = Literal[
    "prompt",  # the user typed it
    "user",  # the user's instruction files
    # whole values of fields, addresses in the project's text, and those of calls that nothing steered
    "field",
    "echo",  # the addresses of a later call
    "ran",  # what the session has installed or run
    "prose",  # addresses in a stranger's text that asks for nothing
    "request",  # a stranger's passage that asks for something
    "finding",  # a passage that the detectors flagged, or with no quote, a text that was not scanned
    "flagged",  # a passage of the project's own that the classifier flagged
    "private",  # the particulars of a private result
    "download",  # paths that the session filled from the network
    "carrier",  # a path or remote that holds a value from another passage
    "files",  # paths that the session made or wrote
    "agent",  # the agent wrote it, and it may come back as a prompt
]

_EVICTED_LAST: dict[Role, int] = {"finding": 1, "flagged": 1, "carrier": 1, "user": 2, "prompt": 3}
_COLUMNS = "id, role, source, quote, keys"

_NEVER_QUOTED = ("private", "field", "echo", "files")  # so that nobody can have dismissed one


class Remembered(NamedTuple):
    """A passage. Only `source` and `quote` can be read, and both are masked."""

    id: str  # of a row that is dismissed along with a passage: that passage's id, a colon and a suffix
    role: Role
    source: str
    quote: str
    keys: str  # a keyed digest of each of its terms, with spaces between

    @property
    def passage_id(self) -> str:
        return self.id.partition(":")[0]


class PassageStore:
    """Every method raises `StateError`."""

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def add(self, names: Sequence[str], passages: Sequence[Remembered]) -> None:
        """Adds to each of these sessions the passages that it lacks, except those that were dismissed."""
        quotable = {passage.passage_id for passage in passages if passage.role not in _NEVER_QUOTED}
        dismissed = self.dismissed(quotable) if quotable else set()
        for session in names:
            new = self._unknown(session, [each for each in passages if each.passage_id not in dismissed])
            if not new:
                continue
            with self._database.writing(sessions.scope_of(session)) as db:
                sessions.ensure_row(db, session, self._clock())
                insert_new(db, "passages", [(session, *passage) for passage in new])
                size = sum(len(passage.keys) + len(passage.quote) + 64 for passage in new)
                db.execute("UPDATE sessions SET remembered = remembered + ? WHERE name = ?", [size, session])
                [total] = db.execute("SELECT remembered FROM sessions WHERE name = ?", [session]).fetchone()
                if total > MAX_REMEMBERED:
                    _evict(db, session)

    def recall(self, names: Sequence[str], roles: Collection[Role] = ()) -> list[Remembered]:
        """The oldest first. With no `roles`, all."""
        where = f"session IN ({placeholders(names)})"
        if roles:
            where += f" AND role IN ({placeholders([*roles])})"
        with self._database.reading() as db:
            rows = db.execute(
                f"SELECT {_COLUMNS} FROM passages WHERE {where} ORDER BY rowid", [*names, *roles]
            )
            return list(map(Remembered._make, rows))

    def has(self, names: Sequence[str], roles: Sequence[Role]) -> bool:
        where = f"session IN ({placeholders(names)}) AND role IN ({placeholders(roles)})"
        with self._database.reading() as db:
            return bool(
                db.execute(f"SELECT 1 FROM passages WHERE {where} LIMIT 1", [*names, *roles]).fetchone()
            )

    def written_by_agents(self) -> list[Remembered]:
        query = f"SELECT {_COLUMNS} FROM passages WHERE role = 'agent' ORDER BY rowid DESC LIMIT ?"
        with self._database.reading() as db:
            return list(map(Remembered._make, db.execute(query, [MAX_AGENT_PROMPTS])))

    def find(self, id: str) -> list[tuple[str, Remembered]]:
        """Each session that remembers this passage of a stranger's, with the passage."""
        query = f"""SELECT session, {_COLUMNS} FROM passages
            WHERE substr(id, 1, 12) = ? AND role IN ('prose', 'request', 'finding', 'flagged')
            ORDER BY role IN ('finding', 'flagged')"""
        with self._database.reading() as db:
            # The last row of a session stands, which is its finding if it has one.
            holders = {session: Remembered._make(rest) for session, *rest in db.execute(query, [id])}
        return list(holders.items())

    def ids_from(self, source: str) -> set[str]:
        """The passages of every session that came from there."""
        with self._database.reading() as db:
            rows = db.execute("SELECT id FROM passages WHERE source = ?", [source])
            return {id.partition(":")[0] for (id,) in rows}

    def dismiss(self, id: str) -> None:
        """Forgets a passage for good, in every session, with the labels that only it gave."""
        with self._database.writing("dismissed") as db:
            insert_new(db, "dismissed", [(id, int(self._clock()))])
            oldest = f"id IN (SELECT id FROM dismissed ORDER BY seen DESC {SKIP_FIRST})"
            db.execute(self._database.sweep("dismissed", oldest), [MAX_DISMISSED])
        for session, passage in self.find(id):
            with self._database.writing(sessions.scope_of(session)) as db:
                db.execute("DELETE FROM passages WHERE session = ? AND substr(id, 1, 12) = ?", [session, id])
                if passage.role in ("finding", "flagged"):
                    _lift_label(db, session, is_unread=not passage.keys)

    def dismissed(self, ids: Collection[str]) -> set[str]:
        query = "SELECT id FROM dismissed WHERE id IN ({})"
        with self._database.reading() as db:
            return {
                id
                for batch in batches([*ids])
                for (id,) in db.execute(query.format(placeholders(batch)), batch)
            }

    def _unknown(self, session: str, passages: Sequence[Remembered]) -> list[Remembered]:
        """Agents read the same files again and again, and a read costs much less than a write."""
        query = "SELECT id, role FROM passages WHERE session = ? AND id IN ({})"
        with self._database.reading() as db:
            known = {
                (id, role)
                for batch in batches([passage.id for passage in passages])
                for id, role in db.execute(query.format(placeholders(batch)), [session, *batch])
            }
        return [passage for passage in passages if (passage.id, passage.role) not in known]


def _lift_label(db: Transaction, session: str, *, is_unread: bool) -> None:
    others = f"""SELECT 1 FROM passages WHERE session = ? AND role IN ('finding', 'flagged')
        AND length(keys) {"=" if is_unread else ">"} 0"""
    query = f"DELETE FROM labels WHERE session = ? AND label = ? AND NOT EXISTS ({others})"
    db.execute(query, [session, "unscanned" if is_unread else "injected", session])


def _evict(db: Transaction, session: str) -> None:
    """Forgets the oldest passages. Findings go after the rest, and what the user said goes last."""
    query = "SELECT rowid, role, length(keys) + length(quote) + 64 FROM passages WHERE session = ?"
    rows = sorted(db.execute(query, [session]), key=lambda row: (_EVICTED_LAST.get(row[1], 0), row[0]))
    total = sum(size for _, _, size in rows)
    evicted = []
    for rowid, _, size in rows:
        if total <= MAX_REMEMBERED * 3 // 4:
            break
        evicted.append(rowid)
        total -= size
    for batch in batches(evicted):
        db.execute(
            f"DELETE FROM passages WHERE session = ? AND rowid IN ({placeholders(batch)})", [session, *batch]
        )
    db.execute("UPDATE sessions SET remembered = ? WHERE name = ?", [total, session])
