"""Finds the files beneath a folder that make something run later, outside any sandbox.

They are git's hooks and settings, clients' settings, and a project's policy.
"""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

from gatewright.gateway.confinement import repositories
from gatewright.policies import settings_globs

_PROJECT_POLICY = ".gatewright"
_PACKAGES = {"node_modules", "site-packages", "__pycache__"}


class StartupFiles:
    """What one search found. Every path exists, but for some of `hook_folders`."""

    def __init__(self) -> None:
        self.settings: dict[Path, None] = {}  # clients' and Gatewright's, as files or folders
        self.git_files: dict[Path, None] = {}  # hooks, mostly
        self.git_settings: dict[Path, None] = {}
        self.git_pointers: dict[Path, None] = {}  # of linked worktrees and submodules
        self.hook_folders: dict[Path, None] = {}
        self.linked_git_dirs: dict[Path, None] = {}
        self._work_trees: dict[Path, Path] = {}  # each with its repository
        patterns = settings_globs()
        self._names = [_PROJECT_POLICY, *(each[3:] for each in patterns if each.startswith("**/"))]
        self._first_parts = {name.partition("/")[0].lower() for name in self._names}

    def search(self, root: Path, limit: int | None = None, unlock: ExitStack | None = None) -> None:
        """Looks in the nearest `limit` folders.

        With `unlock`, looks in installed packages too, and in folders whose mode forbids it.
        """
        beside = [root.parent / name for name in self._names]  # the root may itself be `.cursor`
        self._add(self.settings, *(path for path in beside if path.is_relative_to(root)))
        for folder, names in islice(_folders(root, unlock), limit):
            if not names.isdisjoint(self._first_parts) and _PACKAGES.isdisjoint(
                Path(folder).relative_to(root).parts
            ):
                self._add(self.settings, *(Path(folder, name) for name in self._names))
            if ".git" in names:
                self._add_work_tree(Path(folder))
            if repositories.is_git_dir(names):
                self._add_git_dir(Path(folder))

    def follow_settings(self) -> None:
        """Adds the files and hooks that the repositories' settings name."""
        for work_tree, git_dir in self._work_trees.items():
            files, folders = repositories.named_by_settings(git_dir, work_tree)
            self._add(self.git_settings, *files)
            for folder in folders:
                self._add_hooks(folder)

    def _add_work_tree(self, work_tree: Path) -> None:
        marker = work_tree / ".git"
        if os.path.isfile(marker):
            self._add(self.git_pointers, marker)
        git_dir = repositories.git_dir_of(work_tree)
        self._add_git_dir(git_dir)
        self._work_trees[work_tree] = git_dir

    def _add_git_dir(self, git_dir: Path) -> None:
        if not os.path.lexists(git_dir / "HEAD"):
            return
        common = git_dir
        if repositories.is_linked(git_dir):
            common = git_dir.parent.parent
            self.linked_git_dirs[git_dir] = None
            self._add(self.git_pointers, git_dir / "commondir", git_dir / "gitdir")
        self._add(self.git_files, common / "commondir")  # it would swap in another folder's settings
        self._add(self.git_settings, common / "config", git_dir / "config.worktree")
        self._add_hooks(common / "hooks")

    def _add_hooks(self, folder: Path) -> None:
        self.hook_folders[folder] = None
        self._add(self.git_files, *repositories.hooks_in(folder))

    def _add(self, found: dict[Path, None], *paths: Path) -> None:
        found.update(dict.fromkeys(filter(os.path.lexists, paths)))


def _folders(root: Path, unlock: ExitStack | None) -> Iterator[tuple[str, set[str]]]:
    """Breadth first, each with the names in it, in lower case. Hidden folders come last, but for git's."""
    waiting = deque([str(root)])
    hidden: deque[str] = deque()
    while waiting or hidden:
        folder = (waiting or hidden).popleft()
        if unlock and not os.access(folder, os.R_OK | os.X_OK):
            _make_readable(folder, unlock)
        entries = []
        with suppress(OSError), os.scandir(folder) as listing:
            entries = list(listing)
        names = {entry.name.lower() for entry in entries}
        yield folder, names
        skipped: set[str] = set()
        if unlock is None:
            skipped = _PACKAGES
            if repositories.is_git_dir(names):
                skipped = {"objects", "refs", "logs"}
        for entry in entries:
            if entry.name not in skipped and entry.is_dir(follow_symlinks=False):
                is_hidden = entry.name.startswith(".") and entry.name != ".git"
                (hidden if is_hidden else waiting).append(entry.path)


def _make_readable(folder: str, unlock: ExitStack) -> None:
    with suppress(OSError):
        mode = stat.S_IMODE(os.lstat(folder).st_mode)
        os.chmod(folder, mode | stat.S_IRWXU)
        unlock.callback(_restore_mode, folder, mode)


def _restore_mode(folder: str, mode: int) -> None:
    with suppress(OSError):  # it has been set aside
        os.chmod(folder, mode)
