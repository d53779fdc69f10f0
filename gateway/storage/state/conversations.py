"""Links each conversation to its client's process, whose wrapped servers cannot tell conversations apart."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gatewright.gateway.storage.state import sessions
from gatewright.gateway.storage.state.database import Database, Transaction

TOUCH_SECONDS = 60

# What a conversation takes over from another, by table.
_INHERITED = {
    "labels": "label, source",
    "did": "tool",
    "secrets": "anchor, length, digest",
    "passages": "id, role, source, quote, keys",
}


class Conversation(NamedTuple):
    name: str  # of its session
    process: str  # the session that the client's wrapped servers have
    place: str  # a digest of the client and its folder
    is_sole: bool  # its process holds one conversation at a time, and has turned to this one
    is_continuation: bool  # it was resumed, forked or compacted, so its model has read what another one did


class ConversationStore:
    """Every method raises `StateError`."""

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def hear_from(self, conversation: Conversation) -> None:
        """Makes it the latest live conversation of its process."""
        name, process, place, is_sole, _ = conversation
        query = "SELECT name, active FROM conversations WHERE process = ? AND active > 0 ORDER BY active DESC"
        with self._database.reading() as db:
            live = list(db.execute(query, [process]))
            now = self._clock()
        is_current = bool(live) and live[0][0] == name and 0 <= now - live[0][1] / 1e6 < TOUCH_SECONDS
        if is_current and not (is_sole and len(live) > 1):
            return

        with self._database.writing(sessions.scope_of(name), sessions.scope_of(process)) as db:
            sessions.ensure_row(db, name, now, touch=True)
            if not db.execute("SELECT 1 FROM conversations WHERE name = ?", [name]).fetchone():
                _begin(db, conversation)
            if not live:  # its servers may have spoken before its first event
                _copy(db, process, name)
                sessions.clear(db, process)
            if is_sole:
                db.execute("UPDATE conversations SET active = 0 WHERE process = ?", [process])
            micros = int(now * 1e6)
            # One that is dated ahead would stay the latest, and leave the others for dead.
            query = "UPDATE conversations SET active = ? WHERE process = ? AND active > ?"
            db.execute(query, [micros - 1, process, micros])
            query = "UPDATE conversations SET process = ?, place = ?, active = ? WHERE name = ?"
            db.execute(query, [process, place, micros, name])

    def inherit(self, heir: str, origins: Sequence[str]) -> None:
        """Gives a session all that these others have read and done."""
        with self._database.writing(sessions.scope_of(heir)) as db:
            sessions.ensure_row(db, heir, self._clock())
            for origin in origins:
                _copy(db, origin, heir)

    def latest_beside(self, name: str) -> list[str]:
        """The latest other conversation of the same client and folder, if there is one."""
        query = """SELECT name FROM conversations WHERE name != ?
            AND place = (SELECT place FROM conversations WHERE name = ?)
            ORDER BY active DESC, rowid DESC LIMIT 1"""
        with self._database.reading() as db:
            return [other for (other,) in db.execute(query, [name, name])]


def _begin(db: Transaction, conversation: Conversation) -> None:
    """A conversation that begins where a halted one was shares its halt, until that is lifted."""
    name, process, place, is_sole, is_continuation = conversation
    halted = """SELECT session FROM halts JOIN conversations ON session IN (name, process, heir_of)
        WHERE place = ? OR process = ?"""
    [heir_of] = db.execute(halted, [place, process if is_sole else ""]).fetchone() or [name]
    if is_continuation:
        # Clients do not say which conversation it continues, so take the likeliest.
        latest = """SELECT name FROM conversations WHERE process = ? OR place = ?
            ORDER BY process = ? DESC, active DESC, rowid DESC LIMIT 1"""
        for (parent,) in list(db.execute(latest, [process, place, process])):
            _copy(db, parent, name)
    db.execute("INSERT INTO conversations VALUES (?, ?, ?, 0, ?)", [name, process, place, heir_of])


def _copy(db: Transaction, origin: str, heir: str) -> None:
    for table, columns in _INHERITED.items():
        order = "ORDER BY rowid" if table == "passages" else ""
        rows = f"SELECT ?, {columns} FROM {table} WHERE session = ? {order}"
        db.execute(f"INSERT INTO {table} (session, {columns}) {rows} ON CONFLICT DO NOTHING", [heir, origin])
    size = "coalesce((SELECT remembered FROM sessions WHERE name = ?), 0)"
    db.execute(f"UPDATE sessions SET remembered = remembered + {size} WHERE name = ?", [origin, heir])
