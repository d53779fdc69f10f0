"""Edits TOML text to hold a new value, changing only what differs."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.json_edit import align

_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|.)*?"{3,5}|' r"'''.*?'{3,5}|" r'"(?:\\.|[^"\\])*"|' r"'[^']*'|(#[^\r\n]*)", re.DOTALL
)

_Keys = tuple[str, ...]


def rewrite(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    # tomlkit ends the lines that it adds with LF, whatever the others end with.
    newline = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
    edited = text = text.replace(newline, "\n")
    try:
        for keys, before, after in _changes(old, new, ()):
            # Parsed anew each time: tomlkit loses track of a table of dotted keys once it has changed.
            document = tomlkit.parse(edited)
            _change(document, keys, before, after)
            edited = document.as_string()
    except (TOMLKitError, LookupError, ValueError) as error:
        raise FileError(f"this TOML cannot be edited in place ({type(error).__name__})") from None
    return _with_lost_comments(text, edited).replace("\n", newline)


def _with_lost_comments(text: str, edited: str) -> str:
    """tomlkit removes a comment with its key. Each goes back where it was, on a line of its own."""
    lost = Counter(_comments(text)) - Counter(_comments(edited))
    old, new, lines = text.split("\n"), edited.split("\n"), list[str]()
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        before, after = (
            Counter(_comments("\n".join(part))) for part in (old[start:end], new[new_start:new_end])
        )
        here = (before - after) & lost
        lost -= here
        lines += [*here.elements(), *new[new_start:new_end]]
    return "\n".join(lines)


def _comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]


def _changes(old: Any, new: Any, keys: _Keys) -> Iterator[tuple[_Keys, Any, Any]]:
    """None stands for no value, which TOML cannot write. Removals come last, so no table is ever empty."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _changes(old.get(key), new.get(key), (*keys, key))
    elif repr(old) != repr(new):  # nan is not equal to itself
        yield keys, old, new


def _change(document: Any, keys: _Keys, old: Any, new: Any) -> None:
    *way, key = keys
    table = reduce(getitem, way, document)
    if isinstance(old, list) and isinstance(new, list):
        _edit_array(table[key], old, new)
    elif isinstance(table, InlineTable) and None in (old, new):
        # tomlkit misplaces the commas when it adds to one of these, or takes from it.
        members = {name: value for name, value in (table.unwrap() | {key: new}).items() if value is not None}
        reduce(getitem, way[:-1], document)[way[-1]] = _item(members)
    elif new is None:
        del table[key]
    elif keys[0] == "hooks":  # Codex and people add sections there, which an inline table would forbid
        table[key] = new
    else:
        table[key] = _item(new)


def _edit_array(array: Any, old: list[Any], new: list[Any]) -> None:
    indexes = align(old, new)
    for index in sorted(set(range(len(old))) - set(indexes), reverse=True):
        del array[index]
    for position, (kept, value) in enumerate(zip(indexes, new, strict=True)):
        if kept is None:
            array.insert(position, _item(value))
        elif old[kept] != value:
            array[position] = _item(value)


def _item(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _item(member) for key, member in value.items()})
    return table
