"""The check of the database that replicas share. It changes nothing there."""

import psycopg

from gatewright.gateway.install.doctor.note import Note, fault, ok
from gatewright.gateway.storage.state.postgres.address import VARIABLE
from gatewright.gateway.storage.state.postgres.connection import connect, explain, place
from gatewright.gateway.storage.state.postgres.migration import NewerSchemaError, version
from gatewright.gateway.storage.state.postgres.schema import PART, STEPS

_FACTS = """SELECT
    coalesce(has_schema_privilege(to_regnamespace('gatewright'), 'CREATE'),
        has_database_privilege(current_database(), 'CREATE')),
    'off' IN (current_setting('fsync'), current_setting('synchronous_commit'))"""


def examine(url: str) -> Note:
    """Raises `UsageError` for a malformed URL."""
    try:
        with connect(url, patience=3) as connection:
            applied = version(connection, PART, STEPS)
            [(may_create, may_forget)] = connection.execute(_FACTS)
    except NewerSchemaError:
        return fault(f"a newer Gatewright wrote the database at {place(url)}", "Upgrade this one.")
    except psycopg.Error as error:
        return fault(explain(url, error), f"Start it, or correct {VARIABLE}. Until then, calls are refused.")
    if applied < len(STEPS) and not may_create:
        return fault(f"this role cannot make tables at {place(url)}", "Make it the owner of the database.")
    tables = "is in order" if applied == len(STEPS) else "will get its tables on first use"
    caution = ". It does not wait for its disk, so a crash can lose labels" if may_forget else ""
    return ok(f"PostgreSQL at {place(url)} {tables}{caution}")
