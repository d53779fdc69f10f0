"""Verification accepts what writers leave, and names the first thing that they did not."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import pytest

from gatewright.audit import BadRecord, Log, LogError, NoLog, verify, verify_receipt
from gatewright.audit.record import MAX_LINE_BYTES
from support import outside_verifier
from support.logs import fault, segments, write

GOLDEN = Path(__file__).parent / "golden" / "v1"
PRUNED = GOLDEN.with_name("v1-pruned")


def test_the_golden_log_still_verifies() -> None:
    verified = verify(GOLDEN)
    assert (verified.receipts, verified.segments, verified.recoveries) == (5, 2, 1)


@pytest.mark.parametrize("key", sorted(PRUNED.glob("keys/*.pub")), ids=lambda path: path.stem)
def test_the_golden_pruned_log_still_verifies(key: Path) -> None:
    verified = verify(PRUNED, key=key, checkpoints=[PRUNED / "kept"])
    assert (verified.pruned.through, verified.anchored_through, verified.last_seq) == (3, 5, 7)
    assert (len(verified.keys), verified.checkpoints, verified.checkpoints_too_old) == (3, 2, 1)


@pytest.mark.parametrize("key", sorted(GOLDEN.parent.glob("v1*/keys/*.pub")), ids=lambda path: path.stem)
def test_the_format_page_is_enough_for_a_verifier(key: Path) -> None:
    home = key.parents[1]
    notes = [path.read_bytes() for path in home.glob("kept/[35].txt")]
    verified = verify(home)
    assert outside_verifier.verify(home, key.read_bytes(), notes)[:2] == (verified.last_seq, verified.head)
    with pytest.raises(ValueError, match=r"key|trust"):
        outside_verifier.verify(PRUNED if home == GOLDEN else GOLDEN, key.read_bytes())


def test_a_change_to_any_byte_of_a_rotated_and_pruned_log_is_caught(tmp_path: Path) -> None:
    home = shutil.copytree(PRUNED, tmp_path / "copy")
    key = home / "keys" / f"{verify(home).keys[0]}.pub"
    for path in home.glob("receipts/*"):
        with path.open("r+b", buffering=0) as file:
            for index, byte in enumerate(file.read()):
                os.pwrite(file.fileno(), bytes([byte ^ 1 << index % 8]), index)
                fault(home, key if index % 3 else None)
                if index % 50 == 0:
                    with pytest.raises(ValueError):  # noqa: PT011
                        outside_verifier.verify(home, key.read_bytes())
                os.pwrite(file.fileno(), bytes([byte]), index)
    assert verify(home).last_seq == 7


def test_one_receipt_is_checked_by_its_signature_and_its_link(tmp_path: Path) -> None:
    log = Log(tmp_path)
    for number in range(6):
        log.append("note", {"number": number, "filler": "x" * 100_000})
    [segment] = segments(tmp_path)
    segment.write_bytes(segment.read_bytes().replace(b'"number":3', b'"number":7'))
    lines = segment.read_bytes().splitlines()
    assert [verify_receipt(tmp_path, seq) for seq in (1, 2, 3, 6)] == [*lines[:3], lines[5]]
    for seq, why in ((4, "signature"), (5, "prev")):
        with pytest.raises(BadRecord, match=f"line {seq}, seq {seq}: .*{why}"):
            verify_receipt(tmp_path, seq)
    for home, seq, why in ((tmp_path, 0, "no receipt"), (tmp_path, 7, "no receipt"), (PRUNED, 3, "pruned")):
        with pytest.raises(LogError, match=why):
            verify_receipt(home, seq)


def test_a_change_to_any_byte_is_caught(tmp_path: Path) -> None:
    [segment] = write(tmp_path, 2)
    original = segment.read_bytes()
    with segment.open("r+b", buffering=0) as file:
        for index, byte in enumerate(original):
            file.seek(0)
            file.write(original[:index] + bytes([byte ^ 1]) + original[index + 1 :])
            assert fault(tmp_path).seq == original.count(b"\n", 0, index) + 1


def respell_signature(line: bytes) -> bytes:
    last = line.index(b'=="') - 1  # its low four bits carry nothing
    return line[:last] + bytes([line[last] + 1]) + line[last + 1 :]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda line: line.replace(b'"number":1', b'"number":7'), "signature"),
        (lambda line: line.replace(b'"number":1', b'"number": 1'), "canonical"),
        (lambda line: line.replace(b'"number":1', b'"number":7,"number":1'), "canonical"),
        (lambda line: line.replace(b"\n", b"\r\n"), "canonical"),
        (lambda line: line.replace(b'"v":1', b'"v":2'), "format 2"),
        (respell_signature, "base64"),
        (lambda line: b"", "found seq 3"),
        (lambda line: b"\n" + line, "not a receipt"),
        (lambda line: b'{"a":' + b"[" * 100_000 + b"\n", "not a receipt"),
        (lambda line: b" " * MAX_LINE_BYTES + line, "longer than"),
    ],
)
def test_the_first_bad_record_is_named(tmp_path: Path, change: Callable[[bytes], bytes], why: str) -> None:
    [segment] = write(tmp_path, 3)
    first, second, third = segment.read_bytes().splitlines(keepends=True)
    segment.write_bytes(first + change(second) + third)
    bad = fault(tmp_path)
    assert (bad.file, bad.line, bad.seq) == (segment, 2, 2)
    assert why in bad.why


def test_a_signed_receipt_from_another_history_breaks_the_chain(tmp_path: Path) -> None:
    [segment] = write(tmp_path, 2)
    second = segment.read_bytes().splitlines(keepends=True)[1]
    segment.write_bytes(b"")
    (tmp_path / "head").unlink()  # as whoever holds the key can
    write(tmp_path, 1)
    segment.write_bytes(segment.read_bytes() + second)
    assert "prev" in fault(tmp_path).why


@pytest.mark.parametrize("index", [0, 1])
def test_a_missing_segment_is_caught(tmp_path: Path, index: int) -> None:
    write(tmp_path, 3, segment_bytes=1)[index].unlink()
    assert fault(tmp_path).seq == index + 1


def test_a_misnamed_or_stray_file_is_caught(tmp_path: Path) -> None:
    last = write(tmp_path, 2, segment_bytes=1)[-1]
    moved = last.rename(last.with_name("0000000000000009.jsonl"))
    assert "named for seq 9" in fault(tmp_path).why
    stray = moved.rename(last.with_name("extra.jsonl"))
    assert fault(tmp_path).file == stray


def test_only_the_last_segment_may_be_unfinished(tmp_path: Path) -> None:
    first, last = write(tmp_path, 2, segment_bytes=1)
    last.write_bytes(last.read_bytes() + b'{"a')
    assert verify(tmp_path).unfinished_bytes == 3
    first.write_bytes(first.read_bytes() + b'{"a')
    assert "unfinished" in fault(tmp_path).why


def test_a_given_key_exposes_a_log_that_was_swapped_with_its_keys(tmp_path: Path) -> None:
    write(tmp_path, 1)
    [ours], [theirs] = tmp_path.glob("keys/*.pub"), GOLDEN.glob("keys/*.pub")
    assert verify(tmp_path, key=ours).keys == [ours.stem]
    assert "not trusted" in fault(tmp_path, key=theirs).why


def test_no_log_and_no_key_are_errors(tmp_path: Path) -> None:
    with pytest.raises(NoLog):
        verify(tmp_path)
    [segment] = write(tmp_path, 1)
    with pytest.raises(LogError, match="not an Ed25519 public key"):
        verify(tmp_path, key=segment)
    shutil.rmtree(tmp_path / "keys")
    with pytest.raises(LogError, match="no public key"):
        verify(tmp_path)


def test_a_log_verifies_while_it_is_written(tmp_path: Path) -> None:
    write(tmp_path, 1)
    code = """import sys, pathlib, audit
log = audit.Log(pathlib.Path(sys.argv[1]), segment_bytes=50_000)
for _ in range(300):
    log.append("note", {"filler": "x" * 9000})"""
    with subprocess.Popen([sys.executable, "-c", code, str(tmp_path)]) as writer:
        counts = []
        while writer.poll() is None:
            counts.append(verify(tmp_path).receipts)
    assert counts == sorted(counts)
    assert verify(tmp_path).receipts == 301


def test_memory_does_not_grow_with_the_log(tmp_path: Path) -> None:
    log = Log(tmp_path)
    for _ in range(300):
        log.append("note", {"filler": "x" * 20_000})
    tracemalloc.start()
    try:
        assert verify(tmp_path).receipts == 300
        assert tracemalloc.get_traced_memory()[1] < 1_500_000
    finally:
        tracemalloc.stop()
