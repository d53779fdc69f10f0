"""The check of the database that replicas share. It changes nothing there."""

from collections.abc import Iterator

import psycopg

from gatewright.gateway.install.doctor.note import Note, fault, halts, ok
from gatewright.gateway.storage.state.postgres.address import VARIABLE
from gatewright.gateway.storage.state.postgres.connection import connect, explain, place
from gatewright.gateway.storage.state.postgres.migration import NewerSchemaError, version
from gatewright.gateway.storage.state.postgres.schema import PART, STEPS

_FACTS = """SELECT
    coalesce(has_schema_privilege(to_regnamespace('gatewright'), 'CREATE'),
        has_database_privilege(current_database(), 'CREATE')),
    'off' IN (current_setting('fsync'), current_setting('synchronous_commit')),
    current_setting('transaction_read_only') = 'on'"""


def examine(url: str) -> Iterator[Note]:
    """Raises `UsageError` for a malformed URL."""
    try:
        with connect(url, patience=3) as connection:
            applied = version(connection, PART, STEPS)
            [(may_create, may_forget, is_read_only)] = connection.execute(_FACTS)
            halted = connection.execute("SELECT session FROM gatewright.halts").fetchall() if applied else []
    except NewerSchemaError:
        yield fault(f"a newer Gatewright wrote the database at {place(url)}", "Upgrade this one.")
        return
    except psycopg.Error as error:
        yield fault(explain(url, error), f"Start it, or correct {VARIABLE}. Until then, calls are refused.")
        return
    if is_read_only:
        yield fault(f"the database at {place(url)} is read-only, so calls are refused", "Use its primary.")
        return
    if applied < len(STEPS) and not may_create:
        yield fault(f"this role cannot make tables at {place(url)}", "Make it the owner of the database.")
        return
    tables = "is in order" if applied == len(STEPS) else "will get its tables on first use"
    caution = ". It does not wait for its disk, so a crash can lose labels" if may_forget else ""
    yield ok(f"PostgreSQL at {place(url)} {tables}{caution}")
    yield from halts([session for (session,) in halted])
