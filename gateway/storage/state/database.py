"""What the stores need of a database. Their SQL suits both SQLite and PostgreSQL, with ? for values."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

ROWS_PER_STATEMENT = 200  # rows in one statement
SKIP_FIRST = f"LIMIT {1 << 62} OFFSET ?"  # the engines spell "no limit" differently


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchone(self) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...


class Transaction(Protocol):
    def execute(self, query: str, values: Sequence[Any] = ..., /) -> Rows: ...


class Database(Protocol):
    """A SQL database that holds the state.

    For one thread at a time. Opened on first use and again after any fault, which raises `StateError`.
    """

    @property
    def last_version(self) -> object:
        """The last answer of `version()`, which every decision begins with. Caches are keyed on it."""

    def version(self) -> object:
        """Returns a value that has changed, unless it is certain that nobody has written since."""

    def now(self) -> float:
        """Seconds since 1970, by a clock that everyone shares. Ask inside a transaction."""

    def reading(self) -> AbstractContextManager[Transaction]:
        """Begins a read.

        Each statement sees all that was committed before, but two may see different moments.
        """

    def writing(self, *scopes: str) -> AbstractContextManager[Transaction]:
        """Begins an atomic write. Meanwhile, nobody else who names one of these scopes writes."""

    def sweep(self, table: str, where: str) -> str:
        """A DELETE that passes over rows that others are writing, and so cannot deadlock if it comes last."""

    def refresh(self) -> None:
        """Called a few times a second, to notice a connection that has gone stale. Never waits."""

    def close(self) -> None: ...


def insert_new(db: Transaction, table: str, rows: Sequence[Sequence[object]]) -> int:
    """Inserts the rows that are not there yet, and returns how many were added."""
    added = 0
    for batch in batches(rows):
        listed = ", ".join([f"({placeholders(batch[0])})"] * len(batch))
        values = [value for row in batch for value in row]
        added += db.execute(f"INSERT INTO {table} VALUES {listed} ON CONFLICT DO NOTHING", values).rowcount
    return added


def batches(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + ROWS_PER_STATEMENT] for start in range(0, len(items), ROWS_PER_STATEMENT)]


def placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
