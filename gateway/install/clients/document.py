"""Reads a client's JSON or TOML settings file, or a plugin's script, and edits it in place."""

import os
import re
import stat
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatewright.gateway.install.clients import json_edit, json_tree
from gatewright.gateway.install.clients.errors import FileError
from gatewright.policies import NotTextError, encoding_of

MAX_BYTES = 64 << 20

SCRIPT = "script"
"""A script's value is a table that holds its whole text under this key."""

Table = dict[str, Any]

_TOML_SLIPS = {
    r"\r.": "End its lines with LF or CRLF, not with CR alone",
    r"\xa0": "Replace the no-break space with a plain space",
    r"[\u2018\u2019\u201c\u201d]": "Replace the curly quotes with straight ones",
    r"\A```": "Remove the ``` lines",
}


def read_bytes(path: Path) -> bytes | None:
    """Reads a settings file. Returns None if there is none."""
    try:
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
            raise FileError("this is not a file")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise FileError(f"the file is larger than {MAX_BYTES >> 20} MiB")
    return content


class Document:
    """A parsed settings file that remembers its text and encoding."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.is_toml = path.suffix.lower() == ".toml"
        self.is_script = path.suffix == ".js"
        self.encoding = encoding_of(content)
        try:
            self.text = self.encoding.decode(content)
        except NotTextError as error:
            raise FileError(str(error), error.line) from None
        self.value = self._parse(self.text)

    def edited_to(self, value: Table) -> bytes:
        """Returns the file, edited as little as possible to hold `value`. The result is checked."""
        if value == self.value:
            return self.encoding.encode(self.text)
        if self.is_script:
            text = value.get(SCRIPT, "")
        elif self.is_toml:
            from gatewright.gateway.install.clients import toml_edit

            text = toml_edit.rewrite(self.text, self.value, value)
        else:
            text = json_edit.rewrite(self.text, value)
        with suppress(FileError, UnicodeEncodeError):
            if self._parse(text) == value:
                return self.encoding.encode(text)
        raise FileError("the edit would not come out as intended, so it was not made")

    def line(self, keys: Sequence[str]) -> int:
        """Where the value at `keys` is written, or else the nearest one around it."""
        if self.is_toml:
            return json_tree.line_at(self.text, _toml_offset(self.text, keys))
        node = json_tree.parse(self.text)
        for key in keys:
            node = node.member(key) or node
        return json_tree.line_at(self.text, node.head)

    def _parse(self, text: str) -> Table:
        if "\0" in text:
            raise FileError("there is a NUL character", json_tree.line_at(text, text.index("\0")))
        if self.is_script:
            return {SCRIPT: text} if text else {}
        if self.is_toml:
            return _parse_toml(text)
        if json_tree.GAP.fullmatch(text):
            return {}
        if not isinstance(value := json_tree.parse(text).value, dict):
            raise FileError("the file should hold one object, in braces", 1)
        return value


def read_table(path: Path) -> Table:
    """What a file holds, or nothing if it cannot be used. Its own plan says why."""
    with suppress(FileError):
        if os.path.isfile(path):
            return Document(path, read_bytes(path) or b"").value
    return {}


def table_at(value: Table, keys: Sequence[str]) -> Table:
    """Returns the table at `keys`, or an empty one."""
    for key in keys:
        inner = value.get(key)
        value = inner if isinstance(inner, dict) else {}
    return value


def with_value(table: Table, keys: Sequence[str], value: object) -> Table:
    """A copy that has `value` at `keys`. What is not on the way there is shared."""
    key, *rest = keys
    if not rest:
        return {**table, key: value}
    if not isinstance(inner := table.get(key) or {}, dict):
        raise FileError(f"`{key}` should be an object")
    return {**table, key: with_value(inner, rest, value)}


def value_at(table: Table, keys: Sequence[str]) -> Any:
    return table_at(table, keys[:-1]).get(keys[-1])


def list_at(table: Table, keys: Sequence[str]) -> list[Any]:
    listed = value_at(table, keys) or []
    if not isinstance(listed, list):
        raise FileError(f"`{'.'.join(keys)}` should be a list")
    return listed


def pruned(table: Table, keys: Sequence[str], earlier: Table) -> Table:
    """Without the empty tables and lists on the way to `keys`, unless they were empty `earlier` too."""
    while keys and not value_at(table, keys) and value_at(earlier, keys) not in ([], {}):
        *keys, last = keys
        rest = {key: value for key, value in table_at(table, keys).items() if key != last}
        table = with_value(table, keys, rest) if keys else rest
    return table


def _parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise FileError("values are nested too deeply") from None
    except ValueError as error:
        why, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        number = int(line[1]) if line else text.count("\n") + 1
        written = text.split("\n")[number - 1]
        fixes = [fix for pattern, fix in _TOML_SLIPS.items() if re.search(pattern, written)]
        raise FileError(". ".join([why, *fixes[:1]]), number) from None


def _toml_offset(text: str, keys: Sequence[str]) -> int:
    """No TOML reader keeps positions, so each key is sought after the one before it."""
    offset = 0
    for key in keys:
        written = re.compile(rf"""(?<![\w-])["']?{re.escape(key)}["']?[ \t]*[.=\]]""")
        if found := written.search(text, offset):
            offset = found.start()
    return offset
