"""The golden files were written by format 1, and must open in every release."""

from base64 import b64encode
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.audit import BadProof, LogError, check_proof, open_checkpoint, read_key
from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.keys.signed_note import verifier_key
from gatewright.audit.tree import text
from gatewright.audit.tree.checkpoint import Checkpoint

GOLDEN = Path(__file__).with_name("golden") / "v1"
TRUSTED = {"golden": read_key(GOLDEN / "key.pub")}
NOTE = (GOLDEN / "3.checkpoint").read_bytes()
FILES = ["3.checkpoint", "5.tlog-proof", "3-7.consistency"]
OTHER = SigningKey(bytes(32))


def check(name, content):
    earlier = open_checkpoint(NOTE, TRUSTED) if name.endswith("consistency") else None
    return check_proof(content, TRUSTED, earlier=earlier)


def test_the_golden_files_say_what_they_always_said():
    note, inclusion, consistency = (check(name, (GOLDEN / name).read_bytes()) for name in FILES)
    assert (note.checkpoint.size, note.receipt, note.earlier) == (3, None, None)
    assert b'"seq":5,' in inclusion.receipt
    assert (consistency.earlier, consistency.checkpoint) == (note.checkpoint, inclusion.checkpoint)
    assert verifier_key(note.checkpoint.origin, TRUSTED["golden"]) + "\n" == (GOLDEN / "key.vkey").read_text()


@pytest.mark.parametrize("name", FILES)
def test_a_change_to_any_one_byte_is_caught(name):
    good = (GOLDEN / name).read_bytes()
    for place, byte in enumerate(good):
        others = {byte ^ 1 << bit for bit in range(8)} | {*b"\n\r =0"}
        changes = [bytes([other]) for other in others - {byte}] + [b"", bytes([byte, byte])]
        for change in changes:
            try:
                check(name, good[:place] + change + good[place + 1 :])
            except BadProof:
                continue
            pytest.fail(f"byte {place} was changed to {change}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", [*FILES, "key.pub", "key.vkey"])
def test_files_open_as_windows_saves_them(name, encoding, tmp_path):
    good = (GOLDEN / name).read_bytes()
    saved = good.decode().replace("\n", "\r\n").encode(encoding)
    if name in FILES:
        assert check(name, saved) == check(name, good)
    else:
        (tmp_path / name).write_bytes(saved)
        assert read_key(tmp_path / name) == TRUSTED["golden"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (NOTE.decode("cp437").encode("utf-16"), "PowerShell"),
        (NOTE.replace(b"/", b"\0"), "control character"),
        (NOTE.decode().encode("cp1252"), "Save it again as UTF-8"),
        (NOTE.rstrip(), "does not end in a newline"),
        (b"", "empty"),
        (NOTE + NOTE.splitlines(keepends=True)[-1] * 100, "more than 100"),
        (b"\n" * (text.MAX_BYTES + 1), "bytes long"),
    ],
    ids=range(7),
)
def test_a_note_that_cannot_be_opened_says_why(saved, cause):
    with pytest.raises(BadProof, match=cause):
        open_checkpoint(saved, TRUSTED)


def test_others_signatures_are_ignored_but_never_enough():
    checkpoint = open_checkpoint(NOTE, TRUSTED)
    forged = checkpoint.sign(OTHER)
    witness = b"\xe2\x80\x94 witness.example %b\n" % b64encode(bytes(76))
    assert open_checkpoint(forged + witness + NOTE.partition(b"\n\n")[2], TRUSTED) == checkpoint
    needed = verifier_key(checkpoint.origin, OTHER.public).split("+")[1]
    with pytest.raises(BadProof, match=f"no trusted key .*{needed}"):
        open_checkpoint(forged + witness, TRUSTED)


def test_a_consistency_proof_needs_its_own_earlier_checkpoint():
    proof, earlier = (GOLDEN / "3-7.consistency").read_bytes(), open_checkpoint(NOTE, TRUSTED)
    with pytest.raises(LogError, match="--extends"):
        check_proof(proof, TRUSTED)
    for change in ({"origin": "another"}, {"size": 2}, {"root": bytes(32)}):
        with pytest.raises(BadProof):
            check_proof(proof, TRUSTED, earlier=earlier._replace(**change))
    with pytest.raises(BadProof, match="not a consistency proof"):
        check_proof(NOTE, TRUSTED, earlier=earlier)


@given(st.integers(0, (1 << 63) - 1), st.binary(min_size=32, max_size=32))
def test_a_signed_checkpoint_opens_as_it_was(size, root):
    checkpoint = Checkpoint("gatewright/any", size, root)
    assert open_checkpoint(checkpoint.sign(OTHER), {OTHER.id: OTHER.public}) == checkpoint


@given(
    st.lists(st.sampled_from([*(GOLDEN / "5.tlog-proof").read_bytes().split(b"\n"), b"\xff"]), max_size=12)
)
def test_any_jumble_of_lines_is_refused_in_words(lines):
    with pytest.raises(BadProof):
        check_proof(b"\n".join(lines), {OTHER.id: OTHER.public})
