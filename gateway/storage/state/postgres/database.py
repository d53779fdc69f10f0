"""The database that replicas share."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

import msgspec
import psycopg

from gatewright.gateway.storage.state.database import Rows, Transaction
from gatewright.gateway.storage.state.postgres import dialect
from gatewright.gateway.storage.state.postgres.connection import (
    LOCK_SECONDS,
    Connection,
    NoAnswerError,
    beginning,
    connect,
    explain,
    lock_for,
    parameters,
)
from gatewright.gateway.storage.state.postgres.connector import Connector
from gatewright.gateway.storage.state.postgres.migration import migrate, version
from gatewright.gateway.storage.state.postgres.schema import PART, STEPS
from gatewright.gateway.storage.state.view import StateError

T = TypeVar("T")

READ_SECONDS = 2.0
WRITE_SECONDS = LOCK_SECONDS + 1.0

_CLOCK = "SELECT extract(epoch FROM clock_timestamp())::float8"
# A connection is of no use while someone, such as VACUUM FULL, has a lock on what every decision reads.
_PROBE = "; ".join(
    f"SELECT FROM gatewright.{table} LIMIT 0"
    for table in ("sessions", "labels", "did", "halts", "flagged_tools", "pins")
)
_FAULTS = (psycopg.Error, OSError, UnicodeError, msgspec.DecodeError)


class PostgresDatabase:
    """A `Database`. Raises `UsageError` for a malformed URL, but connects only when it is first used."""

    def __init__(self, url: str, *, migrates: bool = True) -> None:
        parameters(url)
        self._migrates = migrates
        self._url = url
        self._connector = Connector(self._open)
        self._connection: Connection | None = None
        self._writer: Connection | None = None  # inside a transaction
        self._epoch = time.time() - time.monotonic()
        self.last_version = 0

    def has_tables(self) -> bool:
        """Whether the state's tables exist. It creates none."""
        try:
            with closing(connect(self._url)) as connection:
                return version(connection, PART, STEPS) > 0
        except _FAULTS as error:
            raise self._fault(error) from None

    def version(self) -> int:
        """Always a new value: to ask whether anyone has written would cost as much as to read again."""
        self.last_version += 1
        return self.last_version

    def now(self) -> float:
        """The server's time, as of the last connection or write, and what has passed since."""
        return self._epoch + time.monotonic()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        try:
            self._connected()  # for the clock
            yield self
        except _FAULTS as error:
            raise self._fault(error) from None

    @contextmanager
    def writing(self, *scopes: str) -> Iterator[Transaction]:
        """Begins a write transaction.

        A commit whose answer is lost is a fault, and is not tried again: it may have been made.
        """
        self.last_version += 1
        statements = beginning(*map(lock_for, scopes))
        try:
            self._retrying(WRITE_SECONDS, lambda connection: self._set_clock(connection, statements))
            connection = self._writer = self._connected()
            yield self
            connection.execute("COMMIT", prepare=False)
        except _FAULTS as error:
            raise self._fault(error) from None
        except BaseException:
            self._roll_back()
            raise
        finally:
            self._writer = None

    def execute(self, query: str, values: Sequence[Any] = (), /) -> Rows:
        def run(connection: Connection) -> Rows:
            return connection.execute(dialect.translated(query), values, binary=True)

        return run(self._writer) if self._writer else self._retrying(READ_SECONDS, run)

    def sweep(self, table: str, where: str) -> str:
        free = f"SELECT ctid FROM {table} WHERE {where} FOR UPDATE SKIP LOCKED"
        return f"DELETE FROM {table} WHERE ctid = ANY (ARRAY({free}))"

    def refresh(self) -> None:
        if self._connection is None:
            self._connector.keep_trying()

    def close(self) -> None:
        self._connector.close()
        self._disconnect()

    def _retrying(self, patience: float, step: Callable[[Connection], T]) -> T:
        """Runs a step, and retries it on a new connection.

        For a step that changes nothing. A restart is noticed only when the old connection is next used.
        """
        connection = self._connected()
        connection.patience = patience
        try:
            return step(connection)
        except psycopg.Error as error:
            if isinstance(error, NoAnswerError) or not connection.broken:
                raise
        self._disconnect()
        connection = self._connected()
        connection.patience = patience
        return step(connection)

    def _connected(self) -> Connection:
        if self._connection is None:
            self._connection = self._connector.take()
        return self._connection

    def _open(self) -> Connection:
        connection = connect(self._url)
        try:
            if self._migrates:
                migrate(connection, PART, STEPS)
            self._set_clock(connection, _PROBE)
        except BaseException:
            connection.close()
            raise
        dialect.adapt(connection)
        return connection

    def _set_clock(self, connection: Connection, after: str) -> None:
        cursor = connection.execute(f"{after}; {_CLOCK}", prepare=False)
        while cursor.nextset():
            pass
        [(server_time,)] = cursor
        self._epoch = server_time - time.monotonic()

    def _roll_back(self) -> None:
        with suppress(psycopg.Error):
            if self._writer:
                self._writer.execute("ROLLBACK", prepare=False)
                return
        self._disconnect()

    def _disconnect(self) -> None:
        connection = self._connection
        self._connection = None
        if connection is not None:
            connection.close()

    def _fault(self, error: Exception) -> StateError:
        self.last_version += 1
        if isinstance(error, NoAnswerError) and self._connection is not None:
            self._connector.hang = error
        self._disconnect()
        if isinstance(error, psycopg.errors.ProgramLimitExceeded):
            return StateError("the name of the session or the server is too long. Keep it under 2,000 bytes.")
        return StateError(explain(self._url, error))
