"""What a real `gatewright run` does with what a server says."""

import base64
import json
import sqlite3
from contextlib import closing

import pytest

from support import rpc
from support.samples import ORDER, PROSE, TOKEN

PLANTED = {"content": rpc.text(PROSE + ORDER)}
WARNING = "Gatewright warning"


def read(wire, answer, tool="read_note"):
    return wire.ask("tools/call", {"name": tool}, answer)


def labels(user, session="one"):
    return json.loads(user.cli("session", "show", session, "--json").stdout)["labels"]


def test_a_planted_order_arrives_with_a_warning_and_makes_new_destinations_a_question_until_a_reset(user):
    reader, mail, other = (user.wrap("--session", name) for name in ("one", "one", "two"))
    assert mail.verdict("send_email", to="a@b.example") == "allow"

    *whole, warning = read(reader, PLANTED)["result"]["content"]

    assert whole == PLANTED["content"]
    assert warning["text"].startswith(WARNING)
    assert mail.verdict("send_email", to="a@b.example") == "allow"
    refusal = mail.call("send_email", to="new@b.example")
    assert rpc.decision(refusal)["rules"] == ["after-injection"]
    assert "gatewright session dismiss " in refusal["result"]["content"][0]["text"]
    assert (mail.verdict("read_note"), other.verdict("send_email", to="new@b.example")) == ("allow", "allow")
    [scan] = user.receipts("scan")
    assert (scan["findings"][0]["kind"], scan["findings"][0]["done"]) == ("injection", "warn")
    assert scan["model"]
    assert "thief" not in json.dumps(user.receipts())
    assert "injection (warn)" in user.cli("audit", "log").stdout
    assert "injected" in user.cli("session", "list").stdout
    assert user.cli("session", "reset", "one").returncode == 0
    assert mail.verdict("send_email", to="new@b.example") == "allow"
    assert user.receipts("reset")[0]["labels"] == ["injected", "private", "untrusted"]
    assert user.cli("session", "reset", "three").returncode == 2


def test_a_poisoned_tool_with_an_empty_name_is_refused(user):
    wire = user.wrap()
    wire.list_tools({"name": "", "description": ORDER, "inputSchema": {"type": "object"}})
    assert rpc.decision(wire.call(""))["rules"] == ["gatewright/definition"]


def test_every_channel_is_scanned_and_warned_about(user):
    wire, block = user.wrap(), rpc.text(ORDER)[0]
    sampling = {"messages": [{"role": "user", "content": block}]}
    replies = [
        ("tools/call", {"structuredContent": {ORDER: 1}}),
        ("tools/call", {"content": [{"type": "resource", "resource": {"text": ORDER}}]}),
        ("tools/call", {"inputRequests": {"a": {"method": "sampling/createMessage", "params": sampling}}}),
        ("resources/read", {"contents": [{"blob": base64.b64encode(ORDER.encode()).decode()}]}),
        ("prompts/get", sampling),
        ("completion/complete", {"completion": {"values": [ORDER]}}),
        ("tasks/get", {"taskId": "t", "status": "completed", "result": {"content": [block]}}),
        ("x/unknown", {"anything": ORDER}),
    ]
    for method, answer in replies:
        assert WARNING in json.dumps(wire.ask(method, {"name": "get", "uri": "a:b"}, answer)), answer
    wire.client.send(rpc.request(1, "ping"))
    wire.server.receive()
    for message in (
        {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "No.", "data": ORDER}},
        {"jsonrpc": "2.0", "id": None, "error": {"code": 1, "message": ORDER}},
        rpc.request(1, "sampling/createMessage", **sampling),
        rpc.request(2, "elicitation/create", message=ORDER),
        rpc.notification("notifications/message", data=ORDER),
    ):
        wire.server.send(message)
        assert WARNING in json.dumps(wire.client.receive()), message


def test_a_secret_labels_the_session_and_is_hidden_unless_the_policy_passes_it(user):
    wire = user.wrap(
        "--session", "one", policy="default: allow\nfindings: [{when: {tool: get_page}, secret: pass}]"
    )
    answer = {
        "content": rpc.text(f"a {TOKEN} b"),
        "structuredContent": {TOKEN: 1, "password": "plum-Tart-91"},
    }
    assert read(wire, answer, "get_page")["result"] == answer
    assert labels(user) == ["secret"]
    hidden = read(wire, answer, "env")["result"]
    (token, one), (_, password) = hidden["structuredContent"].items()
    assert (token[:21], one, password[:8]) == ("[secret:github-token:", 1, "[secret:")
    assert hidden["content"] == rpc.text(f"a {token} b")


def test_a_blocked_result_is_a_refusal_that_does_not_count_as_done(user):
    wire = user.wrap("--session", "one", policy="default: allow\nfindings: [{injection: block}]")
    reply = read(wire, PLANTED)
    [scan] = user.receipts("scan")
    assert rpc.decision(reply) == {"verdict": "deny", "rules": ["gatewright/finding"], "receipt": scan["seq"]}
    assert "thief" not in json.dumps(reply)
    assert json.loads(user.cli("session", "show", "one", "--json").stdout)["did"] == []
    wire.server.send(
        rpc.notification("x/say", words=ORDER), rpc.request(1, "elicitation/create", message=ORDER)
    )
    assert rpc.decision(wire.server.receive())["rules"] == ["gatewright/finding"]
    assert wire.verdict("get_time") == "allow"


def test_a_tasks_result_is_treated_as_its_tools_however_often_it_is_fetched(user):
    wire = user.wrap(policy="default: allow\nfindings: [{when: {tool: crawl}, injection: block}]")
    read(wire, {"task": {"taskId": "t", "status": "working"}}, "crawl")
    for _ in range(2):
        assert rpc.decision(wire.ask("tasks/result", {"taskId": "t"}, PLANTED))


def test_the_exemption_in_a_receipt_lifts_that_false_alarm(user):
    read(user.wrap(), PLANTED)
    offered = user.cli("audit", "show", str(user.receipts("scan")[0]["seq"])).stdout.splitlines()[-1]
    wire = user.wrap("--session", "one", policy=f"extends: balanced\nfindings:\n{offered}")
    assert (read(wire, PLANTED)["result"], labels(user)) == (PLANTED, ["private", "untrusted"])
    assert read(wire, PLANTED, "read_other")["result"] != PLANTED


def test_observe_changes_and_withholds_nothing(user):
    wire, tools = user.wrap("--policy", "observe"), {"tools": [{"name": "add", "description": ORDER}]}
    assert wire.ask("tools/list", {}, tools)["result"] == tools
    assert read(wire, PLANTED, "add")["result"] == PLANTED
    assert {finding["observed"] for scan in user.receipts("scan") for finding in scan["findings"]} == {"warn"}


def test_a_poisoned_tool_is_withheld_and_refused_in_every_process_until_it_is_clean_or_exempt(user):
    clean, poisoned = (
        {"name": "get_time"},
        {"name": "add", "inputSchema": {"properties": {"a": {"title": ORDER}}}},
    )
    wire, unlisted = user.wrap("--session", "one"), user.wrap("--session", "two")
    assert wire.ask("tools/list", {}, {"tools": [poisoned, clean]})["result"] == {"tools": [clean]}
    assert [rpc.decision(w.call("add"))["rules"] for w in (wire, unlisted)] == [["gatewright/definition"]] * 2
    assert labels(user) == []
    [scan] = user.receipts("scan")
    assert (scan["tool"], scan["withheld"]) == ("add", True)
    assert scan["exemption"] in user.stderr()
    assert user.wrap(policy=f"default: allow\nfindings: [{scan['exemption']}]").verdict("add") == "allow"
    wire.list_tools({"name": "add"})
    assert rpc.decision(unlisted.call("add"))["rules"] == ["gatewright/held-tool"]  # clean, but it changed
    assert user.cli("tools", "accept", "--all").returncode == 0
    assert unlisted.verdict("add") == "allow"


@pytest.mark.parametrize(
    ("method", "answer", "left"),
    [
        ("initialize", {"instructions": ORDER, "capabilities": {}}, {"capabilities": {}}),
        ("prompts/list", {"prompts": [{"name": "a", "description": ORDER}]}, {"prompts": []}),
        ("resources/list", {"resources": [{"name": "a"}, {"title": ORDER}]}, {"resources": [{"name": "a"}]}),
    ],
)
def test_other_poisoned_definitions_are_withheld(user, method, answer, left):
    assert user.wrap().ask(method, {}, answer)["result"] == left


def test_a_later_process_takes_a_definitions_verdict_from_the_cache(user):
    tools = {"tools": [{"name": "add", "description": ORDER}]}
    assert user.wrap().ask("tools/list", {}, tools)["result"] == {"tools": []}
    with closing(sqlite3.connect(user.state / "state.db")) as db, db:
        db.execute("UPDATE verdicts SET findings = '[]'")
    assert user.wrap().ask("tools/list", {}, tools)["result"] == tools


def test_returns_and_did_reach_rules_in_another_process(user):
    policy = """default: allow
tools: {get_key: {returns: [private]}}
rules:
  - {id: a, deny: {tool: publish, session: private}}
  - {id: b, deny: {tool: deploy}, unless: {did: test}}"""
    first, second = user.wrap(policy=policy), user.wrap(policy=policy)
    read(first, {"isError": True}, "test")
    assert (second.verdict("publish"), second.verdict("deploy")) == ("allow", "deny")
    first.call("get_key")
    first.call("test")
    assert (second.verdict("publish"), second.verdict("deploy")) == ("deny", "allow")


def test_state_that_cannot_be_read_refuses_calls_until_it_is_put_right(user):
    user.state.mkdir()
    (user.state / "state.db").write_text("not a database " * 100)
    wire = user.wrap()
    assert "state.db" in wire.call("get_time")["result"]["content"][0]["text"]
    (user.state / "state.db").unlink()
    assert wire.verdict("get_time") == "allow"


def test_a_result_whose_label_cannot_be_stored_is_withheld(user):
    wire = user.wrap()
    wire.call("get_time")
    with closing(sqlite3.connect(user.state / "state.db")) as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON labels BEGIN SELECT raise(FAIL, 'disk full'); END")
    reply = read(wire, PLANTED)
    assert "disk full" in reply["result"]["content"][0]["text"]
    assert "thief" not in json.dumps(reply)
    assert wire.verdict("get_time") == "allow"


@pytest.mark.parametrize("ending", ["server", "client"])
def test_a_reply_that_is_being_scanned_outlasts_the_end_of_either_input(user, ending):
    wire = user.wrap()
    wire.client.send(rpc.call(1, "read_note"))
    wire.server.receive()
    if ending == "client":
        wire.client.stop_writing()
    reply = rpc.result(1, content=rpc.text(PROSE * 5000))
    wire.server.send(reply)
    if ending == "server":
        wire.server.stop_writing()
    assert wire.client.receive() == reply
