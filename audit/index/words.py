"""What one word of a search finds: its own text, and if it names a file, changes to that file's folders."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

MAX_FOLDERS = 64  # of one word

_HOME_SPELLINGS = ("~", "$home")


class Word(NamedTuple):
    spellings: tuple[str, ...]
    folders: tuple[str, ...]  # each a whole path, or the end of one

    def is_in(self, text: str, changed: Iterable[str]) -> bool:
        """`changed` are the paths that a call writes, moves or deletes."""
        if any(spelling in text for spelling in self.spellings):
            return True
        return any(is_named_by(path, folder) for path in changed for folder in self.folders)


def read_word(word: str, known_files: Iterable[str]) -> Word:
    """`word` is case-folded. A bare name has folders only through the `known_files` of that name."""
    path = word.removeprefix("./") or word
    first, slash, rest = path.partition("/")
    if first in _HOME_SPELLINGS and slash:
        path = f"{os.path.expanduser('~').casefold().rstrip('/')}/{rest}"
    files = [path, *(file for file in known_files if is_named_by(file, path))]
    folders = dict.fromkeys(folder for file in files for folder in _folders_of(file))
    return Word(tuple(dict.fromkeys([word, path])), tuple(folders)[:MAX_FOLDERS])


def is_named_by(path: str, name: str) -> bool:
    return path == name or path.endswith(f"/{name}")


def paths_in(fields: dict[str, Any], kinds: tuple[str, ...]) -> list[str]:
    """The case-folded paths of a decision's effects of these kinds."""
    action = fields.get("action")
    effects = action.get("effects") if isinstance(action, dict) else None
    if not isinstance(effects, list):
        return []
    paths = (each.get("path") for each in effects if isinstance(each, dict) and each.get("kind") in kinds)
    return [path.casefold() for path in paths if isinstance(path, str)]


def changed_paths(fields: dict[str, Any]) -> list[str]:
    return paths_in(fields, ("write", "delete"))


def _folders_of(path: str) -> list[str]:
    """The nearest first."""
    folders = []
    while path := path.rpartition("/")[0]:
        folders.append(path)
    return folders
