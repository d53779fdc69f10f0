"""What statements are taken to do. None of them is run."""

import logging

import pytest

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell
from gatewright.policies.actions.sql import DIALECTS, reduce_sql
from gatewright.policies.call import UndecidableError


def reduced(text, dialect="postgres"):
    effects = Effects(("/srv",), (), declared=False)
    reduce_sql(text, dialect, effects, reduce_shell)
    return effects


def cases(table):
    return [(dialect, text) for dialect, texts in table.items() for text in texts]


DESTRUCTIVE = {
    "postgres": [
        "DROP TABLE t /* c */", "select 1; drop table t", "DROP/**/SCHEMA s CASCADE", "DROP OWNED BY u",
        "DROP DATABASE d", "TRUNCATE t", "ALTER TABLE t DROP COLUMN a", "ALTER TABLE t DROP a",
        "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d WHERE a = 1",
        "UPDATE t SET a = (SELECT b FROM u WHERE c = 1)", "DELETE FROM t -- WHERE id = 1",
        "EXPLAIN ANALYZE DELETE FROM t", 'EXPLAIN (FORMAT JSON, "analyze") UPDATE t SET a = 1',
        "DELETE FROM t WHERE 1=1", "DELETE FROM t WHERE id = 1 OR true", "DELETE FROM t WHERE id = id",
        "DELETE FROM t WHERE NOT (false AND a)", "DELETE FROM t WHERE a LIKE '%'",
        "DELETE FROM t WHERE a IS NULL OR a IS NOT NULL", "DELETE FROM t WHERE 'a' < 'b'",
        "DO $$ BEGIN DELETE FROM t; END $$", "DO 'BEGIN EXECUTE ''DR'' || ''OP TABLE t''; END'",
        "DO $x$ BEGIN IF a THEN TRUNCATE t; END IF; END $x$", r"DO E'BEGIN \x44ROP TABLE t; END'",
        "DO $$ BEGIN EXECUTE format('DROP TABLE %I', n); END $$", "PREPARE p AS DELETE FROM t",
        "CREATE FUNCTION f() RETURNS void AS $$ DELETE FROM t $$ LANGUAGE sql",
        "SELECT dblink_exec('dbname=d', 'DROP TABLE t')", "COPY (DELETE FROM t RETURNING *) TO STDOUT",
        r"SELECT '\'; DROP TABLE t; --'", r"SELECT 'a\''; DROP TABLE t; --'", "SELECT 1 --\r; DROP TABLE t",
        "/* /* */ ' */ DROP TABLE t --'", "SELECT a$$; DROP TABLE t; --$$", "DROP TABLE t; SELECT '",
        "DELETE FROM t\0 WHERE id = 1", "DROP\u00a0TABLE t", "nonsense ) DELETE FROM t",
        "MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE",
    ],
    "mysql": [
        "/*! DROP TABLE t */", "/*!50000 DELETE FROM t */ /*!99999 WHERE id = 1 */", "/*M! TRUNCATE t */",
        "SELECT 1--1; DROP TABLE t", "DELETE FROM t # WHERE id = 1", "DELETE t FROM t",
        "SET @s = 'DROP TABLE t'; PREPARE p FROM @s; EXECUTE p", "CREATE OR REPLACE TABLE t (a int)",
        "ALTER TABLE t DROP PRIMARY KEY", "DELETE FROM t WHERE 1", "DELETE FROM t WHERE id = 1 || 1 = 1",
    ],
    "sqlite": ["/* /* */ DROP TABLE t", "SELECT $a('); DROP TABLE t; --'", "UPDATE OR IGNORE t SET a = 1"],
    "tsql": ["SELECT 1 DROP TABLE t", "DELETE t SELECT * FROM u WHERE a = 1", "EXEC('TRUNCATE TABLE t')"],
    None: ["SELECT 1 # '\n; DROP TABLE t; -- '", "SELECT $$'$$; DROP TABLE t; --'", "/*! DROP TABLE t */"],
}  # fmt: skip

ORDINARY = {
    "postgres": [
        "SELECT * FROM t WHERE note = 'drop table t' -- truncate t", "SELECT $$; DROP TABLE t$$",
        "UPDATE t SET a = 1 WHERE id = $1", "DELETE FROM t WHERE 1=1 AND id = 2", "DELETE FROM t WHERE 1=0",
        "EXPLAIN DELETE FROM t", "EXPLAIN (ANALYZE, BUFFERS) SELECT * FROM t", "SHOW search_path",
        "BEGIN; INSERT INTO t VALUES (1, now()); COMMIT;", "SELECT * FROM t FOR UPDATE",
        "INSERT INTO t (a) VALUES (1) ON CONFLICT (a) DO UPDATE SET b = excluded.b",
        "CREATE TABLE t (id serial PRIMARY KEY, u int REFERENCES u (id) ON DELETE CASCADE)",
        "ALTER TABLE t ADD COLUMN a text", "ALTER TABLE t ALTER COLUMN a DROP NOT NULL",
        "CREATE INDEX i ON t (a)", "CREATE OR REPLACE VIEW v AS SELECT 1",
        r"SELECT 'C:\', a->>'b', c::int FROM t",
        "MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN UPDATE SET b = 1", "SELECT a[1:2] FROM t",
    ],
    "mysql": [
        "SHOW CREATE TABLE t", "DESCRIBE t", r"INSERT INTO `t` VALUES ('it\'s; drop table t')",
        "SELECT TRUNCATE(a, 2) FROM t", "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2",
    ],
    "sqlite": ["PRAGMA table_info(t)", "EXPLAIN QUERY PLAN SELECT 1", "REPLACE INTO t VALUES (:a, ?)"],
    None: ["SELECT count(*) FROM t WHERE a = 'drop table t' LIMIT 3", "SHOW TABLES", "EXPLAIN DELETE FROM t"],
}  # fmt: skip


@pytest.mark.parametrize(("dialect", "text"), cases(DESTRUCTIVE))
def test_a_destructive_act_is_found_wherever_it_hides(dialect, text):
    assert reduced(text, dialect).losses


@pytest.mark.parametrize(("dialect", "text"), cases(ORDINARY))
def test_ordinary_statements_are_understood_and_pass(dialect, text):
    effects = reduced(text, dialect)
    assert not effects.losses
    assert "opaque" not in effects.kinds()


@pytest.mark.parametrize(
    "text",
    [
        "SELECT wipe('drop table t')",
        "SELECT mine.lower(a) FROM t",
        "CALL p()",
        "GRANT DELETE, TRUNCATE, UPDATE ON t TO u",
        "DO $$ BEGIN RAISE NOTICE 'drop table t'; DELETE FROM t WHERE id = 1; END $$",
        "CREATE TRIGGER g AFTER UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()",
        "SELECT pg_read_file(name) FROM t",
    ],
)
def test_what_is_not_understood_is_opaque_and_has_no_canonical_form(text):
    effects = reduced(text)
    assert ("opaque" in effects.kinds(), effects.losses, effects.spellings) == (True, [], {})


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        ("postgres", 'INSERT INTO S."T" SELECT * FROM u', "write s.t, read u"),
        ("postgres", "WITH t AS (SELECT * FROM t), c AS (SELECT 1) SELECT * FROM t, c", "read t"),
        ("postgres", "DELETE FROM t USING u WHERE t.a = u.a RETURNING *", "delete t, read t, read u"),
        ("postgres", "SELECT * FROM (TABLE t) u", "read t"),
        ("postgres", "DROP TABLE a, b", "delete a, delete b"),
        ("postgres", "SELECT * INTO n FROM t", "write n, read t"),
        ("postgres", "COPY s.t (a) FROM '/data/in' CSV", "write s.t, read /data/in"),
        ("postgres", "COPY (SELECT * FROM t) TO 'out'", "read t, write /srv/out"),
        ("postgres", "SELECT pg_read_file('/data/' || 'x')", "read, read /data/x"),
        ("mysql", "DELETE a FROM t a JOIN u ON a.x = u.x WHERE u.y = 1", "delete t, read a, read u"),
        ("mysql", "SELECT load_file('/data/x')", "read, read /data/x"),
        ("mysql", "LOAD DATA INFILE '/data/x' INTO TABLE t", "write t, read /data/x, opaque"),
        ("mysql", "SELECT * FROM t INTO OUTFILE '/data/x'", "read t, write /data/x"),
        ("sqlite", "ATTACH 'x.db' AS x", "admin, read /srv/x.db, write /srv/x.db, opaque"),
        ("sqlite", "VACUUM INTO '/data/x'", "admin, read, write /data/x, opaque"),
        ("duckdb", "SELECT * FROM '/data/x.csv'", "read /data/x.csv"),
    ],
)
def test_effects_name_their_tables_and_files(dialect, text, expected):
    found = {f"{e.kind} {e.table or e.path or ''}".strip() for e in reduced(text, dialect).found}
    assert found == set(expected.split(", "))


def test_a_program_is_judged_as_shell():
    assert ("gzip", "-9") in {effect.command for effect in reduced("COPY t TO PROGRAM 'gzip -9'").found}


@pytest.mark.parametrize("dialect", [*DIALECTS, None])
def test_spellings_of_one_act_share_a_form_that_no_other_act_has(dialect):
    acts = [
        ["DELETE FROM t WHERE a = -1", "delete /* c */ from t\nwhere a=-1;"],
        ["DELETE FROM t WHERE a = 1"],
        ["SELECT a FROM t WHERE b <= 'x y'", "select a from t where b<='x y' -- c"],
        ["SELECT a FROM t WHERE b <= 'x  y'"],
        ["SELECT a FROM t WHERE b <= 'X y'"],
        ["DROP TABLE t", "drop  table t ;"],
    ]
    forms = [{reduced(text, dialect).spellings[text] for text in act} for act in acts]
    assert [len(form) for form in forms] == [1] * len(acts)
    assert len(set().union(*forms)) == len(acts)


def test_the_case_of_a_name_is_kept_where_it_matters():
    assert reduced("drop table T", "mysql").spellings == {"drop table T": "DROP TABLE T"}
    assert reduced("drop table t", "mysql").spellings == {"drop table t": "DROP TABLE t"}


def test_no_statement_reaches_a_log(caplog):
    with caplog.at_level(logging.DEBUG):
        assert "opaque" in reduced("CREATE PUBLICATION hunter2 FOR ALL TABLES").kinds()
    assert not caplog.records


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" " * 1_000_001, "longer"), ("SELECT " + "(" * 99, "nested"), ("," * 300_000, "tokens")],
    ids=["length", "depth", "tokens"],
)
def test_sql_past_a_bound_is_refused(text, cause):
    with pytest.raises(UndecidableError, match=cause):
        reduced(text)


@pytest.mark.parametrize("opening", ["ARRAY[", "DATE(", "STRUCT(", "CAST(", "(SELECT ", "INTERVAL ("])
def test_nesting_that_makes_the_parser_backtrack_ends(opening):
    assert reduced(f"SELECT {opening * 30} 1 x y; DROP TABLE t").losses
