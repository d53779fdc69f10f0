"""Takes, lists and forgets the snapshots of one working folder."""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gatewright.audit import is_litter
from gatewright.gateway.storage.snapshots.object_store import ObjectStore, SnapshotError, TooSlowError
from gatewright.policies import CACHES, is_disposable, places

MAX_FILES = 100_000
MAX_FILE_BYTES = 32 << 20
MAX_NEW_BYTES = 1 << 30  # in one snapshot
MAX_STORE_BYTES = 2 << 30
MAX_SNAPSHOTS = 200
MAX_STARTS = 10  # of runs, which are kept besides
MAX_NAMED_FILES = 1000  # ignored ones that a call names
KEEP_SECONDS = 14 * 24 * 3600
SKIP_SECONDS = 24 * 3600  # for which a folder that was too large is not tried again
TIDY_SECONDS = 3600
FILES_PER_BATCH = 2000  # so that a first snapshot which runs out of time is not begun afresh
ID_DIGITS = 8

_REFS = "refs/snapshots/"
_START = "at the start of "


class Snapshot(NamedTuple):
    id: str
    tree: str
    taken: float  # seconds since 1970
    cause: str

    @property
    def ref(self) -> str:
        return f"{_REFS}{int(self.taken * 1000)}-{self.id}"


class History:
    """Its methods raise `SnapshotError`. Those that change anything need `store.locked`."""

    def __init__(self, home: Path, folder: str) -> None:
        self.store = ObjectStore(home, folder)
        self._home = home
        self._folder = os.path.realpath(folder)
        self._skipped = self.store.path / "skipped"
        self._latest = self.store.path / "latest"  # the tree of the last snapshot, while the index holds it

    def snapshots(self) -> list[Snapshot]:
        """The latest first."""
        if not self.store.exists:
            return []
        lines = self.store.git(
            "for-each-ref", "--sort=-refname", "--format=%(refname) %(tree) %(subject)", _REFS
        )
        snapshots = []
        for line in lines.split("\n")[:-1]:
            ref, tree, cause = line.split(" ", 2)
            millis, id = ref.removeprefix(_REFS).split("-")
            snapshots.append(Snapshot(id, tree, int(millis) / 1000 + 1e-4, cause))
        return snapshots

    def why_skipped(self) -> str | None:
        with suppress(OSError):
            if time.time() - self._skipped.stat().st_mtime < SKIP_SECONDS:
                return self._skipped.read_text(errors="replace")
        return None

    def take(self, cause: str, named: Sequence[str] = (), *, tidy: bool = True) -> None:
        """Takes a snapshot, unless nothing has changed. `named` paths are kept even if they are ignored."""
        if not self._refresh(named):
            return
        tree = self.store.git("write-tree").strip()
        earlier = self.snapshots()
        if not earlier or earlier[0].tree != tree:
            self._add(tree, cause)
        self._latest.write_text(tree)
        if tidy:
            self._tidy(earlier)

    def mark_start(self, run: str) -> Snapshot:
        """Takes a snapshot that later ones do not push out, however many a long run takes."""
        return self._add(self.current_tree(), _START + run)

    def current_tree(self, named: Sequence[str] = ()) -> str:
        """Stores the folder as it is now, without listing it among the snapshots."""
        self._refresh(named)
        return self.store.git("write-tree").strip()

    def _add(self, tree: str, cause: str) -> Snapshot:
        now = time.time()
        commit = self.store.git("commit-tree", tree, "-m", cause, "-m", repr(now)).strip()
        snapshot = Snapshot(commit[:ID_DIGITS], tree, now, cause)
        self.store.git("update-ref", snapshot.ref, commit)
        return snapshot

    def _refresh(self, named: Sequence[str]) -> bool:
        """Brings the index up to date, and says whether it may differ from the last snapshot."""
        try:
            changed = self.store.names("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        except TooSlowError:
            raise self._skip("it is too large to list in time") from None
        if len(changed) > MAX_FILES:
            raise self._skip(f"it has more than {MAX_FILES:,} files")
        if not self._latest.exists() and os.path.exists(f"{self._folder}/.git"):
            changed += self.store.tracked_but_ignored()
        changed += islice(self._files_at(named), MAX_NAMED_FILES)

        # git lists a nested repository with a slash at its end.
        sizes = {name: self._size(name) for name in changed if not name.endswith("/")}
        kept = [name for name, size in sizes.items() if size is not None]
        if sum(sizes[name] or 0 for name in kept) > MAX_NEW_BYTES:
            raise self._skip(f"it has more than {MAX_NEW_BYTES >> 30} GiB of new files")
        dropped = [name for name, size in sizes.items() if size is None]
        if dropped and self.store.names("ls-files", "-z", "--modified"):
            self._latest.unlink(missing_ok=True)
            self.store.git("update-index", "--force-remove", "-z", "--stdin", paths=dropped)
        for start in range(0, len(kept), FILES_PER_BATCH):
            self._latest.unlink(missing_ok=True)
            batch = kept[start : start + FILES_PER_BATCH]
            self.store.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=batch)
        return not self._latest.exists()

    def _size(self, name: str) -> int | None:
        """None for what cannot be kept: it is gone, too large, unreadable, or Gatewright's own."""
        path = os.path.join(self._folder, name)
        try:
            status = os.lstat(path)
        except OSError:
            return None
        folder = os.path.dirname(path)
        if os.path.realpath(folder) != folder:  # its folder has become a link
            return None
        if stat.S_ISLNK(status.st_mode):
            return 0
        is_readable = stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK)
        if not is_readable or status.st_size > MAX_FILE_BYTES or places.is_within(path, [str(self._home)]):
            return None
        return status.st_size

    def _files_at(self, paths: Sequence[str]) -> Iterator[str]:
        """The files at or beneath these paths, but for caches and repositories."""
        for path in paths:
            name = os.path.relpath(path, self._folder)
            if name == "." or name.startswith("../") or ".git" in name.split("/"):
                continue
            if os.path.islink(path) or os.path.isfile(path):
                yield name
                continue
            if is_disposable(f"/{name}"):
                continue
            for folder, folders, files in os.walk(path):
                if ".git" in folders or ".git" in files:
                    folders.clear()
                    continue
                folders[:] = [each for each in folders if each not in CACHES]
                yield from (os.path.relpath(os.path.join(folder, file), self._folder) for file in files)

    def _skip(self, why: str) -> SnapshotError:
        self._skipped.write_text(why)
        return SnapshotError(why)

    def _tidy(self, snapshots: Sequence[Snapshot]) -> None:
        """Forgets old snapshots, and the stores of folders that nobody has worked in for as long."""
        now = time.time()
        mark = self.store.path / "tidied"
        is_due = mark.exists() and now - mark.stat().st_mtime > TIDY_SECONDS
        if mark.exists():  # ages are taken as of the last check, so that one wrong clock deletes nothing
            now = min(now, mark.stat().st_mtime)
        if not mark.exists() or is_due:
            mark.touch()
        if not is_due and len(snapshots) < MAX_SNAPSHOTS * 5 // 4:
            return
        # A snapshot ages from when the next was taken: until then, it was the folder's state.
        recent = sum(now - each.taken < KEEP_SECONDS for each in snapshots)
        kept = min(recent + 1, MAX_SNAPSHOTS - 1)
        counts = dict(line.split(": ", 1) for line in self.store.git("count-objects", "-v").splitlines())
        if int(counts["size"]) << 10 > MAX_STORE_BYTES:
            kept = max(kept // 4, 1)
        starts = [each for each in snapshots[: recent + 1] if each.cause.startswith(_START)]
        for snapshot in set(snapshots[kept:]) - set(starts[:MAX_STARTS]):
            (self.store.path / snapshot.ref).unlink(missing_ok=True)
        for path in self.store.path.glob("refs/**/*"):
            if is_litter(path.name) and path.is_file():  # git would take it for a broken ref, and stop
                path.unlink()
        self.store.git("prune")
        for other in self.store.path.parent.iterdir():
            with suppress(OSError):
                if now - (other / "lock").stat().st_mtime > KEEP_SECONDS:
                    shutil.rmtree(other)
