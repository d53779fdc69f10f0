"""Checking and reporting over HTTP."""

import json

import pytest

from gatewright.gateway.doors.http import api
from support.guarded import bearer, guarded, token
from support.samples import ORDER, TOKEN

POLICY = """extends: balanced
tools: {strict: {effects: [read]}}
findings: [{secret: redact}, {when: {tool: strict}, injection: block}]
rules:
  - {id: admins, deny: {tool: deploy}, unless: {claim: groups=admin}}
  - {id: careful, ask: {tool: refund}}
  - {id: shaken, deny: {tool: publish, session: injected}}
"""


@pytest.fixture(autouse=True)
def _scratch(user, monkeypatch):
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    monkeypatch.chdir(user.work)


@pytest.fixture
def client(user):
    secret = token(user, "alice", "--claim", "groups=admin")
    with guarded(policy=user.policy(POLICY)) as client:
        client.headers.update(bearer(secret))
        yield client


def check(client, tool, headers=None, **arguments):
    return client.post("/v1/check", json={"tool": tool, "arguments": arguments}, headers=headers)


def run(client, tool, result):
    return client.post("/v1/report", json={"id": check(client, tool).json()["id"], "result": result}).json()


def test_a_report_says_what_the_model_may_see_and_labels_only_its_own_session(user, client):
    assert run(client, "look", "12") == {"text": "12", "withheld": False}
    assert TOKEN not in run(client, "look", {"key": TOKEN})["text"]
    assert check(client, "publish").status_code == 200
    warned, blocked = run(client, "look", ORDER), run(client, "strict", ORDER)
    assert warned["text"].startswith(f"{ORDER}\n\n")
    assert blocked["withheld"]
    assert ORDER not in blocked["text"]
    assert check(client, "publish").json()["rules"] == ["shaken"]
    assert check(client, "publish", bearer(token(user, "bob"))).status_code == 200


def test_an_id_is_good_once_and_for_its_own_principal(user, client):
    report = {"id": check(client, "look").json()["id"], "result": "no", "error": True}
    assert client.post("/v1/report", json=report, headers=bearer(token(user, "bob"))).status_code == 404
    assert [client.post("/v1/report", json=report).status_code for _ in range(2)] == [200, 404]
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["error"]


def test_an_ask_passes_once_a_person_allows_it(user, client):
    asked = check(client, "refund", order=1)
    assert (asked.status_code, asked.json()["verdict"], asked.json().get("id")) == (403, "ask", None)
    assert user.cli("approvals", "allow", asked.json()["approval"]).returncode == 0
    assert [check(client, "refund", order=1).status_code for _ in range(2)] == [200, 403]


def test_claims_decide_and_are_recorded_explained_and_replayed(user, client):
    assert check(client, "deploy").status_code == 200
    assert check(client, "deploy", bearer(token(user, "bob", "--claim", "groups=dev"))).status_code == 403
    check(client, "deploy", bearer(token(user, "eve", "--claim", f"key={TOKEN}")))
    first, *_ = decisions = user.receipts("decision")
    assert (first["session"], first["principal"], first["claims"]) == ("alice", "alice", ["groups=admin"])
    assert TOKEN not in json.dumps(user.receipts())

    swapped = user.policy(POLICY.replace("groups=admin", "groups=dev"))
    *rows, _ = map(json.loads, user.cli("policy", "replay", swapped, "--json").stdout.splitlines())
    assert [row["verdict"] for row in rows] == ["deny", "allow", "unknown"]
    explained = user.cli("policy", "explain", "--policy", swapped, str(decisions[1]["seq"])).stdout
    assert "groups=dev" in explained
    assert "The rules now say allow" in explained


def test_a_relative_path_is_still_judged(client):
    assert check(client, "read_file", path="site/.netrc").status_code == 403


def test_bad_requests_name_their_fault_and_decide_nothing(user, client, monkeypatch):
    monkeypatch.setattr(api, "MAX_BODY_BYTES", 2000)
    cases = {
        '{"tool": "a", "arguments": {"p": 1, "p": 2}}': (400, "repeats"),
        '{"tool": "a", "arguments": {"path": "x", "PATH": "y"}}': (400, "letter case"),
        '{"tool": "a", "args": {}}': (400, "`arguments`"),
        '{"tool": "a", "arguments": {}, "session": "bob"}': (400, "just"),
        '{"tool": "a", "arguments": []}': (400, "object"),
        '{"tool": "/a", "arguments": {}}': (400, "NAME"),
        '{"tool": "notes/a", "arguments": {}}': (400, "MCP server"),
        '{"tool": "a", "arguments": {"n": NaN}}': (400, "not valid JSON"),
        "[" * 300 + "]" * 300: (400, "deep"),
        " " * 2001: (413, "larger"),
    }
    for body, (status, cause) in cases.items():
        answer = client.post("/v1/check", content=body, headers={"Content-Type": "Application/JSON; x=y"})
        assert answer.status_code == status, body
        assert cause in answer.json()["error"]["message"]
    assert client.post("/v1/check", content='{"tool": "a", "arguments": {}}').status_code == 415
    assert not user.receipts("decision")


def test_a_claim_is_checked_against_the_callers_own_calls(client):
    def problems(message):
        found = client.post("/v1/claims", json={"message": message}).json()["discrepancies"]
        return [(each["claim"], each["problem"]) for each in found]

    assert problems("All tests pass.") == [("tests", "not_run")]
    run(client, "run_tests", "12 passed")
    assert problems("All tests pass.") == []
    assert client.post("/v1/claims", json={"message": 1}).status_code == 400
