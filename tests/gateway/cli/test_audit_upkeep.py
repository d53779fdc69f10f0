"""`gatewright audit verify`, `rotate` and `prune`, as an operator uses them."""

import json
import os
import sys

import pytest

from gatewright.gateway.cli import main
from support.logs import checkpoint, segments, write


@pytest.fixture
def audit(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path))

    def run(*words):
        status = main(["audit", *map(str, words)])
        return status, "".join(capsys.readouterr())

    return run


def test_a_rotated_and_pruned_log_says_what_is_gone_and_what_holds(audit, tmp_path):
    write(tmp_path, 1)
    [first], old = tmp_path.glob("keys/*.pub"), checkpoint(tmp_path, tmp_path / "old")
    assert json.loads(audit("rotate", "--json")[1])["old"] == first.stem
    write(tmp_path, 2, segment_bytes=1)
    kept = checkpoint(tmp_path, tmp_path / "kept")
    assert "Would remove 3 segments" in audit("prune", "--before", "0s", "--dry-run")[1]
    assert "Nothing to prune" in audit("prune", "--before", "1d", "--max-size", "1.5 MiB")[1]
    assert "newest segment alone" in audit("prune", "--max-size", "1B")[1]

    status, output = audit("verify", "--checkpoint", old, "--checkpoint", kept)
    assert status == 0
    for words in ("PRUNED: receipts 1 to 3", "1 checkpoint of pruned", "anchored up to seq 4", "--key"):
        assert words in output
    report = json.loads(audit("verify", "--json", "--key", first, "--checkpoint", kept)[1])
    assert (report["level"], report["truncation_checked"], report["pruned"]["through"]) == (
        "anchored",
        True,
        3,
    )
    assert "Level: authentic" in audit("verify", "--key", first)[1]

    status, output = audit("verify", "--json", "--checkpoint", old)
    assert (status, json.loads(output)["checkpoint"]) == (1, str(old))
    assert audit("verify", "--checkpoint", tmp_path / "absent")[0] == 2


@pytest.mark.parametrize("words", [["rotate"], ["prune", "--before", "1d"]])
def test_upkeep_begins_no_log(audit, tmp_path, words):
    status, output = audit(*words)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "there is no log" in output


@pytest.mark.parametrize("words", [[], ["--max-size", "5"], ["--max-size=-1MB"], ["--before", "90"]])
def test_an_unclear_order_prunes_nothing(audit, tmp_path, words):
    paths = write(tmp_path, 2, segment_bytes=1)
    assert (audit("prune", *words)[0], segments(tmp_path)) == (2, paths)


def test_a_damaged_log_is_not_pruned(audit, tmp_path):
    write(tmp_path, 3, segment_bytes=1)[0].unlink()
    status, output = audit("prune", "--before", "0s")
    assert (status, len(segments(tmp_path))) == (1, 2)
    assert "nothing was pruned" in output


def test_progress_is_for_a_terminal_only(audit, tmp_path, monkeypatch):
    write(tmp_path, 1)
    monkeypatch.setattr("gatewright.gateway.cli.output.verify_progress._PAUSE_SECONDS", 0)
    assert "Verifying" not in audit("verify")[1]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Verifying: 100%" in audit("verify")[1]


@pytest.mark.parametrize("when", ["1m", "6M", "1.5m"])
def test_an_m_that_could_be_months_prunes_nothing(audit, tmp_path, when):
    write(tmp_path, 2, segment_bytes=1)
    status, output = audit("prune", "--before", when)
    assert (status, "minutes or months" in output) == (2, True)
    assert audit("prune", "--before", "1min")[0] == 0


@pytest.mark.parametrize(("answer", "status"), [("", 1), ("y", 0)])
def test_a_terminal_is_shown_what_would_go_and_asked(audit, tmp_path, monkeypatch, answer, status):
    oldest = write(tmp_path, 3, segment_bytes=1)[0]
    controller, terminal = os.openpty()
    with open(controller, "w") as keyboard, open(terminal) as stdin:
        print(answer, file=keyboard, flush=True)
        monkeypatch.setattr(sys, "stdin", stdin)
        done, output = audit("prune", "--before", "0s")
    assert "This removes 2 receipts for good" in output
    assert (done, oldest.exists()) == (status, bool(status))


def test_verify_says_what_was_lost_and_who_signed_for_it(audit, tmp_path):
    write(tmp_path, 3, segment_bytes=1)[-1].unlink()
    status, output = audit("verify")
    assert (status, "audit recover" in output) == (1, True)
    assert audit("recover")[0] == 2
    assert audit("recover", "--yes")[0] == 0

    status, output = audit("verify")
    assert (status, "LOST: the log had reached seq 3, and was cut back to seq 2" in output) == (0, True)
    assert json.loads(audit("verify", "--json")[1])["losses"][0]["receipt"] == 3
    assert "nothing to recover" in audit("recover")[1]
