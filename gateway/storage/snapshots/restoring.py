"""Works out what putting a snapshot back would change, and does it. All of it needs `store.locked`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gatewright.gateway.storage.snapshots.history import History, Snapshot
from gatewright.gateway.storage.snapshots.object_store import SnapshotError


class Plan(NamedTuple):
    snapshot: Snapshot
    current: str  # the tree of the folder as it is
    missing: list[str]  # files that come back
    changed: list[str]
    extra: list[str]  # files that are removed

    @property
    def paths(self) -> list[str]:
        return [*self.missing, *self.changed, *self.extra]


def plan(history: History, id: str | None, paths: Sequence[str] = ()) -> Plan:
    """With no `id`, for the latest snapshot that differs from the folder. `paths` are relative to that."""
    snapshots = history.snapshots()
    if not snapshots:
        raise SnapshotError(f"there is no snapshot of {history.store.folder}.")
    candidates = [each for each in snapshots if id is None or each.id == id.lower()]
    if not candidates:
        raise SnapshotError(f"there is no snapshot {id!r}. `gatewright undo list` shows them.")
    current = history.current_tree()
    for snapshot in candidates:
        found = _plan(history, snapshot, current, paths)
        if found.paths:
            break
    return found


def diff(history: History, plan: Plan) -> str:
    """From the folder to the snapshot: what a restore would do."""
    options = ["--no-ext-diff", "--no-textconv", "--no-renames"]
    options += ["--src-prefix=now/", "--dst-prefix=restored/"]
    batches = [plan.paths[start : start + 200] for start in range(0, len(plan.paths), 200)]
    trees = [plan.current, plan.snapshot.tree]
    return "".join(history.store.git("diff-tree", "-p", *options, *trees, "--", *batch) for batch in batches)


def restore(history: History, plan: Plan) -> None:
    """Takes a snapshot first, so that the restore can itself be undone."""
    store = history.store
    wanted = [*plan.missing, *plan.changed]
    # The folder may have changed while the user was reading the plan.
    overwritten = _in_the_way(store.folder, [*wanted, *plan.extra])
    # Tidying now could forget the very snapshot that is wanted.
    history.take("before a restore", _absolute(history, overwritten), tidy=False)
    _require_copies(history, history.current_tree(), overwritten)
    for name in plan.extra:
        if name in overwritten:
            os.unlink(os.path.join(store.folder, name))
            _remove_empty_folders(store.folder, name)
    if wanted:
        from_input = ["--pathspec-from-file=-", "--pathspec-file-nul"]
        store.git("restore", f"--source={plan.snapshot.tree}", "--worktree", *from_input, paths=wanted)


def _plan(history: History, snapshot: Snapshot, current: str, paths: Sequence[str]) -> Plan:
    found = _differences(history, current, snapshot, paths)
    # A file may come back where ignored ones now are, which `current` lacks.
    in_the_way = _in_the_way(history.store.folder, found["A"])
    extra: set[str] = set()
    if in_the_way:
        current = history.current_tree(_absolute(history, in_the_way))
        _require_copies(history, current, in_the_way)
        found = _differences(history, current, snapshot, paths)
        extra = in_the_way - _files_of(history, snapshot.tree)

    # If the rules differed, the snapshot may lack a file only because it ignored it.
    if not any(os.path.basename(name) == ".gitignore" for name in [*found["A"], *found["M"]]):
        extra |= _not_ignored(history, set(found["D"]) - in_the_way)
    return Plan(snapshot, current, found["A"], [*found["M"], *found["T"]], sorted(extra))


def _in_the_way(top: str, names: Iterable[str]) -> set[str]:
    """The files and links that writing these files would replace: at their paths, above or beneath them."""
    found: set[str] = set()
    for name in names:
        path = Path(top)
        for part in name.split("/"):
            path /= part
            if path.is_symlink() or not path.is_dir():
                break
        found.update(os.path.relpath(file, top) for file in _files_at(path))
    return found


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_dir() and not path.is_symlink():
        for child in path.iterdir():
            yield from _files_at(child)
    elif os.path.lexists(path):
        yield path


def _require_copies(history: History, tree: str, names: set[str]) -> None:
    """Raises unless the tree holds every one of these files."""
    lacking = names - _files_of(history, tree)
    if lacking:
        raise SnapshotError(
            f"{min(lacking)} is in the way, and no copy of it can be kept. Move it aside first."
        )


def _files_of(history: History, tree: str) -> set[str]:
    return set(history.store.names("ls-tree", "-r", "-z", "--name-only", tree))


def _not_ignored(history: History, names: set[str]) -> set[str]:
    paths = [f"./{name}" for name in names]  # so that none is read as a pathspec's magic
    ignored = history.store.names("check-ignore", "--no-index", "-z", "--stdin", paths=paths, ok=(0, 1))
    return names - {path.removeprefix("./") for path in ignored}


def _absolute(history: History, names: Iterable[str]) -> list[str]:
    return [os.path.join(history.store.folder, name) for name in names]


def _differences(
    history: History, current: str, snapshot: Snapshot, paths: Sequence[str]
) -> dict[str, list[str]]:
    """The names of files, by git's letter for how they differ."""
    words = history.store.names(
        "diff-tree", "-r", "-z", "--name-status", "--no-renames", current, snapshot.tree, "--", *paths
    )
    found: dict[str, list[str]] = {letter: [] for letter in "ADMT"}
    for letter, name in zip(words[::2], words[1::2], strict=True):
        found[letter].append(name)
    return found


def _remove_empty_folders(top: str, name: str) -> None:
    with suppress(OSError):
        while "/" in name:
            name = os.path.dirname(name)
            os.rmdir(os.path.join(top, name))
