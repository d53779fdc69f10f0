"""Compares a log's tree with checkpoints that were kept elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from gatewright.audit.errors import BadCheckpoint, BadProof, LogError, unusable_log
from gatewright.audit.litter import is_litter
from gatewright.audit.tree.checkpoint import open_checkpoint, origin_of, read_unverified
from gatewright.audit.tree.frontier import Frontier
from gatewright.audit.tree.text import MAX_BYTES
from gatewright.audit.verification.lineage import Lineage

MAX_CHECKPOINTS = 200_000


def files_in(places: Sequence[Path]) -> list[str]:
    """Each file named, and those in each folder. List them before the log, which only grows meanwhile."""
    files = list(islice((file for place in places for file in _files(place)), MAX_CHECKPOINTS + 1))
    if len(files) > MAX_CHECKPOINTS:
        raise LogError(f"there are more than {MAX_CHECKPOINTS:,} checkpoints. Give a part of them at a time.")
    return sorted(files)


def checkpoints_by_log(places: Sequence[Path]) -> dict[str, list[Path]]:
    """The files, by the id of the log that each claims to be of. Raises BadCheckpoint if one is none."""
    found: dict[str, list[Path]] = {}
    try:
        for file in map(Path, files_in(places)):
            with file.open("rb") as opened:
                origin = read_unverified(opened.read(MAX_BYTES + 1)).origin
            found.setdefault(origin.removeprefix(origin_of("")), []).append(file)
    except BadProof as why:
        raise BadCheckpoint(file, str(why)) from None
    except OSError as error:
        raise unusable_log(error, places[0]) from error
    return found


class CheckpointCheck:
    """Compares each checkpoint with the tree when that reaches its size. `finish` raises any mismatch."""

    def __init__(self, files: list[str], lineage: Lineage, pruned: int) -> None:
        self.matched = 0
        self.through = 0  # the size of the largest that matched
        self.too_old = 0
        self._waiting: dict[int, list[tuple[bytes, str]]] = {}
        # Held back, so that a bad record, which says more, is reported first.
        self._fault: BadCheckpoint | None = None
        if files:
            self._read(files, lineage, pruned)

    def compare(self, tree: Frontier) -> None:
        for root, file in self._waiting.pop(tree.size, ()):
            if root == tree.root():
                self.matched = self.matched + 1
                self.through = tree.size
            elif not self._fault:
                why = f"the log was rewritten: it differs between seq {self.through + 1} and {tree.size}"
                self._fault = BadCheckpoint(Path(file), why)

    def finish(self, tree: Frontier) -> None:
        if self._fault:
            raise self._fault
        if self._waiting:
            size = max(self._waiting)
            why = f"the log was truncated: it had reached seq {size}, and now ends at seq {tree.size}"
            raise BadCheckpoint(Path(self._waiting[size][0][1]), why)

    def _read(self, files: list[str], lineage: Lineage, pruned: int) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        trusted = {key.id: Ed25519PublicKey.from_public_bytes(key.raw) for key in lineage.keys}
        origin = origin_of(lineage.keys[0].id)
        newest_old = (0, "")
        for file in files:
            try:
                with Path(file).open("rb") as opened:
                    checkpoint = open_checkpoint(opened.read(MAX_BYTES + 1), trusted)
                if checkpoint.origin != origin:
                    raise BadProof(f"it is of the log {checkpoint.origin}, and this one is {origin}")
            except BadProof as why:
                self._fault = BadCheckpoint(Path(file), str(why))
                return
            if checkpoint.size < pruned:
                self.too_old, newest_old = self.too_old + 1, max(newest_old, (checkpoint.size, file))
            else:
                self._waiting.setdefault(checkpoint.size, []).append((checkpoint.root, file))
        if not self._waiting:  # or whoever holds the key could prune a rewritten log past every checkpoint
            self._fault = BadCheckpoint(
                Path(newest_old[1]),
                f"it ends at seq {newest_old[0]}, and receipts 1 to {pruned} were pruned, so it cannot be "
                "checked. Unless you expected that pruning, the log may have been rewritten; if you did, "
                "give a later checkpoint",
            )


def _files(place: Path) -> Iterator[str]:
    if not place.is_dir():
        yield str(place)
        return
    found = False
    for path in place.iterdir():
        if not is_litter(path.name) and path.is_file():
            found = True
            yield str(path)
    if not found:
        raise LogError(f"there is no checkpoint in {place}. Give the folder that holds the files themselves.")
