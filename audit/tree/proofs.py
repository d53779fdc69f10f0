"""Proofs as files, and their checks, which need no log.

Inclusion is c2sp.org/tlog-proof, with the receipt as its extra data. Consistency is the body of an
`add-checkpoint` request in c2sp.org/tlog-witness.
"""

from collections.abc import Iterable
from typing import NamedTuple

from gatewright.audit import record
from gatewright.audit.errors import BadProof, LogError
from gatewright.audit.record import to_base64
from gatewright.audit.tree import paths, text
from gatewright.audit.tree.checkpoint import Checkpoint, Trusted, open_checkpoint
from gatewright.audit.tree.frontier import hash_leaf

_INCLUSION = "c2sp.org/tlog-proof@v1"
_MAX_LINES = 3 + 65  # before the checkpoint


class VerifiedProof(NamedTuple):
    """What a proof or a checkpoint established, once it was verified."""

    checkpoint: Checkpoint
    receipt: bytes | None = None  # a line of that tree, without its newline
    earlier: Checkpoint | None = None  # a tree that it extends


def write_inclusion(line: bytes, index: int, hashes: Iterable[bytes], note: bytes) -> bytes:
    return _write([_INCLUSION, f"extra {to_base64(line)}", f"index {index}"], hashes, note)


def write_consistency(old: int, hashes: Iterable[bytes], note: bytes) -> bytes:
    return _write([f"old {old}"], hashes, note)


def check_proof(saved: bytes, trusted: Trusted, *, earlier: Checkpoint | None = None) -> VerifiedProof:
    """Check either kind of proof, or a bare checkpoint. Raises BadProof.

    A consistency proof needs the `earlier` checkpoint, which the caller has opened; nothing else takes one.
    """
    front, _, note = text.decode(saved).partition("\n\n")
    lines = front.split("\n", _MAX_LINES)
    if lines[0].startswith("old "):
        if earlier is None:
            raise LogError(
                "this is a consistency proof. Give the checkpoint that it starts from, with --extends."
            )
        return _check_consistency(lines, open_checkpoint(note.encode(), trusted), earlier)
    if earlier is not None:
        raise BadProof("it is not a consistency proof, so it shows nothing about the earlier checkpoint")
    if lines[0] == _INCLUSION:
        return _check_inclusion(lines[1:], open_checkpoint(note.encode(), trusted))
    if lines[0].startswith("c2sp.org/tlog-proof@"):
        raise BadProof("its format is unknown to this version of Gatewright")
    return VerifiedProof(open_checkpoint(saved, trusted))


def _check_inclusion(lines: list[str], checkpoint: Checkpoint) -> VerifiedProof:
    line = text.from_base64(_field(lines, 0, "extra"), "the receipt")
    index = text.read_number(_field(lines, 1, "index"), "the index")
    paths.check_inclusion(hash_leaf(line), index, checkpoint.size, checkpoint.root, _hashes(lines[2:]))
    try:
        seq = record.read_envelope(line).seq
        line.decode()
    except (ValueError, RecursionError):
        raise BadProof("the leaf is not a receipt") from None
    if seq != index + 1:
        raise BadProof(f"the receipt has seq {seq}, but stands in the place of {index + 1}")
    return VerifiedProof(checkpoint, receipt=line)


def _check_consistency(lines: list[str], checkpoint: Checkpoint, earlier: Checkpoint) -> VerifiedProof:
    if earlier.origin != checkpoint.origin:
        raise BadProof("the two checkpoints are of different logs")
    old = text.read_number(_field(lines, 0, "old"), "the old size")
    if old != earlier.size:
        raise BadProof(f"it starts from {old:,} receipts, and the earlier checkpoint has {earlier.size:,}")
    paths.check_consistency(old, earlier.root, checkpoint.size, checkpoint.root, _hashes(lines[1:]))
    return VerifiedProof(checkpoint, earlier=earlier)


def _write(front: list[str], hashes: Iterable[bytes], note: bytes) -> bytes:
    return "\n".join([*front, *map(to_base64, hashes), "", text.decode(note)]).encode()


def _field(lines: list[str], place: int, name: str) -> str:
    if place >= len(lines) or not lines[place].startswith(f"{name} "):
        raise BadProof(f"its `{name}` line is missing")
    return lines[place].removeprefix(f"{name} ")


def _hashes(lines: list[str]) -> list[bytes]:
    return [text.read_hash(line, "a line of the proof") for line in lines]
