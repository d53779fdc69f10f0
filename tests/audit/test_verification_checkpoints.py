"""A checkpoint that was kept elsewhere exposes what even the holder of the key does."""

import pytest

from gatewright.audit import BadCheckpoint, LogError, verify
from support.logs import checkpoint, rotate, write


def test_the_level_follows_what_was_given(tmp_path):
    write(tmp_path, 0)
    [key], empty = tmp_path.glob("keys/*.pub"), checkpoint(tmp_path, tmp_path / "empty")
    assert verify(tmp_path, key=key).level == "consistent"
    write(tmp_path, 2)
    assert verify(tmp_path, checkpoints=[empty]).level == "consistent"
    assert verify(tmp_path, key=key).level == "authentic"
    kept = checkpoint(tmp_path, tmp_path / "kept")
    _, later_key = rotate(tmp_path)
    verified = verify(tmp_path, key=later_key, checkpoints=[kept])
    assert (verified.level, verified.anchored_through, verified.last_seq) == ("anchored", 2, 3)


@pytest.mark.parametrize(
    ("added", "why"), [(0, "truncated: it had reached seq 4"), (5, "between seq 3 and 4")]
)
def test_cutting_and_rewriting_show(tmp_path, added, why):
    [segment] = write(tmp_path, 2)
    before = segment.read_bytes()
    checkpoint(tmp_path, tmp_path / "kept" / "early")
    write(tmp_path, 2)
    late = checkpoint(tmp_path, tmp_path / "kept" / "late")
    segment.write_bytes(before)
    (tmp_path / "head").unlink()  # as whoever holds the key can
    write(tmp_path, added)
    checkpoint(tmp_path, tmp_path / "kept" / "newest")
    assert verify(tmp_path).receipts == 2 + added
    with pytest.raises(BadCheckpoint, match=why) as caught:
        verify(tmp_path, checkpoints=[late.parent])
    assert caught.value.file == late


def test_a_log_swapped_with_its_keys_fails_even_beside_a_checkpoint_of_its_own(tmp_path):
    for name in ("ours", "theirs"):
        write(tmp_path / name, 2)
        checkpoint(tmp_path / name, tmp_path / "kept" / name)
    with pytest.raises(BadCheckpoint, match="no trusted key"):
        verify(tmp_path / "theirs", checkpoints=[tmp_path / "kept"])


def test_a_change_to_any_byte_of_a_checkpoint_is_caught(tmp_path):
    write(tmp_path, 1)
    note = (kept := checkpoint(tmp_path, tmp_path / "kept")).read_bytes()
    for index, byte in enumerate(note):
        kept.write_bytes(note[:index] + bytes([byte ^ 1]) + note[index + 1 :])
        with pytest.raises(BadCheckpoint):
            verify(tmp_path, checkpoints=[kept])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_keys_and_checkpoints_are_read_as_windows_saves_them(tmp_path, encoding):
    write(tmp_path, 1)
    [key], kept = tmp_path.glob("keys/*.pub"), checkpoint(tmp_path, tmp_path / "kept")
    for path in (key, kept):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert verify(tmp_path, key=key, checkpoints=[kept]).level == "anchored"


def test_a_folder_must_hold_some_checkpoints_and_not_too_many(tmp_path, monkeypatch):
    write(tmp_path, 1)
    (folder := tmp_path / "kept").mkdir()
    (folder / ".DS_Store").touch()
    with pytest.raises(LogError, match="no checkpoint in"):
        verify(tmp_path, checkpoints=[folder])
    monkeypatch.setattr("gatewright.audit.verification.checkpoints.MAX_CHECKPOINTS", 1)
    with pytest.raises(LogError, match="more than 1 "):
        verify(tmp_path, checkpoints=[checkpoint(tmp_path, folder / "one"), folder])
