"""Makes and upgrades tables, all in the schema `gatewright`, however many replicas start together."""

from collections.abc import Sequence

import psycopg

from gatewright.errors import GatewrightError
from gatewright.gateway.storage.state.postgres.connection import Connection, beginning, lock_for

STEP_SECONDS = 60

_EXISTS = "SELECT FROM pg_tables WHERE schemaname = 'gatewright' AND tablename = 'versions'"


class NewerSchemaError(GatewrightError, psycopg.DatabaseError):
    pass


def migrate(connection: Connection, part: str, steps: Sequence[Sequence[str]]) -> None:
    """Apply the steps that `part` lacks, all or none. Raises `psycopg.Error`, and then closes the connection.

    A step that has shipped never changes. It names its tables in full: `gatewright.chains`.
    """
    patience = connection.patience
    try:
        if version(connection, part, steps) < len(steps):
            connection.patience = STEP_SECONDS
            _apply(connection, part, steps)
    except BaseException:
        connection.close()
        raise
    finally:
        connection.patience = patience


def version(connection: Connection, part: str, steps: Sequence[Sequence[str]]) -> int:
    """How many of the steps have been applied. Changes nothing."""
    if not connection.execute(_EXISTS).rowcount:
        return 0
    row = connection.execute("SELECT version FROM gatewright.versions WHERE part = %s", [part]).fetchone()
    applied = int(row[0]) if row else 0
    if applied > len(steps):
        raise NewerSchemaError("a newer Gatewright wrote it. Upgrade this one.")
    return applied


def _apply(connection: Connection, part: str, steps: Sequence[Sequence[str]]) -> None:
    connection.execute(beginning())
    connection.execute(f"SET LOCAL lock_timeout = '{STEP_SECONDS}s'")
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [lock_for("schema")])
    # IF NOT EXISTS would ask for the right to create it, even where an administrator has done so.
    if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'gatewright'").rowcount:
        connection.execute("CREATE SCHEMA gatewright")
    if not connection.execute(_EXISTS).rowcount:
        connection.execute("CREATE TABLE gatewright.versions (part TEXT PRIMARY KEY, version INT NOT NULL)")
    for step in steps[version(connection, part, steps) :]:  # another replica may have got here first
        for statement in step:
            connection.execute(statement)
    connection.execute(
        """INSERT INTO gatewright.versions VALUES (%s, %s)
        ON CONFLICT (part) DO UPDATE SET version = excluded.version""",
        [part, len(steps)],
    )
    connection.execute("COMMIT")
