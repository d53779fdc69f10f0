"""Works out what putting a snapshot back would change, and does it. All of it needs `store.locked`."""

import os
from collections.abc import Sequence
from contextlib import suppress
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
    options = [
        "--no-ext-diff",
        "--no-textconv",
        "--no-renames",
        "--src-prefix=now/",
        "--dst-prefix=restored/",
    ]
    batches = [plan.paths[start : start + 200] for start in range(0, len(plan.paths), 200)]
    trees = [plan.current, plan.snapshot.tree]
    return "".join(history.store.git("diff-tree", "-p", *options, *trees, "--", *batch) for batch in batches)


def restore(history: History, plan: Plan) -> None:
    """Takes a snapshot first, so that the restore can itself be undone."""
    store = history.store
    history.take("before a restore", [os.path.join(store.folder, name) for name in plan.paths])
    for name in plan.extra:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(store.folder, name))
        _remove_empty_folders(store.folder, name)
    wanted = [*plan.missing, *plan.changed]
    if wanted:
        from_input = ["--pathspec-from-file=-", "--pathspec-file-nul"]
        store.git("restore", f"--source={plan.snapshot.tree}", "--worktree", *from_input, paths=wanted)


def _plan(history: History, snapshot: Snapshot, current: str, paths: Sequence[str]) -> Plan:
    store = history.store
    found = _differences(history, current, snapshot, paths)
    unseen = [name for name in found["A"] if os.path.lexists(os.path.join(store.folder, name))]
    if unseen:  # they are there, though ignored by now
        current = history.current_tree([os.path.join(store.folder, name) for name in unseen])
        found = _differences(history, current, snapshot, paths)
        for name in set(unseen).intersection(found["A"]):
            if os.path.isfile(os.path.join(store.folder, name)):
                raise SnapshotError(f"{name} is too large to keep a copy of. Move it aside first.")
    extra = found["D"]
    if any(os.path.basename(name) == ".gitignore" for name in [*found["A"], *found["M"]]):
        extra = []  # the snapshot may lack them only because it ignored them
    ignored = store.names(
        "check-ignore", "--no-index", "-z", "--stdin", paths=[f"./{n}" for n in extra], ok=(0, 1)
    )
    extra = sorted(set(extra) - {name.removeprefix("./") for name in ignored})
    return Plan(snapshot, current, found["A"], [*found["M"], *found["T"]], extra)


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
