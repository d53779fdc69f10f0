"""SQLite's authorizer says what generated statements really do, in a database in memory."""

import sqlite3
from contextlib import closing, suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell
from gatewright.policies.actions.sql import reduce_sql

ACTS = {
    sqlite3.SQLITE_READ: "read",
    sqlite3.SQLITE_INSERT: "write",
    sqlite3.SQLITE_UPDATE: "write",
    sqlite3.SQLITE_DELETE: "delete",
    sqlite3.SQLITE_DROP_TABLE: "delete",
}
TEMPLATES = [
    "SELECT * FROM {t}", "SELECT {v} , a FROM {t} WHERE {c}", "DELETE FROM {t}", "DELETE FROM {t} WHERE {c}",
    "UPDATE {t} SET a = {v}", "UPDATE OR REPLACE {t} SET a = {v} WHERE {c}", "DROP TABLE {t}", "SELECT {v}",
    "INSERT INTO {t} VALUES ( {v} )", "REPLACE INTO {t} SELECT a FROM u", "EXPLAIN SELECT * FROM {t}",
    "WITH w AS ( SELECT a FROM {t} ) DELETE FROM u WHERE a IN w", "WITH t AS ( SELECT 1 ) DELETE FROM {t}",
    "CREATE TABLE n AS SELECT * FROM {t}", "SELECT * FROM ( WITH u AS ( SELECT 1 ) SELECT * FROM u ) , {t}",
]  # fmt: skip
TABLES = ["t", "u", "T", '"t"', "[u]", "`t`", "'u'", "main.t"]
VALUES = ["9", "'--'", r"'\'", "'/*'", "';'", "''''", "x'00'", "(SELECT max(a) FROM u)", "1--1\n"]
CONDITIONS = ["a = 1", "1", "a = a", "a = 1 OR 2 > 1", "a = 1 AND a IN u", "NOT 0"]
GAPS = [" ", " ", "\n", "/**/", "/* /* ' */", "--'\r;\n", "\f", "/*!*/"]


@st.composite
def statements(draw):
    t, v, c = (draw(st.sampled_from(choices)) for choices in (TABLES, VALUES, CONDITIONS))
    case = draw(st.sampled_from([str, str.lower]))
    words = case(draw(st.sampled_from(TEMPLATES))).split()
    return "".join(word.format(t=t, v=v, c=c) + draw(st.sampled_from(GAPS)) for word in words)


def run(script):
    """What SQLite did to `t` and `u`, and whether it dropped one."""
    done, dropped = set(), []

    def note(action, table, *_):
        if action in ACTS and str(table).lower() in ("t", "u"):
            done.add((ACTS[action], table.lower()))
            dropped.append(action == sqlite3.SQLITE_DROP_TABLE)
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE t (a); CREATE TABLE u (a); INSERT INTO t VALUES (1), (2)")
        database.set_authorizer(note)
        with suppress(sqlite3.Error):
            database.executescript(script)
    return done, any(dropped)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(statements(), min_size=1, max_size=3).map(";".join), st.sampled_from(["sqlite", None]))
def test_whatever_sqlite_did_was_recognised_or_opaque(script, dialect):
    done, dropped = run(script)
    effects = Effects(("/srv",), (), declared=False)
    reduce_sql(script, dialect, effects, reduce_shell)
    found = {(effect.kind, effect.table.removeprefix("main.")) for effect in effects.found if effect.table}
    found |= {("read", table) for _, table in found}  # a change reads the rows that it picks
    assert done <= found or "opaque" in effects.kinds()
    assert effects.losses or not dropped
