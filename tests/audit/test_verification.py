"""Verification accepts what writers leave, and names the first thing that they did not."""

import base64
import hashlib
import json
import shutil
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import pytest
import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from audit import BadRecord, Log, LogError, NoLog, verify
from audit.record import MAX_LINE_BYTES

GOLDEN = Path(__file__).parent / "golden" / "v1"


def write(home: Path, count: int, segment_bytes: int = 10**9) -> list[Path]:
    home.mkdir(exist_ok=True)
    log = Log(home, segment_bytes=segment_bytes)
    for number in range(count):
        log.append("note", {"number": number})
    return sorted((home / "receipts").glob("*.jsonl"))


def fault(home: Path, key: Path | None = None) -> BadRecord:
    with pytest.raises(BadRecord) as caught:
        verify(home, key=key)
    return caught.value


def test_the_golden_log_still_verifies() -> None:
    verified = verify(GOLDEN)
    assert (verified.receipts, verified.segments, verified.recoveries) == (5, 2, 1)


@pytest.mark.parametrize("fresh", [False, True], ids=["golden", "fresh"])
def test_the_steps_in_the_manual_are_enough_for_a_verifier(tmp_path: Path, fresh: bool) -> None:
    home = tmp_path if fresh else GOLDEN
    write(tmp_path, 5, segment_bytes=1000)
    [pem] = home.glob("keys/*.pub")
    key = load_pem_public_key(pem.read_bytes())
    assert isinstance(key, Ed25519PublicKey)
    previous = "0" * 64
    lines = b"".join(path.read_bytes() for path in sorted(home.glob("receipts/*.jsonl"))).splitlines()
    for seq, line in enumerate(lines, 1):
        receipt = json.loads(line, parse_int=float)
        assert rfc8785.dumps(receipt) == line
        assert (receipt["v"], receipt["seq"], receipt["prev"]) == (1, seq, previous)
        assert receipt["key"] == hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]
        signature = base64.b64decode(receipt.pop("sig"))
        key.verify(signature, b"gatewright receipt v1\n" + rfc8785.dumps(receipt))
        previous = hashlib.sha256(b"\0" + line).hexdigest()
    assert previous == verify(home).head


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
    for _ in range(400):
        log.append("note", {"filler": "x" * 20_000})
    tracemalloc.start()
    try:
        assert verify(tmp_path).receipts == 400
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
