"""`gatewright audit`, on logs shaped as the gate writes them."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from gatewright.audit import Log
from gatewright.errors import UsageError
from gatewright.gateway.cli import main
from gatewright.gateway.cli.parsing.parser import parse

Audit = Callable[..., tuple[int, str]]
HOSTILE = "a\x1b[2J\x9b\x7f\u202e\u200b\r\nb"


@pytest.fixture
def audit(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> Audit:
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path))

    def run(*words: str) -> tuple[int, str]:
        return main(["audit", *words]), "".join(capsys.readouterr())

    return run


def decide(log: Log, tool: str | None = "read_file", **changes: object) -> int:
    action = {"arguments": {"path": "a.txt"}, "effects": [{"kind": "read", "path": "/notes/a.txt"}]}
    fields = {"session": "one", "server": "files", "method": "tools/call", "tool": tool, "action": action}
    return log.append("decision", {**fields, "verdict": "allow", "rules": [], **changes})


def finish(log: Log, decision: int, outcome: str = "ok") -> int:
    fields = {"session": "one", "server": "files", "tool": "read_file", "micros": 1500}
    return log.append("result", {**fields, "decision": decision, "outcome": outcome})


@pytest.fixture
def log(tmp_path: Path) -> Log:
    log = Log(tmp_path)
    first = decide(log)
    wipe = {"arguments": {"all": True}, "effects": [{"kind": "delete"}]}
    decide(log, "wipe", session="two", server="db", verdict="deny", rules=["no-wipe"], action=wipe)
    finish(log, first)
    return log


def cells(table: str) -> list[list[str]]:
    """Each row below the titles, without its time."""
    rows = [re.split(r"  +", line) for line in table.splitlines()[1:]]
    return [[seq, *rest] for seq, _, *rest in rows]


def test_the_table_says_what_was_done_to_what_and_how_it_ended(audit: Audit, log: Log) -> None:
    decide(log, None, method="resources/read", observed={"verdict": "deny", "rules": ["keys"]}, action={})
    decide(log, verdict="deny", error="engine failed")
    status, table = audit("log")
    assert status == 0
    assert cells(table) == [
        ["1", "one", "files/read_file", "allow", "ok 1.5 ms", "read /notes/a.txt"],
        ["2", "two", "db/wipe", "deny", "refused: no-wipe", 'delete {"all": true}'],
        ["4", "one", "files/resources/read", "allow", "no result (would deny: keys)"],
        ["5", "one", "files/read_file", "deny", "refused: engine failed", "read /notes/a.txt"],
    ]


def test_a_much_later_result_gets_its_own_row(audit: Audit, log: Log) -> None:
    slow = decide(log)
    for _ in range(1000):
        decide(log, verdict="deny")
    finish(log, slow, "cancelled")
    assert cells(audit("log")[1])[-1][-2:] == ["cancelled 1.5 ms", f"result of {slow}"]


@pytest.mark.usefixtures("log")
@pytest.mark.parametrize(
    ("words", "seqs"),
    [
        ("", [1, 2, 3]),
        ("--session two", [2]),
        ("--server files", [1, 3]),
        ("--tool wipe", [2]),
        ("--verdict allow", [1, 3]),
        ("--rule no-wipe", [2]),
        ("--rule no-wipe --session one", []),
        ("--since 1d", [1, 2, 3]),
        ("--until 1d", []),
        ("--since 2999-01-01", []),
        ("--since 2001-01-01T00:00+02:00 --until 2999-01-01T10:00Z", [1, 2, 3]),
    ],
)
def test_filters_keep_a_call_with_its_result(audit: Audit, words: str, seqs: list[int]) -> None:
    output = audit("log", "--json", *words.split())[1]
    assert [json.loads(line)["seq"] for line in output.splitlines()] == seqs


@pytest.mark.parametrize("when", ["soon", "99999999999w"])
def test_a_bad_time_is_bad_usage(when: str) -> None:
    with pytest.raises(UsageError, match="10m"):
        parse(["audit", "log", "--since", when])


@pytest.mark.parametrize("words", ["log", "log --json", "show 1", "show 1 --json", "verify", "verify --json"])
def test_logged_text_stays_text(audit: Audit, tmp_path: Path, words: str) -> None:
    action = {"arguments": {HOSTILE: HOSTILE}, "effects": [{"kind": HOSTILE, "path": HOSTILE}]}
    decide(Log(tmp_path), HOSTILE, session=HOSTILE, verdict="deny", rules=[HOSTILE], action=action)
    [segment] = tmp_path.glob("receipts/*.jsonl")
    key = json.loads(segment.read_bytes())["key"]
    segment.write_bytes(segment.read_bytes().replace(key.encode(), b"\\u001b[2J"))
    lines = audit(*words.split())[1].split("\n")
    assert any("[2J" in line for line in lines)
    assert all(line.isprintable() and not line.startswith("b") for line in lines)


@pytest.mark.parametrize("odd", [None, 7, "text", [[]], {"effects": [1, {"path": {}}]}])
def test_members_of_the_wrong_type_do_not_break_the_table(audit: Audit, tmp_path: Path, odd: object) -> None:
    names = ["session", "server", "tool", "verdict", "rules", "action", "observed", "decision", "micros"]
    for kind in ("decision", "result", "recovery", "future"):
        Log(tmp_path).append(kind, dict.fromkeys(names, odd))
    assert [row[0] for row in cells(audit("log")[1])] == ["1", "2", "3", "4"]


def test_rows_before_a_damaged_line_are_all_shown(audit: Audit, tmp_path: Path) -> None:
    decide(Log(tmp_path))
    [segment] = tmp_path.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes() * 2 + b"junk\n")
    status, output = audit("log")
    assert (status, output.count("files/read_file")) == (1, 2)
    assert "line 3" in output


@pytest.mark.usefixtures("log")
def test_show_gives_one_receipt(audit: Audit, tmp_path: Path) -> None:
    [segment] = tmp_path.glob("receipts/*.jsonl")
    assert json.loads(audit("show", "2", "--json")[1]) == json.loads(segment.read_bytes().splitlines()[1])
    assert re.search(r"^rules +no-wipe$", audit("show", "2")[1], re.MULTILINE)
    assert audit("show", "4")[0] == audit("show", "0")[0] == 2


@pytest.mark.usefixtures("log")
def test_verify_says_what_it_did_not_check(audit: Audit, tmp_path: Path) -> None:
    assert "reaches the head that this home keeps" in audit("verify")[1]
    (tmp_path / "head").unlink()
    status, output = audit("verify")
    assert status == 0
    assert all(words in output for words in ("3 receipts", "Truncation was not checked", "--key"))
    [key] = tmp_path.glob("keys/*.pub")
    report = json.loads(audit("verify", "--json", "--key", str(key))[1])
    assert {
        "ok": True,
        "receipts": 3,
        "key_given": True,
        "truncation_checked": False,
    }.items() <= report.items()
    assert audit("verify", "--key", str(tmp_path / "absent"))[0] == 2


@pytest.mark.usefixtures("log")
def test_verify_names_the_first_bad_record(audit: Audit, tmp_path: Path) -> None:
    [segment] = tmp_path.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b'"deny"', b'"allow"'))
    status, output = audit("verify")
    assert status == 1
    assert f"{segment}, line 2, seq 2: the signature" in output
    report = json.loads(audit("verify", "--json")[1])
    assert {"ok": False, "file": str(segment), "line": 2, "seq": 2}.items() <= report.items()


def test_a_missing_or_empty_log_is_said_to_be_so(audit: Audit, tmp_path: Path) -> None:
    for command, expected in (("verify", 1), ("log", 0)):
        status, output = audit(command)
        assert (status, "there is no log" in output) == (expected, True)
    assert not list(tmp_path.iterdir())
    Log(tmp_path)
    assert "empty" in audit("verify")[1]
    assert "no receipts" in audit("log")[1]


def test_follow_prints_a_call_at_once_and_its_result_later(tmp_path: Path) -> None:
    command = [sys.executable, "-m", "gatewright", "audit", "log", "--follow", "--verdict", "allow"]
    environment = {**os.environ, "GATEWRIGHT_HOME": str(tmp_path), "PYTHONUNBUFFERED": ""}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert follower.stdout
            log = Log(tmp_path, segment_bytes=1)
            seq = decide(log)
            assert follower.stdout.readline().startswith("SEQ")
            assert "no result" in follower.stdout.readline()
            decide(log, verdict="deny")
            finish(log, seq)
            assert f"result of {seq}" in follower.stdout.readline()
        finally:
            follower.terminate()


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        (
            "sandbox",
            {"backend": "wasi", "program": "a", "read": ["/n"]},
            "confined: wasi a: no network; read /n",
        ),
        ("sandbox", {"program": "sh", "network": ["a.example", "b"]}, "sh: network a.example, b"),
        ("sandbox", {"program": [1], "write": 3}, "[1]: no network; write 3"),
        ("stage", {"event": "commit", "stage": "s", "changes": 1, "paths": ["p"]}, "commit s, 1 change: p"),
        ("stage", {"event": "commit failed", "stage": "s", "error": "full"}, "commit failed s: full"),
        ("stage", {"event": "discard", "stage": "s"}, "stage: discard s"),
    ],
)
def test_confinement_receipts_say_what_happened(audit, tmp_path, kind, fields, words):
    Log(tmp_path).append(kind, fields)
    assert words in " ".join(audit("log")[1].split())
