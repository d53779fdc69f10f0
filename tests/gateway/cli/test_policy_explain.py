import json

import pytest

from support.samples import TOKEN

RULES = """extends: balanced
rules:
  - {id: big, ask: {tool: bank/pay, args: {amount: {gt: 100}}}}
  - {id: first, deny: {tool: deploy, args: {env: prod}}, unless: {did: run_tests}}
  - {id: rude, deny: {tool: post, args: {text: {regex: darn}}}}
limits: [{id: once, match: {tool: ping}, max: 1, per: session}]
"""


def explain(user, policy, *words):
    return json.loads(user.cli("policy", "explain", "--policy", policy, "--json", *words).stdout)


def test_the_exception_that_is_offered_allows_the_call(user):
    text = user.cli("policy", "explain", "files/read_file", "path=.netrc").stdout
    assert text.startswith("files/read_file: deny by credential-files\n")
    assert f"read {user.work}/.netrc" in text

    wider = user.policy(f"extends: balanced\nexceptions:\n{text.splitlines()[-1]}")
    reasons = explain(user, wider, "files/read_file", '{"path": ".netrc"}')

    assert reasons["verdict"] == "allow"
    assert [(m["id"], m["how"]) for m in reasons["near_misses"]] == [("credential-files", "lifted")]
    assert explain(user, wider, "files/read_file", "path=sub/.netrc")["verdict"] == "deny"
    assert not user.state.exists()


def test_values_are_typed_and_the_session_can_be_given(user):
    policy = user.policy(RULES)

    small = explain(user, policy, "pay", "amount=100")
    assert (small["server"], small["verdict"]) == ("bank", "allow")
    assert ("big", ["args.amount"]) in [(miss["id"], miss["keys"]) for miss in small["near_misses"]]
    assert explain(user, policy, "pay", "amount=1", "--label", "injected")["rules"] == ["after-injection"]
    assert explain(user, policy, "deploy", "env=prod", "--did", "run_tests")["verdict"] == "allow"


def test_the_pinned_definition_is_used(user):
    wire = user.wrap("--name", "post")
    schema = {"type": "object", "properties": {"zip": {"type": "string"}}, "required": ["zip"]}
    wire.list_tools({"name": "get_town", "inputSchema": schema})
    wire.finish()
    policy = user.policy("default: allow\nvalidate: true")

    assert explain(user, policy, "get_town")["rules"] == ["gatewright/schema"]
    assert explain(user, policy, "get_town", "zip=10115")["verdict"] == "allow"


def test_a_secret_or_a_control_character_is_not_shown(user):
    text = user.cli("policy", "explain", "run_command", f"command=rm -rf \x1b[2J {TOKEN}").stdout

    assert "rm -rf" in text
    assert TOKEN not in text
    assert "\x1b" not in text


def test_receipts_are_explained_as_recorded_and_the_log_is_left_alone(user):
    policy = user.policy(RULES)
    wire = user.wrap("--name", "ci", "--policy", policy)
    wire.call("deploy", env="prod")
    wire.call("run_tests")
    wire.call("deploy", env="prod")
    wire.call("post", text="darn " * 100)
    assert [wire.verdict("ping") for _ in range(2)] == ["allow", "deny"]
    wire.finish()
    before = user.receipts()
    refused, tested, allowed, long, _, limited = (str(r["seq"]) for r in user.receipts("decision"))

    reasons = explain(user, policy, refused)
    assert (reasons["verdict"], reasons["did"], reasons["notes"]) == ("deny", [], [])
    assert reasons["facts"] == user.receipts("decision")[0]["facts"]
    assert "{rule: first, when: {tool: ci/deploy" in reasons["refusal"][-1]
    reasons = explain(user, policy, allowed)
    assert (reasons["did"], reasons["notes"]) == (["ci/run_tests"], [])
    assert ("first", "lifted") in [(miss["id"], miss["how"]) for miss in reasons["near_misses"]]
    assert explain(user, policy, str(user.receipts("result")[0]["seq"]))["receipt"]["seq"] == int(tested)
    reasons = explain(user, policy, long)
    assert "only a digest or a mask for text" in reasons["notes"][0]
    assert (reasons["rules"], reasons["refusal"]) == (["rude"], [])
    assert "A limit refused it" in explain(user, policy, limited)["notes"][0]

    policy.write_text("version: 1\ndefault: allow")
    text = user.cli("policy", "explain", "--policy", policy, refused).stdout
    assert text.startswith("ci/deploy: deny by first\nThe policy has changed since")
    assert "The rules now say allow by default." in text
    assert "no receipt 99" in user.cli("policy", "explain", "99").stderr
    assert user.receipts() == before


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ([], "name a tool or a receipt"),
        (["7"], "there is no log"),
        (["mine.yaml", "deploy"], "--policy mine.yaml"),
        (["deploy", "prod"], "key=value"),
        (["deploy", "a=1", "a=2"], "given twice"),
        (["deploy", '{"a": 1'], "not valid JSON"),
        (["7", "deploy"], "its own call"),
    ],
)
def test_bad_input_is_named(user, words, problem):
    done = user.cli("policy", "explain", *words)

    assert done.returncode == 2
    assert problem in done.stderr
