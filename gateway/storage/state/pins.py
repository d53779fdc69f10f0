"""Stores each tool's pinned definition, by which a rug pull is noticed. Callers mask secrets first."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.storage.state.database import Database, Transaction, insert_new, placeholders

# For each server. No tool's pin is ever dropped to make room: it would be pinned afresh, changed.
MAX_PINS = 16_384
MAX_STORED_LENGTH = 32 << 20
MAX_NAMESAKES = 8

FILES = "file:"  # stands for the server in the pin of an instruction file

_COLUMNS = "server, tool, likeness, digest, definition, since, held_digest, held_definition, held_because"


class Definition(Struct, frozen=True):
    digest: str
    text: str | None  # JSON; None if it was too large to keep


class Change(Struct, frozen=True):
    definition: Definition
    because: str  # why it is held


class Pin(Struct, frozen=True):
    server: str
    tool: str
    likeness: str  # the same for names that could be taken for one another
    definition: Definition
    since: int  # seconds since 1970
    held: Change | None = None

    @property
    def name(self) -> str:
        return f"{self.server}/{self.tool}"


class Pinboard:
    """One server's pins, inside one transaction."""

    def __init__(self, db: Transaction, server: str, now: int) -> None:
        self._db = db
        self._server = server
        self.now = now
        query = "SELECT tool, size FROM pins WHERE server = ?"
        self._sizes: dict[str, int] = dict(db.execute(query, [server]))
        self._size = sum(self._sizes.values())

    @property
    def is_full(self) -> bool:
        return len(self._sizes) >= MAX_PINS

    @property
    def is_half_full(self) -> bool:
        return len(self._sizes) >= MAX_PINS // 2 or self._size >= MAX_STORED_LENGTH // 2

    def unheld(self) -> list[str]:
        query = "SELECT tool FROM pins WHERE server = ? AND held_digest IS NULL"
        return [tool for (tool,) in self._db.execute(query, [self._server])]

    def drop(self, tool: str) -> None:
        self._size -= self._sizes.pop(tool)
        for table in ("pins", "admitted"):
            self._db.execute(f"DELETE FROM {table} WHERE server = ? AND tool = ?", [self._server, tool])

    def get(self, tool: str) -> Pin | None:
        return _find(self._db, self._server, tool) if tool in self._sizes else None

    def put(self, pin: Pin) -> None:
        """Stores a pin.

        Past the server's share of text, only digests are kept. They are all that comparing needs.
        """
        text = pin.definition.text
        held_digest = held_text = held_because = None
        if pin.held:
            held_digest = pin.held.definition.digest
            held_text = pin.held.definition.text
            held_because = pin.held.because
        self._size -= self._sizes.get(pin.tool, 0)
        if self._size + _length(text, held_text) > MAX_STORED_LENGTH:
            held_text = None
        if self._size + _length(text) > MAX_STORED_LENGTH:
            text = None
        size = _length(text, held_text)
        self._sizes[pin.tool] = size
        self._size += size
        row = [pin.server, pin.tool, pin.likeness, pin.definition.digest, text, pin.since]
        row += [held_digest, held_text, held_because, size]
        self._db.execute("DELETE FROM pins WHERE server = ? AND tool = ?", [pin.server, pin.tool])
        self._db.execute(f"INSERT INTO pins ({_COLUMNS}, size) VALUES ({placeholders(row)})", row)

    def repin(self, pin: Pin, definition: Definition) -> None:
        self.put(replace(pin, definition=definition, since=self.now, held=None))

    def admit(self, definitions: Iterable[tuple[str, str]]) -> None:
        """Replaces the tools and digests that `vet` admitted."""
        self._db.execute("DELETE FROM admitted WHERE server = ?", [self._server])
        insert_new(self._db, "admitted", [(self._server, tool, digest) for tool, digest in definitions])

    def namesakes(self, pin: Pin) -> list[str]:
        """Other servers' tools that could be taken for this one."""
        query = "SELECT server, tool FROM pins WHERE likeness = ? AND server <> ? ORDER BY 1, 2 LIMIT ?"
        return ["/".join(row) for row in self._db.execute(query, [pin.likeness, pin.server, MAX_NAMESAKES])]


class PinStore:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock
        self._held: Mapping[str, str] = {}
        self._held_key: object = None
        self._admitted: frozenset[tuple[str, str]] = frozenset()
        self._admitted_key: object = None

    def held(self, server: str) -> Mapping[str, str]:
        """Each held tool, and why. It costs no query while nobody writes."""
        wanted = (server, self._database.last_version)
        if wanted != self._held_key:
            query = "SELECT tool, held_because FROM pins WHERE server = ? AND held_digest IS NOT NULL"
            with self._database.reading() as db:
                self._held = dict(db.execute(query, [server]))
                self._held_key = wanted
        return self._held

    def cache_held(self, server: str, held: Mapping[str, str]) -> None:
        """Remembers held tools that were read along with the session, which saves `held` a query."""
        self._held = held
        self._held_key = (server, self._database.last_version)

    def admitted(self, server: str) -> frozenset[tuple[str, str]]:
        """Each tool and digest that `vet` admitted. It costs no query while nobody writes."""
        wanted = (server, self._database.last_version)
        if wanted != self._admitted_key:
            query = "SELECT tool, digest FROM admitted WHERE server = ?"
            with self._database.reading() as db:
                self._admitted = frozenset(db.execute(query, [server]))
                self._admitted_key = wanted
        return self._admitted

    def find(self, server: str, tool: str) -> Pin | None:
        with self._database.reading() as db:
            return _find(db, server, tool)

    def digests(self, server: str) -> dict[str, tuple[str, str | None]]:
        """For each tool, the digests of its pin and of the change that is held."""
        query = "SELECT tool, digest, held_digest FROM pins WHERE server = ?"
        with self._database.reading() as db:
            return {tool: (digest, held) for tool, digest, held in db.execute(query, [server])}

    def has_pins(self, server: str) -> bool:
        with self._database.reading() as db:
            return db.execute("SELECT 1 FROM pins WHERE server = ? LIMIT 1", [server]).fetchone() is not None

    def every(self) -> list[Pin]:
        with self._database.reading() as db:
            return [_pin(*row) for row in db.execute(f"SELECT {_COLUMNS} FROM pins ORDER BY server, tool")]

    def tools(self) -> list[Pin]:
        return [pin for pin in self.every() if pin.server != FILES]

    def names(self) -> list[tuple[str, str]]:
        query = "SELECT server, tool FROM pins WHERE server <> ?"
        with self._database.reading() as db:
            return [(server, tool) for server, tool in db.execute(query, [FILES])]

    def changes(self) -> list[tuple[Pin, Change]]:
        """The held tools of every server."""
        query = f"SELECT {_COLUMNS} FROM pins WHERE held_digest IS NOT NULL ORDER BY server, tool"
        with self._database.reading() as db:
            return [(pin, pin.held) for row in db.execute(query) if (pin := _pin(*row)).held]

    def held_digests(self) -> list[str]:
        query = "SELECT held_digest FROM pins WHERE held_digest IS NOT NULL ORDER BY server, tool"
        with self._database.reading() as db:
            return [digest for (digest,) in db.execute(query)]

    @contextmanager
    def board(self, server: str) -> Iterator[Pinboard]:
        """Opens one server's pins for writing.

        No other process changes its pins meanwhile, and an exception undoes everything.
        """
        with self._database.writing(f"pins {server}") as db:
            yield Pinboard(db, server, int(self._clock()))


def _find(db: Transaction, server: str, tool: str) -> Pin | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM pins WHERE server = ? AND tool = ?", [server, tool]).fetchone()
    return _pin(*row) if row else None


def _pin(server: str, tool: str, likeness: str, digest: str, text: str | None, since: int, *held: Any) -> Pin:
    held_digest, held_text, because = held
    change = Change(Definition(held_digest, held_text), because) if held_digest else None
    return Pin(server, tool, likeness, Definition(digest, text), since, change)


def _length(*texts: str | None) -> int:
    return sum(len(text) for text in texts if text)
