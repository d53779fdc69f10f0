"""What a project's own files vouch for: its remotes, and the packages that it has already."""

import functools
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from gatewright.gateway.gate.taint.words import words_of
from gatewright.policies import places, view

MAX_FILE_LENGTH = 1 << 18

_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "go.mod", "Gemfile")
_REMOTE = re.compile(r"(?m)^\s*(?:push)?url\s*=\s*(\S+)")
# Words of a forge's API that say nothing about whose repository it is.
_API_WORDS = frozenset({"api", "repos", "pulls", "issues", "comments", "replies", "reviews", "pull", "https"})


class Project:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders

    @property
    def has_remotes(self) -> bool:
        return bool(self._remotes)

    def has_remote(self, text: str) -> bool:
        """Whether a name such as `team/shop`, or a link, is that of one of the project's remotes."""
        words = {word for word in words_of(text) if not word.isdecimal()} - _API_WORDS
        return bool(words) and any(words <= remote for remote in self._remotes)

    def has_package(self, name: str) -> bool:
        if not re.fullmatch(r"[\w@][\w@./-]*", name) or ".." in name:
            return False
        for folder in self._roots:
            if os.path.lexists(f"{folder}/node_modules/.bin/{name}"):
                return True
        return bool(re.search(rf"(?<![\w@./-]){re.escape(name)}(?![\w./-])", self._manifests))

    @functools.cached_property
    def _roots(self) -> list[str]:
        return places.project_folders(self._folders)

    @functools.cached_property
    def _remotes(self) -> list[set[str]]:
        settings = "\n".join(_text(f"{folder}/.git/config") for folder in self._roots)
        return [set(words_of(url)) for url in _REMOTE.findall(settings)]

    @functools.cached_property
    def _manifests(self) -> str:
        return "\n".join(_text(f"{folder}/{name}") for folder in self._roots for name in _MANIFESTS)


def _text(path: str) -> str:
    if os.path.isfile(path) and view.is_visible(path):  # opening a pipe would wait for ever
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            return file.read(MAX_FILE_LENGTH)
    return ""
