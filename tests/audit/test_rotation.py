"""One key hands the log to the next, and nothing else does."""

import shutil
import subprocess
import sys
from itertools import count

import pytest

from gatewright.audit import BadRecord, Log, LogError, log_id, record, verify, verify_receipt
from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.keys import rotation
from gatewright.audit.keys.succession import rotations
from support.logs import crashes, fault, head, rotate, secret, segments, write

STRANGER = SigningKey(b"s" * 32)


def begin_segment(home, line):
    (home / "receipts" / f"{head(home).seq + 1:016}.jsonl").write_bytes(line)


@pytest.mark.parametrize("before", [0, 2])
def test_every_key_that_a_log_has_had_vouches_for_all_of_it(tmp_path, before):
    write(tmp_path, before)
    first, second = rotate(tmp_path)
    write(tmp_path, 1)
    _, third = rotate(tmp_path)
    for key in (first, second, third):
        verified = verify(tmp_path, key=key)
        assert (verified.level, verified.receipts) == ("authentic", before + 3)
        assert verified.keys == [first.stem, second.stem, third.stem]
    assert log_id(tmp_path) == first.stem
    assert [rotation.read(line).key for line in rotations(tmp_path)] == [first.stem, second.stem]


def test_the_old_secret_is_gone_and_digests_stay(tmp_path):
    log = Log(tmp_path)
    old, digest = (tmp_path / "keys/signing.key").read_bytes(), log.digest(b"x")
    log.rotate()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(old in path.read_bytes() or path.stat().st_mode & 0o077 for path in files)
    assert Log(tmp_path).digest(b"x") == digest


def test_a_secret_behind_a_link_is_not_left_to_live_on(tmp_path):
    write(tmp_path, 1)
    (tmp_path / "keys/signing.key").rename(tmp_path / "elsewhere")
    (tmp_path / "keys/signing.key").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(LogError, match="is a link"):
        rotate(tmp_path)
    assert verify(tmp_path).receipts == 1


def test_an_idle_writer_follows_several_rotations(tmp_path):
    idle = Log(tmp_path)
    idle.append("note", {})
    for _ in range(3):
        rotate(tmp_path)
        write(tmp_path, 1)
    assert idle.append("note", {}) == verify(tmp_path).receipts == 8


def test_no_append_is_refused_while_keys_rotate_and_segments_are_pruned(tmp_path):
    write(tmp_path, 1)
    [first] = tmp_path.glob("keys/*.pub")
    start = """import pathlib, select, sys, audit
home = pathlib.Path(sys.argv[1])
log = audit.Log(home, segment_bytes=4000)
"""
    appending = "print(flush=True)\nwhile not select.select([0], [], [], 0.003)[0]: log.append('note', {})"
    tending = "for _ in range(8): log.rotate(); audit.prune(home, max_bytes=6000)"

    def python(code):
        command = [sys.executable, "-c", start + code, tmp_path]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    with python(appending) as one, python(appending) as other:
        assert one.stdout.readline() == other.stdout.readline() == b"\n"
        with python(tending) as tender:
            while tender.poll() is None:
                try:
                    verify(tmp_path, key=first)
                except LogError as error:
                    assert "kept being pruned" in str(error)  # noqa: PT017
    assert (one.returncode, other.returncode, tender.returncode) == (0, 0, 0)
    verified = verify(tmp_path, key=first)
    assert (len(verified.keys), verified.pruned.leftover_segments) == (9, 0)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("before", [0, 1])
def test_a_crash_at_any_step_leaves_a_log_that_goes_on(tmp_path, before, restart):
    outcomes = set()
    for step in count():
        write(home := tmp_path / str(step), before)
        running, [first] = Log(home), home.glob("keys/*.pub")
        if not crashes(step, Log(home).rotate):
            break
        verify(home, key=first)
        (Log(home) if restart else running).append("note", {})
        signers = verify(home, key=first).keys
        assert secret(home).id == signers[-1]
        outcomes.add(len(signers))
        rotate(home)
        assert len(verify(home, key=first).keys) == len(signers) + 1
    assert outcomes == {1, 2}


def test_a_retired_key_signs_nothing_later(tmp_path):
    write(tmp_path, 1)
    retired = secret(tmp_path)
    first, _ = rotate(tmp_path)
    begin_segment(tmp_path, record.seal("note", {}, head(tmp_path), retired))
    assert fault(tmp_path).seq == fault(tmp_path, first).seq == 3
    with pytest.raises(BadRecord, match="not trusted"):
        verify_receipt(tmp_path, 3)


@pytest.mark.parametrize("way", ["hands on", "comes back"])
def test_a_retired_key_takes_no_part_in_a_later_rotation(tmp_path, way):
    write(tmp_path, 1)
    retired = secret(tmp_path)
    rotate(tmp_path)
    old, new = (retired, STRANGER) if way == "hands on" else (secret(tmp_path), retired)
    begin_segment(tmp_path, rotation.seal(head(tmp_path), old, new))
    assert fault(tmp_path).seq == 3


def test_a_public_key_dropped_beside_the_log_gains_nothing(tmp_path):
    write(ours := tmp_path / "ours", 1)
    write(theirs := tmp_path / "theirs", 1)
    shutil.copy(next(theirs.glob("keys/*.pub")), ours / "keys")
    (ours / "keys/0.pub").write_text("junk")
    assert verify(ours).receipts == 1
    begin_segment(ours, record.seal("note", {}, head(ours), secret(theirs)))
    assert fault(ours).seq == 2


def test_a_forged_log_cannot_be_handed_to_a_trusted_key(tmp_path):
    write(ours := tmp_path / "ours", 1)
    write(forged := tmp_path / "forged", 1)
    pretender = SigningKey(b"p" * 32)
    pretender.public = secret(ours).public
    begin_segment(forged, rotation.seal(head(forged), secret(forged), pretender))
    assert "did not accept" in fault(forged, next(ours.glob("keys/*.pub"))).why


def test_the_newest_key_exposes_a_branch_made_with_a_stolen_old_one(tmp_path):
    write(ours := tmp_path / "ours", 1)
    stolen = shutil.copytree(ours, tmp_path / "stolen")
    _, newest = rotate(ours)
    rotate(stolen)
    assert "no rotation links it" in fault(stolen, newest).why


def test_a_rotation_counts_only_at_the_start_of_a_segment(tmp_path):
    [segment] = write(tmp_path, 1)
    rotate(tmp_path)
    last = segments(tmp_path)[-1]
    segment.write_bytes(segment.read_bytes() + last.read_bytes())
    last.unlink()
    assert "begin a segment" in fault(tmp_path).why


def test_a_bad_receipt_before_a_bad_rotation_is_the_one_named(tmp_path):
    write(tmp_path, 2)
    rotate(tmp_path)
    for segment in segments(tmp_path):
        segment.write_bytes(segment.read_bytes().replace(b'"time":"2', b'"time":"1'))
    assert fault(tmp_path).seq == 1


def test_no_caller_can_append_a_rotation(tmp_path):
    with pytest.raises(LogError, match="audit rotate"):
        Log(tmp_path).append("rotation", {})
