"""Generalises the paths that were used to patterns, which never reach another project."""

import contextlib
import functools
import os
import re
from collections.abc import Collection, Iterator
from itertools import islice

from gatewright.policies import escape_glob

PROJECT_MARKS = (".git", ".hg", "pyproject.toml", "package.json", "Cargo.toml", "go.mod")
FOLDERS_FOR_A_PROJECT = 3  # this many of its folders stand for all of it
FILES_FOR_A_TYPE = 3  # on a shelf, this many `.md` files stand for `*.md`
MAX_LOOKED_AT = 1000  # entries of one folder


class Folders:
    def __init__(self) -> None:
        self._home = os.path.realpath(os.path.expanduser("~"))
        self._is_project = functools.lru_cache(maxsize=1 << 16)(self._has_marks)
        self._is_shelf = functools.lru_cache(maxsize=1 << 16)(self._holds_unrelated_things)

    def patterns(self, paths: Collection[str]) -> list[str]:
        folders = self._with_projects({folder for path in paths if (folder := self._folder_for(path))})
        tops = {folder for folder in folders if folders.isdisjoint(_above(folder))}
        alone = [path for path in paths if path not in tops and tops.isdisjoint(_above(path))]
        return sorted({*(f"{self._spelt(top)}/**" for top in tops), *self._by_type(alone)})

    def _folder_for(self, path: str) -> str | None:
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        # What is gone and has no ending may have been a project, and its parent a shelf.
        is_doubtful = not (os.path.lexists(path) or os.path.splitext(path)[1] or self._project_of(folder))
        return None if is_doubtful or self._is_shelf(folder) else folder

    def _with_projects(self, folders: set[str]) -> set[str]:
        projects: dict[str, int] = {}
        for project in filter(None, map(self._project_of, folders)):
            projects[project] = projects.get(project, 0) + 1
        return folders | {project for project, count in projects.items() if count >= FOLDERS_FOR_A_PROJECT}

    def _by_type(self, paths: list[str]) -> Iterator[str]:
        types: dict[tuple[str, str], list[str]] = {}
        for path in paths:
            ending = "" if os.path.isdir(path) else os.path.splitext(path)[1]
            types.setdefault((os.path.dirname(path), ending), []).append(path)
        for (folder, ending), files in types.items():
            if ending[1:].isalnum() and len(files) >= FILES_FOR_A_TYPE and not self._is_above_all(folder):
                yield f"{self._spelt(folder)}/*{ending}"
            else:
                yield from map(self._only, files)

    def _only(self, path: str) -> str:
        """A bare folder stands for all that is in it. With a character in brackets, it stands for itself."""
        if not (os.path.isdir(path) or self._is_above_all(path) or os.path.dirname(path) == "/"):
            return self._spelt(path)
        glob = escape_glob(path) if path == self._home else self._spelt(path)
        return glob if "[" in glob else re.sub(r"[^/\]!^](?=[/\]!^]*\Z)", r"[\g<0>]", glob)

    def _project_of(self, folder: str) -> str | None:
        return next(filter(self._is_project, (folder, *_above(folder))), None)

    def _has_marks(self, folder: str) -> bool:
        """A home folder may well be a repository, of dotfiles."""
        marks = (os.path.lexists(os.path.join(folder, mark)) for mark in PROJECT_MARKS)
        return not self._is_above_all(folder) and os.path.dirname(folder) != "/" and any(marks)

    def _holds_unrelated_things(self, folder: str) -> bool:
        """A shelf: `~`, `~/work`, `/etc`, `/var/lib`, or any folder of projects."""
        if self._project_of(folder):
            return False
        is_high = folder.count("/") <= 2 or self._home in (folder, os.path.dirname(folder))
        if is_high or self._is_above_all(folder):
            return True
        with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
            return any(e.is_dir() and self._is_project(e.path) for e in islice(entries, MAX_LOOKED_AT))
        return False

    def _is_above_all(self, folder: str) -> bool:
        return folder == "/" or f"{self._home}/".startswith(f"{folder}/")

    def _spelt(self, path: str) -> str:
        is_at_home = self._home != "/" and path.startswith(f"{self._home}/")
        return "~" + escape_glob(path.removeprefix(self._home)) if is_at_home else escape_glob(path)


def _above(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)
