"""The gate, through a real `gatewright run`: what it refuses, and what it records."""

import json
import shutil

from support import rpc


def test_a_refusal_names_its_rule_its_reason_and_its_receipt(user):
    wire = user.wrap(policy="rules: [{id: frozen, ask: {tool: deploy}, reason: It is Friday.}]")

    reply = wire.call("deploy")

    [receipt] = user.receipts("decision")
    assert (
        rpc.decision(reply).items()
        >= {"verdict": "ask", "rules": ["frozen"], "receipt": receipt["seq"]}.items()
    )
    assert "It is Friday." in reply["result"]["content"][0]["text"]
    assert (receipt["verdict"], receipt["rules"], receipt["tool"]) == ("ask", ["frozen"], "deploy")


def test_an_engine_error_refuses_the_call_and_the_session_goes_on(user):
    user.write("extra.lp", ':- tool("odd").')
    wire = user.wrap(policy="default: allow\nasp: [extra.lp]")

    reply = wire.call("odd")

    assert rpc.decision(reply)["rules"] == ["gatewright/error"]
    assert "no answer set" in reply["result"]["content"][0]["text"]
    assert "no answer set" in user.receipts("decision")[0]["error"]
    assert wire.verdict("get_time") == "allow"


def test_a_log_that_cannot_be_written_refuses_the_call_until_it_can(user):
    user.env["GATEWRIGHT_SEGMENT_BYTES"] = "1"  # so that each receipt needs the folder
    wire, receipts = (
        user.wrap(policy="default: allow\nrules: [{id: a, deny: {tool: a}}]"),
        user.state / "receipts",
    )
    assert wire.verdict("a") == "deny"
    shutil.move(receipts, user.root / "aside")
    receipts.touch()

    refusal = rpc.decision(wire.call("get_time"))

    assert refusal == {"verdict": "deny", "rules": ["gatewright/no-receipt"], "receipt": None}
    receipts.unlink()
    shutil.move(user.root / "aside", receipts)
    assert wire.verdict("get_time") == "allow"


def test_the_controls_cover_every_file_of_the_policy_and_moved_settings(user):
    user.env["CODEX_HOME"] = str(user.home / "codex")
    files = [user.write("base.yaml", "version: 1\ndefault: allow\n"), user.write("extra.lp", "")]
    wire = user.wrap(policy="extends: base.yaml\nasp: [extra.lp]")

    for path in (*files, user.home / "codex/config.toml"):
        assert wire.verdict("write_file", path=str(path), content="") == "deny"
        assert wire.verdict("read_file", path=str(path)) == "allow"
    assert wire.verdict("list_directory", path=str(user.state)) == "deny"


def test_observe_refuses_only_the_controls_and_records_what_balanced_would_say(user):
    wire = user.wrap("--policy", "observe")

    paths = ("~/.ssh/id_rsa", str(user.state / "keys"))
    assert [wire.verdict("read_file", path=path) for path in paths] == ["allow", "deny"]

    assert user.receipts("decision")[0]["observed"] == {"verdict": "deny", "rules": ["credential-files"]}


def test_large_and_odd_values_are_recorded_as_digests_and_the_log_verifies(user):
    wire = user.wrap(policy="default: allow")
    odd = {
        "long": "private " * 100,
        "many": [0] * 1000,
        "huge": 2**60,
        "half": "\ud83d",
        "fake": {"$digest": "a"},
    }

    assert wire.verdict("save_note", title="Shopping", again=odd["long"], **odd) == "allow"
    wire.finish()

    recorded = user.receipts("decision")[0]["action"]["arguments"]
    assert recorded["title"] == "Shopping"
    assert all(recorded[name].keys() == {"$digest", "bytes"} for name in odd)
    assert recorded["again"] == recorded["long"] != recorded["many"]
    assert "private private" not in json.dumps(user.receipts())
    assert user.cli("audit", "verify").returncode == 0
