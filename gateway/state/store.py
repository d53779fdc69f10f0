"""The store on one machine: `state.db` in the gateway's folder."""

import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from sqlite3 import Connection

import msgspec

from detectors.finding import Finding
from gateway.state.approvals import ApprovalStore
from gateway.state.database import Database
from gateway.state.limits import LimitStore
from gateway.state.pins import PinStore
from gateway.state.provenance import ProvenanceStore
from gateway.state.risk import Risk
from gateway.state.tokens import TokenStore
from gateway.state.view import EVERY_SESSION, SessionRecord, StateError, View
from policies import Mark

KEEP_SECONDS = 30 * 24 * 3600
TOUCH_SECONDS = 3600
MOST_ROWS = {"sessions": 10_000, "flagged_tools": 20_000, "verdicts": 50_000}
MOST_DONE = 4096

_decode_marks = msgspec.json.Decoder(tuple[Mark, ...]).decode
_decode_findings = msgspec.json.Decoder(tuple[Finding, ...]).decode


class Store:
    def __init__(self, home: Path, *, fsync: bool = False, clock: Callable[[], float] = time.time) -> None:
        self._database, self._clock = Database(home / "state.db", fsync=fsync), clock
        self.provenance = ProvenanceStore(self._database)
        self.approvals = ApprovalStore(self._database, clock)
        self.limits = LimitStore(self._database, clock)
        self.pins = PinStore(self._database, clock)
        self.tokens = TokenStore(self._database)
        self._view = View(frozenset(), frozenset(), {})
        self._view_of: object = None
        self._stale_at = 0.0

    def view(self, session: str, server: str) -> View:
        wanted = (session, server, self._database.version())
        if wanted != self._view_of or self._clock() >= self._stale_at:
            self._keep_alive(session)
            with self._database.transaction() as db:
                labels = _column(db, "SELECT label FROM labels WHERE session = ?", session)
                did = _column(db, "SELECT tool FROM did WHERE session = ?", session)
                rows = db.execute("SELECT tool, marks FROM flagged_tools WHERE server = ?", [server])
                flagged = {tool: _decode_marks(marks) for tool, marks in rows}
                if self._clock() < (until := _risk(db, session).suspicious_until):
                    labels.append("suspicious")
                    self._stale_at = min(self._stale_at, until)
                view = View(frozenset(labels), frozenset(did), flagged, _is_halted(db, session))
            self._view, self._view_of = self._view if view == self._view else view, wanted
        return self._view

    def note(self, session: str, labels: Collection[str], source: str, *, done: bool) -> None:
        with self._database.transaction(writes=True) as db:
            self._touch(db, session)
            rows = [(session, label, source) for label in labels]
            db.executemany("INSERT INTO labels VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)
            if done:
                db.execute("INSERT INTO did VALUES (?, ?) ON CONFLICT DO NOTHING", [session, source])
                # Forgetting one instead would let an agent push out the tool that a rule asks about.
                if (
                    db.execute("SELECT count(*) FROM did WHERE session = ?", [session]).fetchone()[0]
                    > MOST_DONE
                ):
                    raise StateError(f"the session has used {MOST_DONE:,} different tools. Start a new one.")

    def sessions(self, name: str | None = None) -> list[SessionRecord]:
        query = """SELECT name, started, seen FROM sessions WHERE name = coalesce(?, name) AND seen > ?
            ORDER BY seen DESC, name"""
        now = self._clock()
        with self._database.transaction() as db:
            return [_session(db, now, *row) for row in db.execute(query, [name, now - KEEP_SECONDS])]

    def reset(self, session: str) -> None:
        with self._database.transaction(writes=True) as db:
            for table in ("labels", "origins", "secrets"):
                db.execute(f"DELETE FROM {table} WHERE session = ?", [session])
            db.execute(
                "UPDATE sessions SET risk = 0, suspicious_until = 0, origin_count = 0 WHERE name = ?",
                [session],
            )

    def add_risk(self, session: str, points: float) -> None:
        with self._database.transaction(writes=True) as db:
            self._touch(db, session)
            risk = _risk(db, session).plus(points, self._clock())
            db.execute(
                "UPDATE sessions SET risk = ?, risk_at = ?, suspicious_until = ? WHERE name = ?",
                [*risk, session],
            )

    def halt(self, session: str) -> None:
        with self._database.transaction(writes=True) as db:
            db.execute("INSERT INTO halts VALUES (?) ON CONFLICT DO NOTHING", [session])

    def resume(self, session: str) -> None:
        with self._database.transaction(writes=True) as db:
            db.execute("DELETE FROM halts WHERE ? IN (session, ?)", [session, EVERY_SESSION])

    def halts(self) -> list[str]:
        with self._database.transaction() as db:
            return _column(db, "SELECT session FROM halts ORDER BY session")

    def flag_tools(self, server: str, tools: Mapping[str, tuple[Mark, ...]]) -> None:
        rows = [(server, tool, _json(marks), int(self._clock())) for tool, marks in tools.items() if marks]
        with self._database.transaction(writes=True) as db:
            db.executemany(
                "DELETE FROM flagged_tools WHERE server = ? AND tool = ?", [(server, t) for t in tools]
            )
            db.executemany("INSERT INTO flagged_tools VALUES (?, ?, ?, ?)", rows)
            self._trim(db, "flagged_tools")

    def verdicts(self, model: str, definitions: Collection[str]) -> dict[str, tuple[Finding, ...]]:
        query = "SELECT findings FROM verdicts WHERE model = ? AND definition = ?"
        with self._database.transaction() as db:
            return {d: _decode_findings(found) for d in definitions for found in _column(db, query, model, d)}

    def keep_verdicts(self, model: str, verdicts: Mapping[str, tuple[Finding, ...]]) -> None:
        rows = [
            (model, definition, _json(found), int(self._clock())) for definition, found in verdicts.items()
        ]
        with self._database.transaction(writes=True) as db:
            db.executemany("INSERT INTO verdicts VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)
            self._trim(db, "verdicts")

    def refresh(self) -> None:
        self._database.refresh()

    def close(self) -> None:
        self._database.close()

    def _keep_alive(self, session: str) -> None:
        """A session in use must not expire, but a write for each call would cost more than the decision."""
        with self._database.transaction() as db:
            row = db.execute("SELECT seen FROM sessions WHERE name = ?", [session]).fetchone()
        self._stale_at = row[0] + TOUCH_SECONDS if row else 0
        if self._clock() >= self._stale_at:
            with self._database.transaction(writes=True) as db:
                self._expire(db, "sessions")
                self._touch(db, session)
                for table in MOST_ROWS:
                    self._trim(db, table)
            self._stale_at = self._clock() + TOUCH_SECONDS

    def _touch(self, db: Connection, session: str) -> None:
        db.execute(
            """INSERT INTO sessions (name, started, seen) VALUES (:name, :now, :now)
            ON CONFLICT (name) DO UPDATE SET seen = :now""",
            {"name": session, "now": int(self._clock())},
        )

    def _expire(self, db: Connection, table: str) -> None:
        db.execute(f"DELETE FROM {table} WHERE seen <= ?", [self._clock() - KEEP_SECONDS])

    def _trim(self, db: Connection, table: str) -> None:
        self._expire(db, table)
        surplus = f"SELECT rowid FROM {table} ORDER BY seen DESC, rowid DESC LIMIT -1 OFFSET ?"
        db.execute(f"DELETE FROM {table} WHERE rowid IN ({surplus})", [MOST_ROWS[table]])


def _session(db: Connection, now: float, name: str, started: int, seen: int) -> SessionRecord:
    labels = dict(db.execute("SELECT label, source FROM labels WHERE session = ? ORDER BY label", [name]))
    if now < (risk := _risk(db, name)).suspicious_until:
        labels["suspicious"] = "its risk score"
    did = _column(db, "SELECT tool FROM did WHERE session = ? ORDER BY tool", name)
    return SessionRecord(name, started, seen, labels, did, risk.faded(now), _is_halted(db, name))


def _risk(db: Connection, session: str) -> Risk:
    row = db.execute(
        "SELECT risk, risk_at, suspicious_until FROM sessions WHERE name = ?", [session]
    ).fetchone()
    return Risk(*row or (0, 0, 0))


def _is_halted(db: Connection, session: str) -> bool:
    return bool(_column(db, "SELECT session FROM halts WHERE session IN (?, ?)", session, EVERY_SESSION))


def _column(db: Connection, query: str, *values: str) -> list[str]:
    return [value for (value,) in db.execute(query, values)]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
