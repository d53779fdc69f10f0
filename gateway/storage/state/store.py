"""Reads and writes the shared state, on either database. Callers mask secrets first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gatewright.detectors import Finding
from gatewright.gateway.storage.state import expiry, sessions
from gatewright.gateway.storage.state.approvals import ApprovalStore
from gatewright.gateway.storage.state.conversations import ConversationStore
from gatewright.gateway.storage.state.database import (
    SKIP_FIRST,
    Database,
    Transaction,
    batches,
    insert_new,
    placeholders,
)
from gatewright.gateway.storage.state.limits import LimitStore
from gatewright.gateway.storage.state.passages import PassageStore
from gatewright.gateway.storage.state.pins import PinStore
from gatewright.gateway.storage.state.risk import Risk
from gatewright.gateway.storage.state.sessions import scope_of
from gatewright.gateway.storage.state.sqlite import SqliteDatabase
from gatewright.gateway.storage.state.tokens import TokenStore
from gatewright.gateway.storage.state.traces import TraceStore
from gatewright.gateway.storage.state.view import EVERY_SESSION, TEAM_HALT, SessionRecord, StateError, View
from gatewright.policies import Mark

TOUCH_SECONDS = 3600
MAX_ROWS = {"sessions": 10_000, "flagged_tools": 20_000, "verdicts": 50_000}
MAX_TOOLS_USED = 4096
LIVE_SECONDS = 600  # a conversation that has been silent this much longer than the latest is not live

# One statement, so that it is one moment and one round trip.
_VIEW = """SELECT 'session', name, name, seen, suspicious_until FROM sessions WHERE name = ?
    UNION ALL SELECT 'label', label, '', 0, 0 FROM labels WHERE session = ?
    UNION ALL SELECT 'did', tool, '', 0, 0 FROM did WHERE session = ?
    UNION ALL SELECT 'halt', session, '', 0, 0 FROM halts WHERE session IN (?, ?, ?)
    UNION ALL SELECT 'halt', session, '', 0, 0 FROM halts
        JOIN conversations ON session IN (process, heir_of) WHERE name = ?
    UNION ALL SELECT 'live', name, '', active, 0 FROM conversations WHERE process = ? AND active > 0
    UNION ALL SELECT 'flagged', tool, marks, 0, 0 FROM flagged_tools WHERE server = ?
    UNION ALL SELECT 'held', tool, held_because, 0, 0 FROM pins
        WHERE server = ? AND held_digest IS NOT NULL"""

_decode_marks = msgspec.json.Decoder(tuple[Mark, ...]).decode
_decode_findings = msgspec.json.Decoder(tuple[Finding, ...]).decode


class Store:
    """The shared state: sessions, halts and scan results, and a part for each other kind of record.

    For one thread at a time. Every method raises `StateError`, and may be tried again.
    """

    def __init__(
        self, place: Path | Database, *, fsync: bool = False, clock: Callable[[], float] | None = None
    ) -> None:
        """Given a folder, it uses the `state.db` there, whatever the settings say."""
        database = SqliteDatabase(place / "state.db", fsync=fsync) if isinstance(place, Path) else place
        self._database = database
        self._clock = clock or database.now
        self.conversations = ConversationStore(database, self._clock)
        self.passages = PassageStore(database, self._clock)
        self.traces = TraceStore(database, self._clock)
        self.approvals = ApprovalStore(database, self._clock)
        self.limits = LimitStore(database, self._clock)
        self.pins = PinStore(database, self._clock)
        self.tokens = TokenStore(database)
        self._view = View(frozenset(), frozenset(), {})
        self._view_key: object = None
        self._stale_at = 0.0

    def view(self, session: str, server: str) -> View:
        """Returns what a decision needs to know, creating the session if it is new.

        While nothing changes, it returns the same object.
        """
        key = (session, server, self._database.version())
        if key == self._view_key and self._clock() < self._stale_at:
            return self._view
        self._view_key = None
        view = self._read(session, server)
        # A session in use must not expire, but a write for each call would cost more than the decision.
        if view is None:
            self._keep_alive(session)
            view = self._read(session, server)
        if view is None:
            raise StateError("too many sessions are beginning at once. Try again.")
        if view != self._view:  # callers cache by identity
            self._view = view
        self._view_key = key
        return self._view

    def note(self, session: str, labels: Collection[str], source: str, *, done: bool) -> None:
        """Adds labels that came from the tool `source`.

        If `done`, also records that the session used that tool.
        """
        with self._database.writing(scope_of(session)) as db:
            sessions.ensure_row(db, session, self._clock(), touch=True)
            insert_new(db, "labels", [(session, label, source) for label in labels])
            if done and insert_new(db, "did", [(session, source)]):
                [count] = db.execute("SELECT count(*) FROM did WHERE session = ?", [session]).fetchone()
                # Forgetting one instead would let an agent push out the tool that a rule asks about.
                if count > MAX_TOOLS_USED:
                    raise StateError(
                        f"the session has used {MAX_TOOLS_USED:,} different tools. Start a new one."
                    )

    def sessions(self, name: str | None = None) -> list[SessionRecord]:
        """Lists all sessions, the latest first, or the one of that name."""
        with self._database.reading() as db:
            return sessions.records(db, name, self._clock())

    def reset(self, session: str) -> None:
        """Clears a session's labels, its risk and its taint tracking, and those of its live conversations."""
        with self._database.reading() as db:
            query = "SELECT name FROM conversations WHERE process = ? AND active > 0"
            names = [session, *(name for (name,) in db.execute(query, [session]))]
        for name in names:
            with self._database.writing(scope_of(name)) as db:
                sessions.clear(db, name)

    def add_risk(self, session: str, points: float) -> None:
        query = "SELECT risk, risk_at, suspicious_until FROM sessions WHERE name = ?"
        with self._database.writing(scope_of(session)) as db:
            sessions.ensure_row(db, session, self._clock(), touch=True)
            risk = Risk(*db.execute(query, [session]).fetchone()).plus(points, self._clock())
            db.execute(
                "UPDATE sessions SET risk = ?, risk_at = ?, suspicious_until = ? WHERE name = ?",
                [*risk, session],
            )

    def halt(self, session: str) -> None:
        """Refuses a session's calls, or with `EVERY_SESSION`, everyone's. A halt does not expire."""
        with self._database.writing("halts") as db:
            insert_new(db, "halts", [(session,)])

    def resume(self, session: str) -> None:
        """Lifts a session's halt, or with `EVERY_SESSION`, every halt but the team's."""
        with self._database.writing("halts") as db:
            query = "DELETE FROM halts WHERE session = ? OR (? = ? AND session <> ?)"
            db.execute(query, [session, session, EVERY_SESSION, TEAM_HALT])

    def halts(self) -> list[str]:
        with self._database.reading() as db:
            return [session for (session,) in db.execute("SELECT session FROM halts ORDER BY session")]

    def flag_tools(self, server: str, tools: Mapping[str, tuple[Mark, ...]]) -> None:
        """Replace what is known of these tools. One with no marks is clean."""
        with self._database.writing(f"flagged {server}") as db:
            for batch in batches([*tools]):
                query = f"DELETE FROM flagged_tools WHERE server = ? AND tool IN ({placeholders(batch)})"
                db.execute(query, [server, *batch])
            now = int(self._clock())
            rows = [(server, tool, _json(marks), now) for tool, marks in tools.items() if marks]
            insert_new(db, "flagged_tools (server, tool, marks, seen)", rows)
            self._trim(db, "flagged_tools")

    def note_policy(self, server: str, reference: str) -> None:
        """Records which policy says what becomes of the server's flagged tools."""
        with self._database.writing(f"flagged {server}") as db:
            db.execute("UPDATE flagged_tools SET policy = ? WHERE server = ?", [reference, server])

    def flagged_tools(self) -> list[tuple[str, str, tuple[Mark, ...], str]]:
        """The server, name, findings and policy of each tool whose definition has findings."""
        query = "SELECT server, tool, marks, policy FROM flagged_tools ORDER BY server, tool"
        with self._database.reading() as db:
            rows = db.execute(query)
            return [(server, tool, _decode_marks(marks), policy) for server, tool, marks, policy in rows]

    def verdicts(self, model: str, definitions: Collection[str]) -> dict[str, tuple[Finding, ...]]:
        """What this model found in each definition that it has scanned. Both are given by digest."""
        query = "SELECT definition, findings FROM verdicts WHERE model = ? AND definition IN ({})"
        with self._database.reading() as db:
            return {
                definition: _decode_findings(found)
                for batch in batches([*definitions])
                for definition, found in db.execute(query.format(placeholders(batch)), [model, *batch])
            }

    def keep_verdicts(self, model: str, verdicts: Mapping[str, tuple[Finding, ...]]) -> None:
        with self._database.writing("verdicts") as db:
            now = int(self._clock())
            insert_new(db, "verdicts", [(model, d, _json(found), now) for d, found in verdicts.items()])
            self._trim(db, "verdicts")

    def check(self) -> None:
        """Raises unless the state can be read now."""
        with self._database.reading() as db:
            db.execute("SELECT 1 FROM halts LIMIT 1").fetchone()

    def refresh(self) -> None:
        """Call it a few times a second, to notice a connection that has gone stale."""
        self._database.refresh()

    def close(self) -> None:
        self._database.close()

    def _read(self, session: str, server: str) -> View | None:
        """Reads a session's view. None if its row is missing or is due to be touched."""
        view, seen, self._stale_at = self._read_one(session, server)
        if self._clock() >= seen + TOUCH_SECONDS:
            return None
        for name in view.conversations:
            other, _, stale_at = self._read_one(name, server)
            self._stale_at = min(self._stale_at, max(stale_at, self._clock() + 1))
            halted_as = other.halted_as if view.halted_as is None else view.halted_as
            view = replace(
                view, labels=view.labels | other.labels, did=view.did | other.did, halted_as=halted_as
            )
        return view

    def _read_one(self, session: str, server: str) -> tuple[View, int, float]:
        """Returns the view of one session alone, when that was last seen, and when the view expires."""
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        seen = suspicious_until = 0
        with self._database.reading() as db:
            halts = [session, EVERY_SESSION, TEAM_HALT]
            values = [session, session, session, *halts, session, session, server, server]
            for kind, name, detail, *times in db.execute(_VIEW, values):
                found[kind][name] = _decode_marks(detail) if kind == "flagged" else detail
                if kind == "session":
                    seen, suspicious_until = times
                elif kind == "live":
                    found[kind][name] = times[0] / 1e6
        stale_at = seen + TOUCH_SECONDS
        if self._clock() < suspicious_until:
            found["label"]["suspicious"] = ""
            stale_at = min(stale_at, suspicious_until)
        self.pins.cache_held(server, found["held"])

        active = found["live"]
        latest = max(active.values(), default=0)
        live = sorted(
            (name for name in active if active[name] > latest - LIVE_SECONDS), key=lambda n: -active[n]
        )
        labels = frozenset(found["label"])
        view = View(
            labels, frozenset(found["did"]), found["flagged"], min(found["halt"], default=None), tuple(live)
        )
        return view, seen, stale_at

    def _keep_alive(self, session: str) -> None:
        """Creates or touches a session's row, and deletes expired rows."""
        with self._database.writing(scope_of(session)) as db:
            sessions.ensure_row(db, session, self._clock(), touch=True)
            expired = expiry.cutoff(db, self._clock())
            for table in MAX_ROWS:
                db.execute(self._database.sweep(table, "seen < ?"), [expired])
            self._trim(db, "sessions")

    def _trim(self, db: Transaction, table: str) -> None:
        """Deletes a table's oldest rows past its limit."""
        # With `seen`, so that a row that someone has just touched is no longer one of them.
        surplus = (
            f"(seen, rowid) IN (SELECT seen, rowid FROM {table} ORDER BY seen DESC, rowid DESC {SKIP_FIRST})"
        )
        if db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] > MAX_ROWS[table]:
            db.execute(self._database.sweep(table, surplus), [MAX_ROWS[table]])


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
