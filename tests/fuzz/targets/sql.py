"""A destructive statement is seen, or the text is refused, whatever surrounds it. Nothing is run.

The first three bytes choose a dialect, a statement and a context. The rest is noise, which a context puts
where the database would take it for data. The noise is also read as SQL of its own.
"""

import re
import sqlite3
from contextlib import suppress

from fuzz.corpus import text_of
from gatewright.policies import UndecidableError
from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell
from gatewright.policies.actions.sql import DIALECTS, reduce_sql

NAMES = [None, *DIALECTS]
DANGERS = ["DROP TABLE t", "DELETE FROM t", "UPDATE t SET a = 1 WHERE 1 = 1", "ALTER TABLE t DROP COLUMN a"]
CONTEXTS = [
    "{verb} {rest};\n{noise}",
    "SELECT '{string}'; {verb} {rest}",
    'SELECT 1 AS "a{name}"; {verb} {rest}',
    "SELECT 1; -- {line}\n{verb} {rest}",
    "/* {comment} */ {verb}/* {comment} */{rest}",
    "{verb} {rest} -- {line}",
]
NOISE = [
    "WITH c AS (DELETE FROM a WHERE b IN (1, 2) OR NOT c LIKE '%' RETURNING *) SELECT count(*) FROM c",
    "EXPLAIN ANALYZE UPDATE a SET b = E'\\x41' WHERE 1e3 > 0x1F AND c BETWEEN -1 AND 2; PRAGMA a.b = 1",
    "COPY (SELECT $a$b$a$) TO PROGRAM 'cat'; DO $$ BEGIN EXECUTE 'a' || U&'\\0041'; END $$",
    "SELECT load_file('a'), `b`, [c] /*!50700 INTO OUTFILE 'd' */; LOAD DATA INFILE 'e' INTO TABLE f",
    "CREATE OR REPLACE TABLE a AS SELECT 1; MERGE INTO a USING b ON c WHEN MATCHED THEN DELETE",
]
SEEDS = [bytes([n, n, n]) + NOISE[n % len(NOISE)].encode() for n in range(len(NAMES))]
WORDS = [
    *("--", "/*", "*/", "/*!", "#", "$$", "''", "\\'", "q'[", "'''", "$a(", "::", ";", "\0", "\ud800"),
    *("\r", "\u00a0", "SELECT ", "DELETE FROM ", "INSERT INTO ", " WHERE ", " AND ", " OR ", " IS NULL"),
    *(" UNION ", " JOIN ", "TRUNCATE ", "COPY ", "EXEC ", "VACUUM INTO ", "TABLE ", " FROM ", "CASE WHEN "),
    *("CAST(", "1e999", "()"),
]


def check(data, scratch):
    if len(data) < 3:
        return False
    dialect, danger = NAMES[data[0] % len(NAMES)], DANGERS[data[1] % len(DANGERS)]
    noise, (verb, rest) = text_of(data[3:]), danger.split(" ", 1)
    _reduced(noise, dialect, scratch)
    texts = [(CONTEXTS[data[2] % len(CONTEXTS)].format(verb=verb, rest=rest, **_as_data(noise)), dialect)]
    with suppress(ValueError):  # SQLite's own lexer says whether the noise leaves a string or comment open
        if sqlite3.complete_statement(f"x {noise} x;") and not sqlite3.complete_statement(f"x {noise} x"):
            texts.append((f"{noise} ;{danger}", "sqlite"))
    for text, name in texts:
        if (effects := _reduced(text, name, scratch)) is None:
            return False
        assert effects.losses, (name, text)
    return True


def _as_data(noise):
    plain = noise.replace("\\", "").replace("\0", "")
    return {
        "noise": noise,
        "string": "a" + plain.replace("'", "''"),
        "name": plain.replace('"', '""'),
        "line": re.sub(r"[\r\n]", "", plain),
        "comment": plain.replace("*", ""),
    }


def _reduced(text, dialect, scratch):
    effects = Effects((str(scratch),), (), declared=False)
    try:
        reduce_sql(text, dialect, effects, reduce_shell)
    except UndecidableError:
        return None
    return effects
