"""Pruning leaves a log that verifies, and says what is gone."""

import json
import tempfile
from itertools import count
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.audit import (
    BadCheckpoint,
    BadRecord,
    Log,
    LogError,
    Reader,
    lock,
    log_id,
    prune,
    record,
    sign_checkpoint,
    verify,
    verify_receipt,
)
from gatewright.audit.anchor import path_in, read_anchor
from gatewright.audit.tree import cache, pieces
from support import outside_verifier
from support.logs import checkpoint, crashes, fault, head, rotate, secret, segments, write


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_by_age_a_segment_goes_once_its_last_receipt_is_old(tmp_path):
    write(tmp_path, 6, segment_bytes=600)
    times = [receipt.time for receipt in Reader(tmp_path).read()]
    assert prune(tmp_path, before=times[1]).segments == 0
    removal = prune(tmp_path, before=times[3])
    assert (removal.segments, removal.through, removal.receipt) == (1, 2, 7)
    verified = verify(tmp_path)
    assert (verified.receipts, verified.last_seq) == (5, 7)
    assert (verified.pruned.through, verified.pruned.until, verified.pruned.receipt) == (2, times[1], 7)


def test_by_size_no_more_goes_than_must_and_the_newest_stays(tmp_path):
    paths = write(tmp_path, 4, segment_bytes=1)
    size = paths[0].stat().st_size
    assert prune(tmp_path, max_bytes=2 * size, dry_run=True).through == 2
    assert prune(tmp_path, max_bytes=2 * size - 1, dry_run=True).through == 3
    prune(tmp_path, max_bytes=0, before="9999")
    assert segments(tmp_path) == paths[-1:]


def test_a_dry_run_changes_nothing_and_foretells_the_real_one(tmp_path):
    write(tmp_path, 3, segment_bytes=1)
    before = contents(tmp_path)
    foretold = prune(tmp_path, max_bytes=0, dry_run=True)
    assert contents(tmp_path) == before
    assert prune(tmp_path, max_bytes=0) == foretold._replace(receipt=4)


def test_signs_of_tampering_are_not_pruned(tmp_path):
    first = write(tmp_path, 3, segment_bytes=1)[0]
    first.write_bytes(first.read_bytes().replace(b"note", b"nope"))
    before = contents(tmp_path)
    with pytest.raises(BadRecord):
        prune(tmp_path, max_bytes=0)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("damage", ["garbled", "wrong roots"])
def test_a_damaged_tree_cache_never_reaches_an_anchor(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(pieces, "WIDEST", 1)
    paths = write(tmp_path, 3, segment_bytes=1)
    (kept := tmp_path / "kept").write_bytes(sign_checkpoint(tmp_path).note)
    if damage == "garbled":
        (tmp_path / "tree/hashes.v1").write_bytes(b"garbled")
    else:
        summaries = cache.load(tmp_path)
        found = summaries[paths[0].name].pieces
        found[0] = msgspec.structs.replace(found[0], root=bytes(32))
        cache.save(tmp_path, summaries)
        next(tmp_path.glob("checkpoints/*")).unlink()
        with pytest.raises(LogError, match="Delete it, and prune again"):
            prune(tmp_path, max_bytes=0)
        assert (segments(tmp_path), read_anchor(tmp_path)) == (paths, None)
        (tmp_path / "tree/hashes.v1").unlink()
    assert prune(tmp_path, max_bytes=0).through == 2
    assert verify(tmp_path, checkpoints=[kept]).anchored_through == 3


def test_a_torn_line_goes_with_its_segment(tmp_path):
    [segment] = write(tmp_path, 1)
    segment.write_bytes(segment.read_bytes() + b"{")
    write(tmp_path, 1, segment_bytes=1)
    assert list(tmp_path.glob("receipts/*.torn"))
    prune(tmp_path, max_bytes=0)
    assert not list(tmp_path.glob("receipts/*.torn"))


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(["write", "rotate", 0, 2000]), max_size=8))
def test_any_history_verifies_here_and_outside_against_the_first_key(steps):
    with tempfile.TemporaryDirectory() as folder:
        idle = Log(home := Path(folder))
        [first] = home.glob("keys/*.pub")
        for step in steps:
            if step == "write":
                write(home, 3, segment_bytes=600)
            elif step == "rotate":
                rotate(home)
            else:
                prune(home, max_bytes=step)
            assert log_id(home) == first.stem
        last = idle.append("note", {})
        verified = verify(home, key=first)
        start = verified.pruned.through if verified.pruned else 0
        assert outside_verifier.verify(home, first.read_bytes()) == (last, verified.head, start)
        assert len(verified.keys) == steps.count("rotate") + 1
        assert all(verify_receipt(home, each.seq) == each.line for each in Reader(home).read())


def test_a_crash_at_any_step_leaves_a_log_that_goes_on(tmp_path):
    outcomes = set()
    for step in count():
        write(home := tmp_path / str(step), 1)
        running = Log(home)
        first, _ = rotate(home)
        write(home, 2, segment_bytes=1)
        kept = checkpoint(home, home / "kept")
        if not crashes(step, lambda home=home: prune(home, max_bytes=0)):
            break
        running.append("note", {})
        pruned = verify(home, key=first, checkpoints=[kept]).pruned
        outcomes.add(pruned and pruned.leftover_segments)
        prune(home, max_bytes=0)
        assert verify(home, key=first, checkpoints=[kept]).segments == len(segments(home)) == 1
    assert outcomes == {None, 3, 2, 1, 0}


def test_a_segment_is_not_deleted_under_its_writer(tmp_path, monkeypatch):
    monkeypatch.setattr("gatewright.audit.retention.LOCK_WAIT_SECONDS", 0.01)
    paths = write(tmp_path, 3, segment_bytes=1)
    with paths[0].open("rb") as held:
        assert lock.acquire(held.fileno(), 0)
        with pytest.raises(LogError, match="locked"):
            prune(tmp_path, max_bytes=0)
    assert segments(tmp_path) == paths


def test_verification_starts_over_when_a_pruning_overtakes_it(tmp_path):
    write(tmp_path, 4, segment_bytes=1)
    verified = verify(tmp_path, progress=lambda *_: prune(tmp_path, max_bytes=0))
    assert (verified.pruned.through, verified.last_seq) == (3, 5)


def test_a_reader_goes_on_when_a_pruning_overtakes_it(tmp_path):
    write(tmp_path, 4, segment_bytes=1)
    receipts = Reader(tmp_path).read()
    next(receipts)
    prune(tmp_path, max_bytes=0)
    assert [each.seq for each in receipts] == [4, 5]


def test_an_anchor_accounts_only_for_its_own_receipts(tmp_path):
    paths = write(tmp_path, 4, segment_bytes=1)
    prune(tmp_path, max_bytes=3 * paths[0].stat().st_size)
    paths[1].unlink()
    assert "receipts 2 to 2 are gone" in fault(tmp_path).why
    path_in(tmp_path).unlink()
    assert "receipts 1 to 2 are gone" in fault(tmp_path).why


def test_an_anchor_that_the_chain_does_not_record_is_refused(tmp_path):
    last = write(tmp_path, 3, segment_bytes=1)[-1]
    before = last.read_bytes()
    prune(tmp_path, max_bytes=0)
    last.write_bytes(before)
    assert "not in the log" in fault(tmp_path).why
    write(tmp_path, 2)
    assert "not in the log" in fault(tmp_path).why
    last.unlink()
    assert "not in the log" in fault(tmp_path).why


def test_a_segment_slipped_in_behind_the_anchor_is_caught(tmp_path):
    second = write(tmp_path, 3, segment_bytes=1)[1]
    genuine = second.read_bytes()
    prune(tmp_path, max_bytes=0)
    second.write_bytes(genuine)
    assert verify(tmp_path).pruned.leftover_segments == 1
    second.write_bytes(genuine.replace(b"note", b"nope"))
    assert fault(tmp_path).file == second


def test_checkpoints_check_from_the_anchor_on(tmp_path):
    kept = []
    for size in range(1, 5):
        write(tmp_path, 1, segment_bytes=1)
        kept.append(checkpoint(tmp_path, tmp_path / "kept" / str(size)))
    prune(tmp_path, max_bytes=0)
    verified = verify(tmp_path, checkpoints=[tmp_path / "kept"])
    assert (verified.checkpoints, verified.checkpoints_too_old, verified.anchored_through) == (2, 2, 4)
    assert verify(tmp_path, checkpoints=[kept[2]]).anchored_through == 3
    with pytest.raises(BadCheckpoint, match="ends at seq 2, and receipts 1 to 3 were pruned"):
        verify(tmp_path, checkpoints=kept[:2])


def test_the_holder_of_the_key_cannot_change_history_inside_an_anchor(tmp_path):
    last = write(tmp_path, 3, segment_bytes=1)[-1]
    kept, before, end = checkpoint(tmp_path, tmp_path / "kept"), last.read_bytes(), head(tmp_path)
    prune(tmp_path, max_bytes=0)
    honest = json.loads(read_anchor(tmp_path).line)
    fields = {name: honest[name] for name in ("through", "head", "until", "rotations")}
    line = record.seal("prune", {**fields, "hashes": ["0" * 64]}, end, secret(tmp_path))
    last.write_bytes(before + line)
    path_in(tmp_path).write_bytes(line)
    (tmp_path / "head").unlink()  # as whoever holds the key can
    assert verify(tmp_path).pruned.through == 2
    with pytest.raises(BadCheckpoint, match="rewritten"):
        verify(tmp_path, checkpoints=[kept])


def test_an_anchor_cannot_graft_a_strangers_key_onto_a_genuine_rotation(tmp_path):
    write(ours := tmp_path / "ours", 0)
    trusted, _ = rotate(ours)
    write(forged := tmp_path / "forged", 1)
    rotate(forged)
    write(forged, 1, segment_bytes=1)
    last, end = segments(forged)[-1], head(forged)
    before = last.read_bytes()
    prune(forged, max_bytes=0)
    fields = json.loads(read_anchor(forged).line)
    fields["rotations"].insert(0, segments(ours)[0].read_text().strip())
    members = {name: fields[name] for name in ("through", "head", "hashes", "until", "rotations")}
    path_in(forged).write_bytes(line := record.seal("prune", members, end, secret(forged)))
    last.write_bytes(before + line)
    assert "not trusted to hand on" in fault(forged, trusted).why
