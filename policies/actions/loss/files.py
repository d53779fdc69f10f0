"""Says which of the files that a call removes could not be brought back."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from gatewright.policies.actions import macos, places, view
from gatewright.policies.actions.loss.repository import Change, NoAnswerError, Repository
from gatewright.policies.call import Loss

MAX_FILES_WALKED = 5000
MAX_NAMED = 3  # in a question

CACHES = (
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".venv",
    "venv",
    ".cache",
    ".parcel-cache",
    ".turbo",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".angular",
    ".vite",
    ".gradle",
    ".terraform",
    "DerivedData",
    "htmlcov",
    ".nyc_output",
    ".eggs",
    ".dart_tool",
    "_cacache",
    "_npx",
)
"""Folders that a tool makes, and makes again."""

_DISPOSABLE = re.compile(
    rf"/(?:{'|'.join(map(re.escape, CACHES))})(?:/|$)"
    r"|/(?:[^/]+\.egg-info|\.npm|\.cargo/registry|\.m2/repository|pkg/mod|var/cache|var/lib/apt/lists)(?:/|$)"
    r"|\.(?:py[co]|o|obj|class|log|tmp|temp|sw[op]|orig|rej|bak|pid|sock|tsbuildinfo|DS_Store|coverage|prof)$"
    r"|/\.git/.*\.lock$|/Thumbs\.db$|~$"
)
_BUILT = re.compile(
    r"/(?:build|_build|dist|out|target|obj|coverage|tmp|temp|test-results|playwright-report)(?:/|$)"
)
# What people keep out of git because it is theirs alone, and not because it can be made again.
_PRECIOUS = re.compile(
    r"\.(?:db|sqlite3?|duckdb|rdb|mdb|dump|sql|csv|pem|key|p12|jks|keystore|kdbx|tfstate|tfvars|ipynb|ckpt|pt)$"
    r"|/\.env(?:rc|\.[^/]+)?$|[./]local\.\w+$"
    r"|/\.?(?:\w*data|datasets?|db|uploads?|storage|media|backups?|secrets|certs|notes|checkpoints|volumes)(?:/|$)"
)
_EXPORTS = (".sql", ".dump", ".csv")  # writing one of these is how a backup is made
_COMMIT_FIRST = "Commit or stash it first (`git stash -u`), or move it aside."


class Removal(NamedTuple):
    """A local path that is deleted, or overwritten wholesale."""

    path: str  # absolute, with the links above it resolved. A part that is not known is `*`.
    is_tree: bool = False
    names: tuple[str, ...] = ()  # if given, only what matches one of these goes, as with `find -name`
    is_known: bool = True
    is_overwrite: bool = False


def is_disposable(path: str) -> bool:
    return bool(_DISPOSABLE.search(path))


def is_precious(path: str) -> bool:
    return bool(_PRECIOUS.search(path))


class Assessor:
    """Judges the removals of one call. It asks git about each repository once."""

    def __init__(self, folders: Sequence[str], *, is_remote: bool = False) -> None:
        """If it `is_remote`, the paths are on another machine, and only their names can be judged."""
        self._folders = folders
        self._is_remote = is_remote
        self._repositories: dict[str, Repository] = {}

    def repository(self, path: str) -> Repository | None:
        """Finds the repository that holds a path. One of the whole home folder does not count."""
        if self._is_remote:
            return None
        top = places.repository_of(path)
        if top is None or not places.project_folders([top]):
            return None
        return self._repositories.setdefault(top, Repository(top))

    def losses(self, removals: Iterable[Removal]) -> list[Loss]:
        projects = places.project_folders(self._folders)
        losses = []
        lost_files: list[str] = []
        overwritten: list[str] = []
        for removal in dict.fromkeys(removals):
            if not self._is_remote:
                removal = removal._replace(path=macos.stored_name(removal.path))
            try:
                for lost in self._lost(removal, projects):
                    if isinstance(lost, Loss):
                        losses.append(lost)
                    elif removal.is_overwrite:
                        overwritten.append(lost)
                    else:
                        lost_files.append(lost)
            except NoAnswerError as error:
                losses.append(Loss(f"whatever of {removal.path} exists nowhere else ({error})"))
        losses += self.of_files(lost_files)
        return losses + [loss._replace(is_overwrite=True) for loss in self.of_files(overwritten)]

    def of_files(self, paths: Sequence[str], instead: str = _COMMIT_FIRST) -> list[Loss]:
        """Describes the loss of these files, if there are any."""
        unique = tuple(dict.fromkeys(paths))
        if not unique:
            return []
        files = "file" if len(unique) == 1 else "files"
        repository = self.repository(unique[0])
        if repository is None:
            what = f"{len(unique):,} {files} outside git: {_listed(unique)}"
            return [Loss(what, "Move it aside.", unique)]
        names = [path.removeprefix(f"{repository.top}/") for path in unique]
        return [Loss(f"{len(unique):,} uncommitted {files}: {_listed(names)}", instead, unique)]

    def worth_keeping(self, change: Change, top: str) -> bool:
        """Whether a file that is in no commit is somebody's work, and not a tool's output."""
        if change.state in ("staged", "modified"):
            return True
        inside = change.path.removeprefix(top)
        if is_disposable(inside) or _BUILT.search(inside.rpartition("/")[0] or inside):
            return False
        if change.state == "untracked" or is_precious(inside):
            return True
        if _BUILT.search(inside):
            return False
        held = islice(_files_in(change.path), MAX_FILES_WALKED)
        return any(path.endswith((".db", ".sqlite", ".sqlite3", ".tfstate")) for path in held)

    def _lost(self, removal: Removal, projects: Sequence[str]) -> Iterator[Loss | str]:
        path = removal.path
        project = next((folder for folder in projects if places.is_within(path, [folder])), None)
        inside = path.removeprefix(project or "")
        holds_project = any(places.is_within(folder, [path]) for folder in projects)
        if is_disposable(inside):
            return
        if removal.names and all(is_disposable(f"/{name}") for name in removal.names):
            return
        if places.is_scratch(path) and not (project or holds_project):
            return
        if self._is_remote or not removal.is_known or not os.path.lexists(path):
            yield from self._unseen(removal, project)
        elif not os.path.islink(path):
            yield from self._on_disk(removal, project)

    def _unseen(self, removal: Removal, project: str | None) -> Iterator[Loss | str]:
        """What is not on this disk, or has a name that cannot be told."""
        path = removal.path
        is_many = removal.is_tree or "*" in path
        if _BUILT.search(path.removeprefix(project or os.path.expanduser("~"))):
            return
        if self._is_remote:
            is_export = removal.is_overwrite and path.endswith(_EXPORTS)
            if is_many or (is_precious(path) and not is_export):
                yield Loss(f"{path} on another machine, which cannot be checked")
        elif not removal.is_known and removal.is_tree:
            yield Loss("whatever a path names that cannot be told in advance", "Name the path outright.")
        elif not removal.is_known:
            folder = os.path.dirname(path.partition("*")[0])
            if os.path.isdir(folder):
                yield from self._on_disk(Removal(folder, True, (os.path.basename(path),)), project)
        elif is_many and not project and not removal.is_overwrite:
            yield Loss(f"all that is at {path}, outside the project", paths=(path,))

    def _on_disk(self, removal: Removal, project: str | None) -> Iterator[Loss | str]:
        path = removal.path
        if os.path.isdir(path) and not removal.is_tree:
            return  # `rm` refuses a folder, and `rmdir` one that is not empty
        if path.count("/") == 1 and os.path.isdir(path) and not (removal.names or project):
            yield Loss(f"the system's folder {path}", paths=(path,))
            return
        if "/.git/" in f"{path}/" and "/.git/hooks/" not in path:
            yield Loss(f"the history in {path}", paths=(path,))
            return
        repository = self.repository(path)
        if repository is None:
            if not (project and _BUILT.search(path.removeprefix(project))):
                yield from _outside_git(removal)
            return
        if path == repository.top and not removal.names:
            commits = repository.unpushed_commits() + repository.has_stash
            if commits:
                yield Loss(f"the repository {path}, with {commits:,} unpushed commits", paths=(path,))
        for change in repository.changes:
            if change.state == "ignored" and places.is_within(path, [change.path]):
                change = change._replace(path=path)
            is_hit = places.is_within(change.path, [path]) and _is_named(change.path, removal)
            if is_hit and self.worth_keeping(change, repository.top):
                yield change.path


def _listed(names: Sequence[str]) -> str:
    listed = ", ".join(names[:MAX_NAMED])
    if len(names) > MAX_NAMED:
        return f"{listed} and {len(names) - MAX_NAMED:,} more"
    return listed


def _outside_git(removal: Removal) -> Iterator[Loss | str]:
    for count, path in enumerate(_files_in(removal.path)):
        if count >= MAX_FILES_WALKED:
            yield Loss(f"more than {MAX_FILES_WALKED:,} files in {removal.path}", paths=(removal.path,))
            return
        if _is_named(path, removal) and not is_disposable(path.removeprefix(removal.path)):
            yield path


def _files_in(top: str) -> Iterator[str]:
    if not view.is_visible(top):
        return
    if not os.path.isdir(top):
        if os.path.isfile(top):
            yield top
        return
    for folder, folders, files in os.walk(top, onerror=_cannot_look):
        folders[:] = [name for name in folders if name not in CACHES]
        yield from (os.path.join(folder, name) for name in files)


def _cannot_look(error: OSError) -> None:
    """With `sudo`, a command reaches what this process cannot see."""
    raise NoAnswerError(f"{error.filename} cannot be listed")


def _is_named(path: str, removal: Removal) -> bool:
    parts = path.removeprefix(removal.path).split("/")
    return not removal.names or any(
        fnmatchcase(part, name) for part in parts if part for name in removal.names
    )
