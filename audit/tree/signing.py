"""Signing the log's tree, and never one that contradicts a tree signed before."""

from pathlib import Path
from typing import NamedTuple

from gatewright.audit import atomic, record
from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.errors import Diverged, LogError, unusable_log
from gatewright.audit.keys import rotation, succession
from gatewright.audit.keys.signed_note import verifier_key
from gatewright.audit.keys.store import load_secrets
from gatewright.audit.keys.succession import log_id
from gatewright.audit.line_checks import BadLine, VerifyingKey, check_line, check_rotation
from gatewright.audit.lock import locked
from gatewright.audit.tree.checkpoint import Checkpoint, origin_of
from gatewright.audit.tree.store import Tree, consistent_tree, last_signed_path

LOCK_WAIT_SECONDS = 120.0  # whoever has it may be hashing a long log for the first time


class SignedCheckpoint(NamedTuple):
    checkpoint: Checkpoint
    note: bytes
    verifier_key: str


class _OtherKey(LogError):
    pass


def sign_checkpoint(home: Path) -> SignedCheckpoint:
    """Signs the log's current tree.

    Raises BadRecord or Diverged if the log is damaged, and LogError if it cannot be used.
    """
    return sign_tree(home)[1]


def sign_tree(home: Path) -> tuple[Tree, SignedCheckpoint]:
    try:
        folder = last_signed_path(home).parent
        if not (home / "keys" / "signing.key").exists():
            raise LogError(
                f"{home / 'keys'} has no signing.key, so no checkpoint can be signed here. "
                "In a copy of a log, `audit prove --checkpoint FILE` uses one that was signed before."
            )
        with locked(folder, LOCK_WAIT_SECONDS):
            try:
                return _sign(home)
            except (FileNotFoundError, _OtherKey):  # a pruning or a rotation may have come between
                return _sign(home)
    except OSError as error:
        raise unusable_log(error, home / "checkpoints") from error


def _sign(home: Path) -> tuple[Tree, SignedCheckpoint]:
    tree = consistent_tree(home)
    key, _ = load_secrets(home, create=False)
    if tree.size:
        _require_ours(tree.line(tree.size - 1), key)
    checkpoint = Checkpoint(origin_of(log_id(home)), tree.size, tree.root(tree.size))
    rotations = [line for line in succession.rotations(home) if record.read_envelope(line).seq <= tree.size]
    note = checkpoint.sign(key, rotations)
    kept = last_signed_path(home)
    if not kept.exists() or kept.read_bytes() != note:
        atomic.replace_file(kept, note)  # before anyone sees it
    return tree, SignedCheckpoint(checkpoint, note, verifier_key(checkpoint.origin, key.public))


def _require_ours(line: bytes, key: SigningKey) -> None:
    """Checks that our key signed the log's last line.

    The lines are a chain, so our signature on the last shows that nobody without the key changed any.
    """
    envelope = record.read_envelope(line)
    try:
        if rotation.signer_after(envelope, line) != key.id:
            raise _OtherKey(
                f"keys/signing.key is not the key that follows seq {envelope.seq}. Restore that key. "
                "If a rotation was interrupted, the next receipt completes it."
            )
        if envelope.kind == rotation.KIND:
            check_rotation(line + b"\n")
        else:
            check_line(line + b"\n", None, VerifyingKey(key.public.public_bytes_raw()))
    except (BadLine, ValueError, RecursionError):
        raise Diverged(
            f"the log was changed: the signature of seq {envelope.seq} does not match. "
            "`gatewright audit verify` finds the first bad receipt."
        ) from None
