"""Appending: alone, in company, and when the disk or the files misbehave."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from gatewright.audit import Log, LogError, Reader, verify
from gatewright.audit.record import MAX_LINE_BYTES


def segments(home: Path) -> list[Path]:
    return sorted((home / "receipts").glob("*.jsonl"))


def receipts(home: Path) -> list[dict[str, Any]]:
    assert verify(home).unfinished_bytes == 0
    return [receipt.fields for receipt in Reader(home).read()]


def add(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def python(home: Path, code: str) -> subprocess.Popen[str]:
    opening = "import os, sys, pathlib; from gatewright.audit import *; home = pathlib.Path(sys.argv[1])\n"
    command = [sys.executable, "-c", opening + code, str(home)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_a_new_writer_continues_the_chain(tmp_path: Path) -> None:
    fields = {"large": 1e20, "é": [1.0, None], "sign": "x" * 200_000}
    assert [Log(tmp_path).append("note", fields) for _ in range(3)] == [1, 2, 3]
    assert all(fields.items() <= receipt.items() for receipt in receipts(tmp_path))


def test_segments_keep_to_their_size_and_are_named_by_first_seq(tmp_path: Path) -> None:
    log = Log(tmp_path, segment_bytes=1000)
    for _ in range(10):
        log.append("note", {})
    assert len(receipts(tmp_path)) == 10
    assert len(segments(tmp_path)) == 4
    for path in segments(tmp_path):
        assert path.stat().st_size <= 1000
        assert int(path.stem) == json.loads(path.read_bytes().splitlines()[0])["seq"]


def test_a_writer_with_room_left_follows_one_that_began_a_new_segment(tmp_path: Path) -> None:
    roomy, cramped = Log(tmp_path), Log(tmp_path, segment_bytes=1)
    assert [log.append("note", {}) for log in (roomy, cramped, cramped, roomy)] == [1, 2, 3, 4]
    assert len(receipts(tmp_path)) == 4


def test_processes_that_start_together_share_one_key_and_one_chain(tmp_path: Path) -> None:
    code = """print(flush=True); input()
log = Log(home, segment_bytes=5000)
print([log.append("note", {"pid": os.getpid()}) for _ in range(150)])"""
    writers = [python(tmp_path, code) for _ in range(5)]
    for writer in writers:
        assert writer.stdout
        writer.stdout.readline()
    with ThreadPoolExecutor(len(writers)) as pool:
        outputs = list(pool.map(lambda writer: writer.communicate("\n")[0], writers))
    claimed = {seq: w.pid for w, output in zip(writers, outputs, strict=True) for seq in json.loads(output)}
    assert len(claimed) == 750
    assert claimed == {receipt["seq"]: receipt["pid"] for receipt in receipts(tmp_path)}
    assert len(list((tmp_path / "keys").iterdir())) == 3


def test_threads_share_one_writer(tmp_path: Path) -> None:
    log = Log(tmp_path, segment_bytes=20_000)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: log.append("note", {}), range(400))) == list(range(1, 401))
    assert len(receipts(tmp_path)) == 400


def test_a_stopped_holder_of_the_lock_is_an_error_until_it_goes(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("gatewright.audit.log.LOCK_WAIT_SECONDS", 0.05)
    log = Log(tmp_path)
    stop_in_write = f"os.pwrite = lambda *_: os.kill(os.getpid(), {signal.SIGSTOP:d})\n"
    with python(tmp_path, stop_in_write + "Log(home).append('note', {})") as holder:
        try:
            os.waitpid(holder.pid, os.WUNTRACED)
            with pytest.raises(LogError, match="locked"):
                log.append("note", {})
            assert verify(tmp_path).receipts == 0
        finally:
            holder.kill()
    monkeypatch.undo()
    assert log.append("note", {}) == 1


@pytest.mark.parametrize("torn", [b'{"action":{"eff', b"\0" * 9000], ids=["short", "long"])
@pytest.mark.parametrize("before", [0, 2])
@pytest.mark.parametrize("restart", [False, True])
def test_a_torn_line_is_set_aside(tmp_path: Path, torn: bytes, before: int, restart: bool) -> None:
    log = Log(tmp_path)
    for _ in range(before):
        log.append("note", {})
    add(segments(tmp_path)[0], torn)
    assert (Log(tmp_path) if restart else log).append("note", {}) == before + 2
    recovery = receipts(tmp_path)[before]
    assert (recovery["kind"], recovery["bytes"]) == ("recovery", len(torn))
    assert recovery["sha256"] == hashlib.sha256(torn).hexdigest()
    assert (tmp_path / "receipts" / recovery["file"]).read_bytes() == torn


@pytest.mark.parametrize(("content", "seq"), [(b"", 2), (b'{"ki', 3)])
def test_a_crash_at_the_start_of_a_segment_is_survived(tmp_path: Path, content: bytes, seq: int) -> None:
    Log(tmp_path).append("note", {})
    (tmp_path / "receipts" / "0000000000000002.jsonl").write_bytes(content)
    assert Log(tmp_path).append("note", {}) == seq == len(receipts(tmp_path))


def test_an_empty_segment_that_follows_nothing_is_not_written_to(tmp_path: Path) -> None:
    Log(tmp_path).append("note", {})
    (tmp_path / "receipts" / "0000000000000007.jsonl").touch()
    with pytest.raises(LogError, match="end at seq 1"):
        Log(tmp_path).append("note", {})


@pytest.mark.parametrize(("torn", "kinds"), [(b"", ["note"] * 2), (b'{"a', ["note", "recovery", "note"])])
def test_a_short_write_leaves_the_chain_whole(tmp_path: Path, torn: bytes, kinds: list[str]) -> None:
    Log(tmp_path).append("note", {})
    [segment] = segments(tmp_path)
    add(segment, torn)
    code = f"""import resource
log, limits = Log(home), resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, ({segment.stat().st_size + 50}, limits[1]))
try:
    log.append("lost", {{}})
except LogError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
log.append("note", {{}})"""
    assert "File too large" in python(tmp_path, code).communicate()[0]
    assert [receipt["kind"] for receipt in receipts(tmp_path)] == kinds
    assert b"".join(path.read_bytes() for path in segment.parent.glob("*.torn")) == torn


def test_a_receipt_that_could_not_be_synced_is_taken_back(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(descriptor: int) -> None:
        raise OSError(5, "Input/output error")

    careful, quick = Log(tmp_path, fsync=True), Log(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert quick.append("note", {}) == 1
        with pytest.raises(LogError, match="Input/output error"):
            careful.append("lost", {})
    assert careful.append("note", {}) == 2 == len(receipts(tmp_path))


def replace_with_same_size(segment: Path) -> None:
    other = segment.read_bytes().replace(b"note", b"NOTE")
    segment.unlink()
    segment.write_bytes(other)


def truncate_and_outgrow(segment: Path) -> None:
    first = segment.read_bytes().splitlines(keepends=True)[0]
    segment.write_bytes(first * 5)


@pytest.mark.parametrize(
    "damage",
    [
        lambda segment: segment.unlink(),
        lambda segment: shutil.rmtree(segment.parent),
        lambda segment: segment.rename(segment.with_suffix(".old")),
        lambda segment: segment.write_bytes(segment.read_bytes().splitlines(keepends=True)[0]),
        replace_with_same_size,
        truncate_and_outgrow,
    ],
    ids=["deleted", "folder-deleted", "moved", "truncated", "replaced", "outgrown"],
)
def test_a_log_lost_under_a_writer_is_an_error_until_it_is_back(
    tmp_path: Path, damage: Callable[[Path], object]
) -> None:
    log = Log(tmp_path)
    log.append("note", {})
    log.append("note", {})
    [segment] = segments(tmp_path)
    saved = segment.read_bytes()
    damage(segment)
    for _ in range(2):
        with pytest.raises(LogError, match="while in use, after seq 2"):
            log.append("note", {})
    segment.parent.mkdir(exist_ok=True)
    segment.write_bytes(saved)
    assert log.append("note", {}) == 3 == len(receipts(tmp_path))


@pytest.mark.parametrize("junk", [b"junk\n", b"x" * (2 * MAX_LINE_BYTES + 1)], ids=["line", "endless"])
def test_a_log_that_ends_in_junk_is_not_continued(tmp_path: Path, junk: bytes) -> None:
    log = Log(tmp_path)
    log.append("note", {})
    add(segments(tmp_path)[0], junk)
    with pytest.raises(LogError, match="audit verify"):
        log.append("note", {})


def test_a_newer_format_is_not_continued(tmp_path: Path) -> None:
    Log(tmp_path).append("note", {})
    [segment] = segments(tmp_path)
    segment.write_bytes(segment.read_bytes().replace(b'"v":1', b'"v":2'))
    with pytest.raises(LogError, match="Upgrade"):
        Log(tmp_path).append("note", {})


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"seq": 9}, "cannot set seq"),
        ({"a": float("nan")}, "I-JSON"),
        ({"a": "\ud800"}, "I-JSON"),
        ({1: 2}, "I-JSON"),
        ({"a": "x" * MAX_LINE_BYTES}, "over the limit"),
    ],
)
def test_fields_that_cannot_be_recorded_write_nothing(tmp_path: Path, fields: Any, why: str) -> None:
    log = Log(tmp_path)
    with pytest.raises(LogError, match=why):
        log.append("note", fields)
    assert log.append("note", {}) == 1


def test_misuse_is_a_log_error(tmp_path: Path) -> None:
    with pytest.raises(LogError, match="positive"):
        Log(tmp_path, segment_bytes=0)
    with pytest.raises(LogError, match="missing"):
        Log(tmp_path / "missing").append("note", {})
    log = Log(tmp_path)
    log.close()
    with pytest.raises(LogError, match="closed"):
        log.append("note", {})


def test_only_the_owner_can_read_keys_and_receipts(tmp_path: Path) -> None:
    Log(tmp_path).append("note", {})
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o600, 0o700}


@pytest.mark.parametrize("name", ["signing.key", "digest.key"])
def test_keys_are_never_remade_over_a_log(tmp_path: Path, name: str) -> None:
    Log(tmp_path).append("note", {})
    key = tmp_path / "keys" / name
    key.unlink()
    with pytest.raises(LogError, match="never remade"):
        Log(tmp_path)
    assert not key.exists()
    key.write_bytes(b"short")
    with pytest.raises(LogError, match="damaged"):
        Log(tmp_path)


def test_another_key_does_not_continue_a_log(tmp_path: Path) -> None:
    Log(tmp_path).append("note", {})
    (tmp_path / "keys" / "signing.key").write_bytes(bytes(32))
    with pytest.raises(LogError, match="another key"):
        Log(tmp_path).append("note", {})


def test_digests_depend_on_the_data_and_the_home(tmp_path_factory: pytest.TempPathFactory) -> None:
    here, there = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("there")
    log = Log(here)
    assert log.digest(b"b") != log.digest(b"a") == Log(here).digest(b"a") != Log(there).digest(b"a")


def test_a_digest_made_in_pieces_is_that_of_the_whole(tmp_path: Path) -> None:
    log = Log(tmp_path)
    digester = log.digester()
    digester.update(b"stream")
    assert digester.digest() == log.digest(b"stream")
    digester.update(b"ed")
    assert digester.digest() == log.digest(b"streamed")


def test_heavy_libraries_load_only_when_needed(tmp_path: Path) -> None:
    Log(tmp_path)
    code = """print("cryptography" in sys.modules)
Log(home).append("note", {"a": [1, 0.5, "é"]})
print("rfc8785" in sys.modules, "cryptography" in sys.modules)"""
    assert python(tmp_path, code).communicate()[0].split() == ["False"] * 3
