"""Making proofs from the log."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gatewright.audit.errors import Diverged, LogError, unusable_log
from gatewright.audit.keys.files import read_key
from gatewright.audit.keys.store import public_keys
from gatewright.audit.keys.succession import log_id
from gatewright.audit.tree import paths, proofs
from gatewright.audit.tree.checkpoint import open_checkpoint, origin_of, read_unverified
from gatewright.audit.tree.signing import sign_tree
from gatewright.audit.tree.store import Tree


def prove_inclusion(home: Path, seq: int, *, note: bytes | None = None) -> bytes:
    """Proves that a receipt is in the checkpoint `note`, by default a new one. The proof holds both."""

    def prove(tree: Tree, size: int, note: bytes) -> bytes:
        if not 1 <= seq <= size:
            raise LogError(f"there is no receipt {seq} among the {size:,} that the checkpoint covers.")
        line = tree.line(seq - 1)
        hashes = [tree.subtree(*span) for span in paths.inclusion_path(seq - 1, size)]
        return proofs.write_inclusion(line, seq - 1, hashes, note)

    return _against(home, note, prove)


def prove_consistency(home: Path, earlier: bytes, *, note: bytes | None = None) -> bytes:
    """Proves that the checkpoint `note`, by default a new one, extends the checkpoint `earlier`."""
    old = read_unverified(earlier)

    def prove(tree: Tree, size: int, note: bytes) -> bytes:
        _require_part(earlier, tree, home)
        if old.size > size:
            raise LogError(f"a checkpoint of {old.size:,} receipts is not before one of {size:,}. Swap them.")
        hashes = [tree.subtree(*span) for span in paths.consistency_path(old.size, size)]
        return proofs.write_consistency(old.size, hashes, note)

    return _against(home, note, prove)


def _against(home: Path, note: bytes | None, prove: Callable[[Tree, int, bytes], bytes]) -> bytes:
    try:
        if note is None:
            tree, (checkpoint, note, _) = sign_tree(home)
        else:
            checkpoint = read_unverified(note)
            tree = Tree(home)
            _require_part(note, tree, home)
        return prove(tree, checkpoint.size, note)
    except OSError as error:
        raise unusable_log(error, home) from error


def _require_part(note: bytes, tree: Tree, home: Path) -> None:
    checkpoint = read_unverified(note)
    if checkpoint.origin != (origin := origin_of(log_id(home))):
        raise Diverged(f"the checkpoint is of {checkpoint.origin[:100]}, and this log is {origin}.")
    if not tree.extends(checkpoint):
        how = f"cut to {tree.size:,}" if tree.size < checkpoint.size else "rewritten"
        raise Diverged(
            f"the log does not extend the checkpoint of {checkpoint.size:,} receipts: it was {how}."
        )
    trusted = {}
    for path in public_keys(home):
        with suppress(LogError):
            trusted[path.stem] = read_key(path)
    if trusted:  # or a damaged signature would show only in the other party's hands
        open_checkpoint(note, trusted)
