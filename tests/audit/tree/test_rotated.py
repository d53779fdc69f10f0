"""A checkpoint carries the rotations that lead to its key."""

from pathlib import Path

import pytest

from gatewright.audit import (
    BadCheckpoint,
    BadProof,
    check_proof,
    open_checkpoint,
    prove_inclusion,
    prune,
    read_key,
    sign_checkpoint,
    verify,
)
from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.keys import rotation
from gatewright.audit.keys.succession import rotations
from support import trees
from support.logs import head, rotate, secret, write

GOLDEN = Path(__file__).with_name("golden") / "v1-rotated"
STRANGER = SigningKey(b"s" * 32)


def only(path):
    return {"given": read_key(path)}


@pytest.mark.parametrize("pruned", [False, True])
def test_any_earlier_key_checks_a_proof_and_no_later_one(tmp_path, pruned):
    write(tmp_path, 2)
    early = sign_checkpoint(tmp_path).note
    first, second = rotate(tmp_path)
    _, third = rotate(tmp_path)
    write(tmp_path, 2, segment_bytes=1)
    if pruned:
        assert prune(tmp_path, max_bytes=0).through == 5
    for key in (first, second, third):
        assert b'"seq":6,' in check_proof(prove_inclusion(tmp_path, 6), only(key)).receipt
    with pytest.raises(BadProof, match="no trusted key"):
        open_checkpoint(early, only(second))


def test_only_a_trusted_key_can_name_a_successor(tmp_path):
    write(tmp_path, 2)
    retired = secret(tmp_path)
    first, _ = rotate(tmp_path)
    checkpoint, [genuine] = sign_checkpoint(tmp_path).checkpoint, rotations(tmp_path)
    unrelated = rotation.seal(head(tmp_path), SigningKey(bytes(32)), STRANGER)[:-1]
    handed = rotation.seal(head(tmp_path), retired, STRANGER)[:-1]
    unsigned = handed.replace(b'"seq":4', b'"seq":3')
    for lines, size, why in [
        ([genuine], 3, "no trusted key"),
        ([genuine, unrelated], 4, "no trusted key"),
        ([unsigned], 3, "signature does not match"),
        ([handed], 3, "past the checkpoint's end"),
        ([b"[]"], 3, "is bad"),
    ]:
        with pytest.raises(BadProof, match=why):
            open_checkpoint(checkpoint._replace(size=size).sign(STRANGER, lines), only(first))


def test_a_rotation_that_was_cut_off_is_named_as_truncation(tmp_path):
    write(tmp_path, 2)
    first, _ = rotate(tmp_path)
    (tmp_path / "kept").write_bytes(sign_checkpoint(tmp_path).note)
    trees.cut(tmp_path, 1)
    with pytest.raises(BadCheckpoint, match="truncated"):
        verify(tmp_path, key=first, checkpoints=[tmp_path / "kept"])


def test_the_golden_proof_holds_and_not_with_any_byte_changed():
    good, trusted = (GOLDEN / "1.tlog-proof").read_bytes(), only(GOLDEN / "first.pub")
    assert check_proof(good, trusted).checkpoint.size == 4
    for place, byte in enumerate(good):
        with pytest.raises(BadProof):
            check_proof(good[:place] + bytes([byte ^ 1]) + good[place + 1 :], trusted)
