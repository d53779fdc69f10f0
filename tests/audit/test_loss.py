"""A log that was cut, deleted or restored fails verification until a person signs for it."""

import shutil
from contextlib import closing
from functools import partial
from itertools import count

import pytest

from gatewright.audit import Log, LogError, Lost, diagnose, prune, recover, sign_checkpoint, verify
from support.logs import crashes, rotate, segments, write


def cut(home, lines=2):
    [segment] = segments(home)
    segment.write_bytes(b"".join(segment.read_bytes().splitlines(keepends=True)[:lines]))


def tear(home):
    [segment] = segments(home)
    segment.write_bytes(segment.read_bytes()[:-20])


def remove(*names):
    return lambda home: [shutil.rmtree(home / name) for name in names]


def sign_for(home):
    return recover(home, diagnose(home), "ada", partial(Log, home))


@pytest.mark.parametrize("later", [0, 1, 9])
@pytest.mark.parametrize("checkpointed", [False, True])
@pytest.mark.parametrize("damage", [cut, tear, remove("receipts"), remove("receipts", "keys")])
def test_a_loss_fails_however_the_log_grows_until_it_is_signed_for(tmp_path, damage, checkpointed, later):
    write(tmp_path, 4)
    if checkpointed:
        sign_checkpoint(tmp_path)
    damage(tmp_path)
    if later:
        write(tmp_path, later)
    with pytest.raises(Lost, match="had reached seq 4"):
        verify(tmp_path)

    assert sign_for(tmp_path).set_aside is None

    [loss] = verify(tmp_path).losses
    assert ("had reached seq 4" in loss.why, loss.acknowledged_by) == (True, "ada")
    assert diagnose(tmp_path) is None
    assert sign_checkpoint(tmp_path).checkpoint.size == verify(tmp_path).last_seq


@pytest.mark.parametrize("later", [0, 9])
@pytest.mark.parametrize("damage", [cut, remove("receipts"), remove("receipts", "keys")])
def test_the_homes_checkpoint_shows_a_loss_when_no_head_was_kept(tmp_path, damage, later):
    write(tmp_path, 4)
    sign_checkpoint(tmp_path)
    (tmp_path / "head").unlink()
    damage(tmp_path)
    if later:
        write(tmp_path, later)
    with pytest.raises(Lost, match="had reached seq 4"):
        verify(tmp_path)
    sign_for(tmp_path)
    assert len(verify(tmp_path).losses) == 1


def test_a_writer_sees_a_cut_back_to_its_own_last_receipt(tmp_path):
    with closing(Log(tmp_path)) as log:
        log.append("note", {})
        write(tmp_path, 1)
        cut(tmp_path, 1)
        log.append("note", {})
    with pytest.raises(Lost, match="cut back to seq 1"):
        verify(tmp_path)


def test_a_longer_log_put_in_its_place_is_a_loss(tmp_path):
    home, fork = tmp_path / "home", tmp_path / "fork"
    write(home, 1)
    shutil.copytree(home, fork)
    write(home, 1)
    shutil.copy(write(fork, 5)[0], home / "receipts")
    for _ in range(2):
        with pytest.raises(Lost, match="replaced"):
            verify(home)
        write(home, 1)


def test_signing_for_one_loss_does_not_cover_the_next(tmp_path):
    write(tmp_path, 4)
    cut(tmp_path)
    sign_for(tmp_path)
    write(tmp_path, 2)
    cut(tmp_path, 5)
    write(tmp_path, 3)
    with pytest.raises(Lost, match="had reached seq 6"):
        verify(tmp_path)


def test_pruning_does_not_hide_a_loss(tmp_path):
    write(tmp_path, 4)
    cut(tmp_path)
    paths = write(tmp_path, 3, segment_bytes=1)
    with pytest.raises(Lost):
        prune(tmp_path, max_bytes=1)
    assert segments(tmp_path) == paths


def test_a_running_writer_goes_on_once_the_loss_is_signed(tmp_path):
    with closing(Log(tmp_path)) as log:
        log.append("note", {})
        remove("receipts", "keys")(tmp_path)
        with pytest.raises(LogError, match="audit recover"):
            log.append("note", {})
        sign_for(tmp_path)
        assert log.append("note", {}) == verify(tmp_path).last_seq == 3


def test_no_crash_raises_an_alarm(tmp_path):
    for step in count():
        home = tmp_path / str(step)
        write(home, 2)
        crashed = crashes(step, partial(write, home, 2, segment_bytes=1))
        assert verify(home).head_checked
        write(home, 1)
        assert not verify(home).losses
        if not crashed:
            break
    assert step > 3


def test_a_copy_of_the_log_and_a_garbled_head_raise_no_alarm(tmp_path):
    home, copy = tmp_path / "home", tmp_path / "copy"
    write(home, 2)
    shutil.copytree(home / "receipts", copy / "receipts")
    write(home, 2)
    shutil.copytree(home / "keys", copy / "keys")
    assert not verify(copy).head_checked
    (home / "head").write_text((home / "head").read_text().replace("0004 ", "0009 "))
    assert not verify(home).head_checked
    write(home, 1)
    assert verify(home).head_checked


def restore_from_before_a_rotation(home):
    saved = segments(home)
    rotate(home)
    for path in set(segments(home)) - set(saved):
        path.unlink()


@pytest.mark.parametrize(
    "damage",
    [
        restore_from_before_a_rotation,
        lambda home: (home / "keys/signing.key").unlink(),
        lambda home: (home / "keys/digest.key").write_text("short"),
        lambda home: segments(home)[1].unlink(),
        lambda home: segments(home)[-1].write_text("junk\n"),
    ],
)
def test_a_log_that_cannot_go_on_is_set_aside_whole(tmp_path, damage):
    write(tmp_path, 3, segment_bytes=1)
    damage(tmp_path)
    before = [path.read_bytes() for path in segments(tmp_path)]

    aside = sign_for(tmp_path).set_aside

    assert [path.read_bytes() for path in segments(aside)] == before
    write(tmp_path, 1)
    [loss] = verify(tmp_path).losses
    assert aside.name in loss.why
