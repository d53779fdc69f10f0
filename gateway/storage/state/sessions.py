"""Creates a session's row, which its other rows refer to, and lists sessions."""

from collections import defaultdict

from gatewright.gateway.storage.state.database import Transaction
from gatewright.gateway.storage.state.risk import Risk
from gatewright.gateway.storage.state.view import EVERY_SESSION, SessionRecord


def scope_of(session: str) -> str:
    return f"session {session}"


def ensure_row(db: Transaction, session: str, now: float, *, touch: bool = False) -> None:
    """Creates the session's row if need be, and keeps it from being swept until the transaction ends.

    A server or a person may speak before the first call, and another process may expire the session.
    """
    # A clock that is behind must not age a session.
    later = "CASE WHEN excluded.seen > sessions.seen THEN excluded.seen ELSE sessions.seen END"
    db.execute(
        f"""INSERT INTO sessions (name, started, seen) VALUES (?, ?, ?)
        ON CONFLICT (name) DO UPDATE SET seen = {later if touch else "sessions.seen"}""",
        [session, int(now), int(now)],
    )


def clear(db: Transaction, session: str) -> None:
    """Clears a session's labels, its risk and its taint tracking."""
    db.execute("UPDATE sessions SET risk = 0, suspicious_until = 0, remembered = 0 WHERE name = ?", [session])
    for table in ("labels", "passages", "secrets"):
        db.execute(f"DELETE FROM {table} WHERE session = ?", [session])


def records(db: Transaction, name: str | None, now: float) -> list[SessionRecord]:
    """Lists sessions, in a few queries however many there are."""

    def only(column: str) -> str:
        return "TRUE" if name is None else f"{column} = ?"

    named = [] if name is None else [name]
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    query = f"SELECT session, label, source FROM labels WHERE {only('session')} ORDER BY label"
    for session, label, source in db.execute(query, named):
        labels[session][label] = source
    did: dict[str, list[str]] = defaultdict(list)
    query = f"SELECT session, tool FROM did WHERE {only('session')} ORDER BY tool"
    for session, tool in db.execute(query, named):
        did[session].append(tool)
    halts = {session for (session,) in db.execute("SELECT session FROM halts")}
    inheriting = "SELECT name FROM conversations JOIN halts ON session IN (process, heir_of)"
    halts.update(name for (name,) in db.execute(inheriting))
    query = f"""SELECT name, started, seen, risk, risk_at, suspicious_until FROM sessions
        WHERE {only("name")} ORDER BY seen DESC, name"""
    found = []
    for session, started, seen, *scored in db.execute(query, named):
        if now < (risk := Risk(*scored)).suspicious_until:
            labels[session]["suspicious"] = "its risk score"
        halted = session in halts or EVERY_SESSION in halts
        found.append(
            SessionRecord(session, started, seen, labels[session], did[session], risk.faded(now), halted)
        )
    return found
