"""Reading and following."""

from pathlib import Path

import pytest

from gatewright.audit import BadRecord, Log, LogError, NoLog, Reader


def seqs(reader: Reader) -> list[int]:
    return [receipt.seq for receipt in reader.read()]


def test_each_read_gives_what_is_new_across_segments_and_tears(tmp_path: Path) -> None:
    reader = Reader(tmp_path)
    with pytest.raises(NoLog):
        seqs(reader)
    log = Log(tmp_path, segment_bytes=700)
    assert seqs(reader) == []
    assert [log.append("note", {}) for _ in range(3)] == seqs(reader)
    with max(tmp_path.glob("receipts/*.jsonl")).open("ab") as segment:
        segment.write(b'{"torn')
    assert seqs(reader) == []
    log.append("note", {})
    assert [receipt.kind for receipt in reader.read()] == ["recovery", "note"]


def test_reading_from_a_seq_does_not_open_earlier_segments(tmp_path: Path) -> None:
    log = Log(tmp_path, segment_bytes=700)
    for _ in range(5):
        log.append("note", {})
    min(tmp_path.glob("receipts/*.jsonl")).write_bytes(b"junk\n")
    assert seqs(Reader(tmp_path, start=4)) == [4, 5]
    with pytest.raises(BadRecord, match="line 1, seq 1"):
        seqs(Reader(tmp_path))


def test_a_follower_notices_truncation(tmp_path: Path) -> None:
    Log(tmp_path).append("note", {})
    reader = Reader(tmp_path)
    assert seqs(reader) == [1]
    min(tmp_path.glob("receipts/*.jsonl")).write_bytes(b"")
    with pytest.raises(LogError, match="truncated"):
        seqs(reader)
