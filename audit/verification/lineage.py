"""Which key must have signed which receipt."""

from bisect import bisect_left
from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.anchor import Anchor, path_in
from gatewright.audit.errors import BadRecord, LogError
from gatewright.audit.keys import succession
from gatewright.audit.keys.files import read_key
from gatewright.audit.keys.store import public_keys
from gatewright.audit.line_checks import BadLine, VerifyingKey, check_rotation


class Lineage:
    """The keys of a log, oldest first. Only a rotation adds one: a file beside the log never does."""

    def __init__(self, home: Path, anchor: Anchor | None, paths: list[Path], given: Path | None) -> None:
        self.keys: list[VerifyingKey] = []
        self.rotations: list[bytes] = []  # their lines
        self.seqs: list[int] = []  # the last that each retired key signed
        # A bad rotation is held back, as a receipt before it may be bad too.
        self.fault: BadRecord | None = None
        for path, line in succession.find_rotations(home, anchor, paths):
            is_pruned = path == path_in(home)
            try:
                self._follow(line, anchor.seq if anchor and is_pruned else None, path)
            except BadLine as why:
                self.fault = BadRecord(path, 1, 1 if is_pruned else segments.first_seq(path), str(why))
                if is_pruned:
                    raise self.fault from None
                break
        self._root(home, anchor, paths, given)

    def key_at(self, seq: int) -> VerifyingKey:
        return self.keys[bisect_left(self.seqs, seq)]

    def _follow(self, line: bytes, pruned_through: int | None, path: Path) -> None:
        read, old, new = check_rotation(line)
        if self.keys and old.raw != self.keys[-1].raw:
            raise BadLine(f"key {old.id} is not trusted to hand on the log: its key is {self.keys[-1].id}")
        if new.raw in (key.raw for key in (*self.keys, old)):
            raise BadLine(f"key {new.id} was retired, and cannot come back")
        if pruned_through is None and read.seq != segments.first_seq(path):
            raise BadLine(f"found seq {read.seq}: receipts were removed, repeated or reordered")
        if pruned_through is not None and not max(self.seqs, default=0) < read.seq <= pruned_through:
            raise BadLine("the anchor's rotations are out of order")
        self.keys = [*(self.keys or [old]), new]
        self.rotations.append(line)
        self.seqs.append(read.seq)

    def _root(self, home: Path, anchor: Anchor | None, paths: list[Path], given: Path | None) -> None:
        """Checks the lineage against the given key, or else the one beside the log.

        Any key vouches for the whole lineage: each signed for the next, and for what came before.
        """
        path, line = (path_in(home), anchor.line) if anchor else (paths[0], segments.first_line(paths[0]))
        named = _signer(line)
        if given:
            key = VerifyingKey(read_key(given).public_bytes_raw())
            self.keys = self.keys or [key]
            if key.raw in (each.raw for each in self.keys) and (self.seqs or named in ("", key.id)):
                return
            first = self.keys[0].id if self.seqs else named
            why = f"signed by key {first}, which is not trusted: no rotation links it to key {key.id}"
            raise self.fault or BadRecord(path, 1, 1, why)
        self.keys = self.keys or [_beside(home, named)]


def _signer(line: bytes) -> str:
    try:
        return record.read_envelope(line).key
    except (ValueError, RecursionError):
        return ""  # the check of that line says what is wrong


def _beside(home: Path, wanted: str) -> VerifyingKey:
    """The public key in `home` with that id, or else any other, for the first receipt to fail against."""
    found = None
    trouble = LogError(f"there is no public key in {home / 'keys'}. Give the log's key with --key.")
    for path in public_keys(home):
        try:
            found = VerifyingKey(read_key(path).public_bytes_raw())
        except LogError as error:
            trouble = error
            continue
        if found.id == wanted:
            break
    if found is None:
        raise trouble
    return found
