"""`gatewright audit export`, and the filters that it shares with `audit log`."""

import csv
import io
import json
import sys
import unicodedata
from hashlib import sha256

import pytest
import rfc8785
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.audit import Log
from gatewright.audit.export.spreadsheet import cell
from gatewright.gateway.cli import main
from support.receipt_lines import at, write

HOSTILE = "a\x1b[2J\x9b\u202e\r\nb"
REPLY = {"digest": "00", "bytes": 2}

# By tool: the verdict, the results, and then the outcome, OCSF's status and the AIREP stages to expect.
CALLS = {
    "done": ("allow", ["ok"], "ok", 1, "decision control execution effect"),
    "broke": ("allow", ["error"], "error", 2, "decision control execution"),
    "crashed": ("allow", [], "unknown", 0, "decision"),
    "lost": ("allow", ["unknown"], "unknown", 0, "decision"),
    "dropped": ("allow", ["cancelled"], "cancelled", 0, "decision"),
    "task": ("allow", ["pending", "ok"], "ok", 1, "decision control execution effect"),
    "running": ("allow", ["pending"], "pending", 0, "decision control"),
    "stopped": ("deny", [], "refused", 2, "decision"),
    "asked": ("ask", [], "unapproved", 2, "decision"),
    "prompted": ("ask", ["ok"], "ok", 1, "decision control execution effect"),
}


@pytest.fixture
def audit(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path))

    def run(*words, status=0):
        assert main(["audit", *words]) == status
        out, run.warnings = capsys.readouterr()
        return out

    return run


@pytest.fixture
def segment(tmp_path):
    log, action = Log(tmp_path), {"arguments": {"n": 1.5}, "effects": [{"kind": "read", "path": "/é"}]}
    for tool, (verdict, *_) in CALLS.items():
        log.append("decision", {"session": "s", "tool": tool, "verdict": verdict, "action": action})
    for seq, (tool, (_, outcomes, *_)) in enumerate(CALLS.items(), 1):
        for outcome in outcomes:
            reply = {} if outcome in ("unknown", "cancelled") else REPLY
            log.append("result", {"decision": seq, "tool": tool, "outcome": outcome, "micros": 2000, **reply})
    return next(tmp_path.glob("receipts/*.jsonl"))


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def rows(output):
    return list(csv.DictReader(io.StringIO(output)))


def test_jsonl_is_the_signed_lines(audit, segment):
    assert audit("export").encode() == segment.read_bytes()
    lines = segment.read_bytes().splitlines(keepends=True)
    assert audit("export", "--tool", "done").encode() == lines[0] + lines[len(CALLS)]


@pytest.mark.usefixtures("segment")
def test_each_format_says_how_each_call_ended(audit):
    table, events = rows(audit("export", "--format", "csv")), objects(audit("export", "--format", "ocsf"))
    artifacts = objects(audit("export", "--format", "airep"))
    for row, event, (tool, (_, _, outcome, status, stages)) in zip(table, events, CALLS.items(), strict=True):
        assert (row["tool"], row["outcome"], row["effects"]) == (tool, outcome, "read /é")
        assert (event["type_uid"], event["status_code"], event["status_id"]) == (600302, outcome, status)
        assert event["action"] == ("Denied" if tool in ("stopped", "asked") else "Allowed")
        own = [each for each in artifacts if each["profiles"]["gatewright.call"]["tool"] == tool]
        assert [each["artifact_type"] for each in own] == stages.split()


def test_what_would_have_been_refused_is_exported_and_found_by_its_rule(audit, tmp_path):
    observed = {"verdict": "deny", "rules": ["keys"]}
    log = Log(tmp_path)
    for would in (observed, {"verdict": "allow", "rules": []}, {"verdict": "deny", "rules": []}):
        log.append("decision", {"tool": "read", "verdict": "allow", "rules": [], "observed": would})

    [row] = rows(audit("export", "--format", "csv", "--rule", "keys"))
    [event] = objects(audit("export", "--format", "ocsf", "--rule", "keys"))
    [artifact] = objects(audit("export", "--format", "airep", "--rule", "keys"))

    assert (row["verdict"], row["observed_verdict"], row["observed_rules"]) == ("allow", "deny", "keys")
    assert (event["action"], event["severity"]) == ("Allowed", "Medium")
    assert event["message"].endswith("allow (would deny by keys)")
    assert event["policy"]["data"]["observed"] == observed
    assert artifact["profiles"]["gatewright.call"]["observed"] == observed
    assert [each["seq"] for each in objects(audit("log", "--json", "--rule", "default"))] == [3]


def test_a_result_counts_however_late_it_comes(audit, tmp_path):
    others = [{"verdict": "deny", "time": at(5)}] * 600
    write(
        tmp_path,
        {"verdict": "allow"},
        *others,
        {"kind": "result", "decision": 1, "outcome": "ok", "time": at(9)},
    )
    [call] = rows(audit("export", "--format", "csv", "--until", at(1)))
    assert (call["outcome"], call["result"]) == ("ok", "602")
    assert len(rows(audit("export", "--format", "csv"))) == 601
    [late] = objects(audit("export", "--format", "ocsf", "--since", at(6)))
    assert (late["status_code"], late["metadata"]["correlation_uid"]) == ("ok", "1")


@pytest.mark.usefixtures("segment")
def test_last_counts_calls_and_search_finds_them(audit):
    assert [each["tool"] for each in objects(audit("log", "--json", "--last", "2"))] == [
        "asked",
        "prompted",
        "prompted",
    ]
    assert [row["tool"] for row in rows(audit("export", "--format", "csv", "--search", "PPED /É"))] == [
        "dropped",
        "stopped",
    ]
    assert json.loads(audit("show", "2", "--json"))["tool"] == "broke"
    assert main(["audit", "log", "--last", "0"]) == 2


@settings(max_examples=300, derandomize=True)
@given(st.text('=+-@\t\r\n ,;|"a\uff1d\uff0b\ufe63\u3000\u00a0\u200b\ufeff\x1b', max_size=8))
def test_no_reading_of_a_cell_is_a_formula(text):
    line = f'"1",{cell(text)},"2"'
    assert line.isprintable()
    assert len(next(csv.reader([line]))) == 3
    for separator in ",;|\t":
        for value in [*next(csv.reader([line], delimiter=separator)), *line.split(separator)]:
            assert not unicodedata.normalize("NFKC", value).lstrip(' "').startswith(tuple("=+-@"))


def test_ordinary_cells_are_unchanged_and_long_ones_are_cut():
    assert cell("rm -rf a=b, é") == '"rm -rf a=b, é"'
    assert len(cell("😀" * 40_000).encode("utf-16")) // 2 < 32_767


@pytest.mark.parametrize("format", ["jsonl", "csv", "ocsf", "airep"])
def test_logged_text_stays_text_in_a_terminal(audit, tmp_path, monkeypatch, format):
    Log(tmp_path).append("decision", {"tool": HOSTILE, "rules": [HOSTILE], "action": {"arguments": HOSTILE}})
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = audit("export", "--format", format)
    assert "[2J" in output
    assert all(line.removesuffix("\r").isprintable() for line in output.split("\n"))


@pytest.mark.parametrize("odd", [None, 7, "text", [[]], {"effects": [1, {"path": {}}]}])
def test_members_of_the_wrong_type_break_no_format(audit, tmp_path, odd):
    names = ["session", "tool", "verdict", "rules", "action", "decision", "micros", "outcome", "findings"]
    for kind in ("decision", "result", "scan", "future"):
        Log(tmp_path).append(kind, dict.fromkeys(names, odd))
    counts = [len(audit("export", "--format", each).splitlines()) for each in ("csv", "ocsf", "airep")]
    assert counts == [5, 4, 1]


def test_airep_artifacts_are_chained_and_signed(audit, tmp_path, segment):
    key, previous = load_pem_public_key(next(tmp_path.glob("keys/*.pub")).read_bytes()), "sha256:" + "0" * 64
    for artifact in objects(audit("export", "--format", "airep")):
        kind, integrity = artifact["artifact_type"], artifact["integrity"]
        current, signature = integrity.pop("current"), integrity.pop("signature")["value"]
        hashed = f"AIREP/0.2/hash/{kind}\n".encode() + rfc8785.dumps(artifact)
        assert (integrity["previous"], current) == (previous, f"sha256:{sha256(hashed).hexdigest()}")
        key.verify(bytes.fromhex(signature), f"AIREP/0.2/sig/{kind}\ned25519\n{current}".encode())
        previous = current
    assert previous != "sha256:" + "0" * 64


@pytest.mark.parametrize(("real", "forged"), [(b'"deny"', b'"allow"'), (b'"error"', b'"ok"')])
def test_airep_does_not_sign_a_forged_receipt(audit, segment, real, forged):
    segment.write_bytes(segment.read_bytes().replace(real, forged))
    assert "stopped" not in audit("export", "--format", "airep", status=1)
    assert "signature does not hold" in audit.warnings


def test_a_withheld_reply_is_a_finding_and_not_a_failed_execution(audit, tmp_path):
    log = Log(tmp_path)
    log.append("decision", {"verdict": "allow"})
    log.append("scan", {"decision": 1, "withheld": True, "findings": [{"kind": "secret"}]})
    log.append("result", {"decision": 1, "outcome": "error", **REPLY})
    assert [each["class_uid"] for each in objects(audit("export", "--format", "ocsf"))] == [6003, 2004]
    stages = [each["artifact_type"] for each in objects(audit("export", "--format", "airep"))]
    assert stages == ["decision", "control"]


def test_what_stops_an_export_is_named(audit, tmp_path):
    assert (audit("export", status=1), "there is no log" in audit.warnings) == ("", True)
    segment = write(tmp_path, {"tool": "first"})
    audit("export", "--format", "airep", status=2)
    assert "no signing.key" in audit.warnings
    segment.write_text(segment.read_text() + "junk\n")
    for format in ("jsonl", "csv", "ocsf"):
        assert "first" in audit("export", "--format", format, status=1)
        assert "line 2" in audit.warnings


def test_the_table_explains_rotation_and_pruning(audit, tmp_path):
    write(tmp_path, {"kind": "rotation", "key": "ab"}, {"kind": "prune", "through": 8}, first=9, segment=9)
    assert all(words in audit("log") for words in ("key ab was retired", "receipts up to 8 were removed"))


def test_a_call_left_to_the_clients_prompt_is_not_said_to_have_failed(audit, tmp_path):
    handed_over = {"kind": "approval", "approval": "a", "outcome": "asked", "via": "client"}
    write(tmp_path, {"verdict": "ask", "rules": ["check"], "approval": "a"}, handed_over)
    event = objects(audit("export", "--format", "ocsf"))[0]
    assert (event["status_code"], event["status"], event["action"]) == ("unknown", "Unknown", "Unknown")
    assert "unknown: check" in audit("log")


def test_a_deeply_nested_receipt_is_shown(audit, tmp_path):
    path = write(tmp_path, {"action": "deep"})
    path.write_text(path.read_text().replace('"deep"', "[" * 1100 + "]" * 1100))
    assert audit("show", "1").count("[") == 1100
