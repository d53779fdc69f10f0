"""Reads a client's settings, as people save them. A missing file is an empty one. Raises `UsageError`."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.model import stores
from gatewright.gateway.doors.egress.model.apis import Store

Table = dict[str, Any]

_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""", re.MULTILINE
)


def read_text(path: Path) -> str:
    return stores.read_text(Store(str(path)))


def read_json(path: Path) -> Table:
    return parse_json(read_text(path), str(path))


def parse_json(text: str, source: str) -> Table:
    """Allows comments, and a comma after the last member."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or " ", text)
    try:
        return table(json.loads(text.strip() or "{}"))
    except json.JSONDecodeError as error:
        raise UsageError(f"{source} is not valid JSON: {error.msg}") from None


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def read_env_file(path: Path) -> dict[str, str]:
    if path.is_dir():  # a virtual environment
        return {}
    return {name: "".join(spellings).strip() for name, *spellings in _ASSIGNMENT.findall(read_text(path))}


def table(value: Any, *names: str) -> Table:
    """The table at that path of names, or an empty one."""
    for name in names:
        value = table(value).get(name)
    return value if isinstance(value, dict) else {}


def strings(value: Any, *names: str) -> dict[str, str]:
    return {name: str(member) for name, member in table(value, *names).items() if member is not None}


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> Table:
    result = dict(under)
    for name, value in over.items():
        result[name] = merged(table(under, name), value) if isinstance(value, dict) else value
    return result
