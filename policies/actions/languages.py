"""Recognises SQL and shell commands by their content, in a tool whose name says that it may run them."""

import functools
import re
from typing import Literal

from gatewright.policies.actions.arguments import name_words
from gatewright.policies.actions.verbs import VERBS

Language = Literal["sql", "shell"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words of a tool's name.
_DATABASES = _words(
    """sql db database postgres postgresql pg psql mysql mariadb sqlite mssql duckdb clickhouse bigquery
    snowflake redshift athena d1 migration migrate ddl dml transaction statement statements
    query queries table tables rows records data"""
)
_RUNNING = _words("run exec execute eval spawn bash shell sh terminal command cmd ssh cli")
_ONLY_TEXT = _words(
    """search find grep lookup doc docs documentation web knowledge ask think save format lint validate
    translate convert generate optimize"""
)
# Programs that servers wrap, taking only the words that follow the program's name.
_WRAPPED = _words("kubectl oc helm docker podman git gh aws gcloud az terraform pulumi heroku")
# Words of an argument's name.
_REMARKS = _words(
    "name description title comment message summary note subject reason explanation thought prompt"
)

_START = r"(?:\A|;|\n|\*/)[ \t\r\f(]{0,200}"  # wherever a statement may begin
_PART = r"""(?:\w[\w$-]{0,127}|"[^"\n]{1,128}"|`[^`\n]{1,128}`|\[[^]\n]{1,128}\])"""
_NAME = rf"{_PART}(?:\.{_PART}){{0,3}}"
_END = r"\s{0,200}(?:;|\Z|--|/\*)"
_OBJECTS = (
    r"(?:TABLE|DATABASE|SCHEMA|KEYSPACE|(?:MATERIALIZED\s+)?VIEW|INDEX|SEQUENCE|FUNCTION|PROCEDURE|TRIGGER"
    r"|TYPE|POLICY|EXTENSION|ROLE|USER)"
)
_DROP_OPTION = r"\s+(?:CASCADE|WITH\s*\(|ON\s+CLUSTER\s|(?:RESTRICT|PURGE|SYNC)" + _END + ")"
_INNER_COMMENT = re.compile(r"(?<=\w) ?/\*[^*]{0,200}\*/")
_KEYWORDS = "SELECT|INSERT|UPDATE|DELETE|MERGE|REPLACE|DROP|TRUNCATE|ALTER|CREATE|GRANT|REVOKE|WITH|COPY|DO"
# These stay text until they are needed, since compiling them would slow every start.
_OPENS_WITH_KEYWORD = rf"(?i){_START}(?:{_KEYWORDS}|EXPLAIN|CALL|EXEC|EXECUTE)(?:\s|/\*)"
_OPENS_IN_CAPITALS = (
    rf"{_START}(?:(?:DROP|ALTER|CREATE)\s+{_OBJECTS}|(?:DELETE\s+FROM|INSERT\s+INTO|TRUNCATE)\s)"
)
_ONLY_LOOKS = r"(?i)\s*(?:SELECT|EXPLAIN)\s"
# Enough of a statement that no sentence reads so.
_STATEMENT = rf"""(?ix){_START}(?:
    DROP\s+{_OBJECTS}\s+(?:IF\s+EXISTS\s+)?{_NAME}(?:\s*,\s*{_NAME}){{0,64}}(?:{_DROP_OPTION}|{_END})
  | TRUNCATE\s+(?:TABLE\s+)?{_NAME}(?:\s*,\s*{_NAME}){{0,64}}(?:\s+CASCADE|\s+RESTART|{_END})
  | DELETE\s+FROM\s+{_NAME}(?:(?:\s+AS)?(?:\s+\w+)?\s+(?:WHERE|RETURNING)\s|{_END})
  | UPDATE\s+{_NAME}(?:\s+AS)?(?:\s+\w+)?\s+SET\s+{_NAME}\s*=
  | INSERT\s+INTO\s+{_NAME}\s*(?:\(|VALUES|SELECT)
  | ALTER\s+TABLE\s+(?:IF\s+EXISTS\s+)?(?:ONLY\s+)?{_NAME}\s+(?:ADD|DROP|ALTER|RENAME|ENABLE|DISABLE)\s
  | CREATE\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?{_NAME}\s*\(
  | GRANT\s+(?:ALL|SELECT|INSERT|UPDATE|DELETE|USAGE)\b[^;]{{0,200}}\sTO\s
  | SELECT\s+[\w.()*]+(?:\s*,\s*[\w.()*]+){{0,64}}\s+FROM\s+{_NAME}(?:\s+(?:WHERE|LIMIT|ORDER)\s|{_END})
  | WITH\s+{_NAME}\s+AS\s*\(
)"""

_SHEBANG = re.compile(r"#!\S*(?:/| )(?:ba|z|da)?sh\b")
# The first word, after any comments and variables. In most other languages `=` or `(` would follow it.
_PROGRAM = re.compile(r"\s*+(?:#.*\n\s*+)*+(?:\w+=\S*+ +)*+(?:[\w./]*/)?([a-z][\w.-]*+)(?: +[^=(\s]|[;|&\n])")
_SHELL_SYNTAX = re.compile(r"\s(?:--?[A-Za-z]|[/~$]|\.{1,2}/|&&|[|>])")
_SENTENCE = re.compile(r" (?:the|that|this|sure|please) ")
_SHELL_WORDS = _words("cd set export source eval")


def languages_of(tool: str, argument: str, text: str, *, is_content: bool) -> list[Language]:
    """What the tool may run `text` as. `is_content` if the argument's name says that it is text."""
    name = _name(tool)
    found: list[Language] = []
    if _only_handles_text(name) or not _REMARKS.isdisjoint(name_words(argument)[-1:]):
        return found
    if _only_runs(name):
        is_content = False
    if _is_sql(name, _INNER_COMMENT.sub(" ", text.removeprefix("\ufeff")), is_content=is_content):
        found.append("sql")
    if not is_content and _is_command(name, text):
        found.append("shell")
    return found


def wrapped_program(tool: str) -> str | None:
    """The program of a tool such as `kubectl` or `run_helm`. `docker_exec` runs other programs."""
    name = _name(tool)
    programs = name & _WRAPPED
    if len(programs) == 1 and name - programs <= {"run", "call", "execute", "generic", "command", "cli"}:
        return min(programs)
    return None


def is_program(word: str) -> bool:
    """Whether the shell's reader, or the tables of losses, know a program of this name."""
    # Imported here, so that a gateway that never meets a command does not pay for the tables.
    from gatewright.policies.actions.loss.commands import known_programs
    from gatewright.policies.actions.shell.table import program_names

    return word in _SHELL_WORDS or word in program_names() or word in known_programs()


@functools.lru_cache(maxsize=1024)
def _name(tool: str) -> frozenset[str]:
    return frozenset([*name_words(tool), *re.split(r"[\W_]", tool[:128].lower())]) - {""}


def _only_handles_text(name: frozenset[str]) -> bool:
    also_runs = "and" in name and not name.isdisjoint(_RUNNING)
    return not name.isdisjoint(_ONLY_TEXT) and not also_runs


def _only_runs(name: frozenset[str]) -> bool:
    """Whether the tool has nothing else to do with a text, like `write_query` and unlike `create_query`."""
    if not name.isdisjoint(("query", "migration")):
        return name.isdisjoint(("create", "add", "update", "edit", "send"))
    return name <= _RUNNING | _DATABASES


def _says_nothing(name: frozenset[str]) -> bool:
    return VERBS.keys().isdisjoint(name) and name.isdisjoint(("get", "list", "read", "fetch", "write"))


def _is_sql(name: frozenset[str], text: str, *, is_content: bool) -> bool:
    runs = not name.isdisjoint(_RUNNING)
    queries = not name.isdisjoint(_DATABASES)
    if "sql" in name or (runs and queries):
        return bool(re.search(_OPENS_WITH_KEYWORD, text))
    if is_content or not (runs or queries or _says_nothing(name)):
        return False
    if queries and re.match(_ONLY_LOOKS, text):
        return True
    if not re.search(_OPENS_WITH_KEYWORD, text):
        return False
    return bool(re.search(_OPENS_IN_CAPITALS, text) or re.search(_STATEMENT, text))


def _is_command(name: frozenset[str], text: str) -> bool:
    runs = not name.isdisjoint(_RUNNING)
    if not runs and not _says_nothing(name):
        return False
    if _SHEBANG.match(text):
        return True
    program = _PROGRAM.match(text)
    if program is None:
        return False
    if not _SHELL_SYNTAX.search(text) and (not runs or _SENTENCE.search(text)):
        return False
    return is_program(program[1])
