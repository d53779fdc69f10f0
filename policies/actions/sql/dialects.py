"""The lexical rules of each SQL dialect: where a string, a name and a comment end."""

from collections.abc import Mapping
from typing import NamedTuple


class Dialect(NamedTuple):
    grammar: str  # sqlglot's name for it
    strings: str = "'"  # what may open a string
    names: str = '"'  # what may open a quoted name
    line_comment: str = r"--[^\r\n]*"
    nested_comments: bool = False
    # The quotes in which a backslash escapes: by default, then under each setting that changes it.
    escaping: tuple[str, ...] = ("",)
    dollar_quotes: bool = False
    ignores_case: bool = False  # of unquoted names


_POSTGRES = Dialect(
    "postgres", nested_comments=True, escaping=("", "'"), dollar_quotes=True, ignores_case=True
)
_MYSQL = Dialect("mysql", "'\"", "`", r"(?:#|--(?![^\x00-\x20\x7f]))[^\n]*", escaping=("'\"", "'", ""))
_TSQL = Dialect("tsql", names='"[', nested_comments=True)

DIALECTS: Mapping[str, Dialect] = {
    "postgres": _POSTGRES,
    "postgresql": _POSTGRES,
    "redshift": _POSTGRES._replace(grammar="redshift", escaping=("'", "")),
    "duckdb": _POSTGRES._replace(grammar="duckdb", escaping=("",)),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlite": Dialect("sqlite", names='"`[', line_comment=r"--[^\n]*", ignores_case=True),
    "tsql": _TSQL,
    "mssql": _TSQL,
    "oracle": Dialect("oracle", line_comment=r"--[^\n]*"),
    "trino": Dialect("trino"),
    "snowflake": Dialect("snowflake", line_comment=r"(?:--|//)[^\r\n]*", escaping=("'",), dollar_quotes=True),
    "bigquery": Dialect("bigquery", "'\"", "`", r"(?:--|#)[^\r\n]*", escaping=("'\"`",)),
}
MAIN = ("postgres", "mysql", "sqlite", "tsql")
