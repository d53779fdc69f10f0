"""The schema of the fleet's log, and connections for reading and writing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from gatewright.audit import LogError, unusable_log
from gatewright.gateway.storage.state.postgres.connection import Connection, connect, explain
from gatewright.gateway.storage.state.postgres.migration import migrate, version

_PART = "log"
_STEPS = [
    [
        # `secret` is null if the key comes from a file.
        """CREATE TABLE gatewright.log_key (
            one BOOLEAN PRIMARY KEY DEFAULT true CHECK (one), id TEXT NOT NULL, secret BYTEA)""",
        "CREATE TABLE gatewright.log_chains (id TEXT PRIMARY KEY, replica TEXT NOT NULL)",
        # No foreign key, which would cost a lookup for each row.
        """CREATE TABLE gatewright.log_receipts (
            chain TEXT COLLATE "C", seq BIGINT, line BYTEA NOT NULL, PRIMARY KEY (chain, seq))""",
        """CREATE TABLE gatewright.log_files (
            chain TEXT, name TEXT, content BYTEA NOT NULL, PRIMARY KEY (chain, name))""",
        """CREATE TABLE gatewright.log_forks (
            chain TEXT, replica TEXT, seq BIGINT NOT NULL, PRIMARY KEY (chain, replica))""",
        """CREATE TABLE gatewright.log_heartbeats (
            run TEXT PRIMARY KEY, seen TIMESTAMPTZ NOT NULL, backend INT NOT NULL)""",
    ]
]


def open_for_writing(url: str) -> Connection:
    """Connects, and creates or upgrades the log's tables. Raises `psycopg.Error`."""
    connection = connect(url)
    migrate(connection, _PART, _STEPS)
    return connection


def has_tables(connection: Connection) -> bool:
    """Whether the log's tables exist. A reader makes none, so that a role which may only select will do."""
    return version(connection, _PART, _STEPS) > 0


@contextmanager
def explained(url: str, home: Path) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise LogError(explain(url, error)) from None
    except OSError as error:
        raise unusable_log(error, home) from error
