import gc
import json
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gatewright.policies import Call, Session, UndecidableError
from gatewright.policies.rego import machine
from support import rpc
from support.programs import SEARCH_PATH, require
from support.samples import TOKEN

ECHO = (
    "deny contains id if some id in input.arguments.deny\nask contains id if some id in input.arguments.ask"
)


def test_ids_join_the_other_rules_and_the_facts(desk):
    policy = desk.embedded(ECHO, "rules: [{id: wipe, deny: {tool: wipe}}]")
    decision = desk.decide(policy, {"deny": ['a"'], "ask": ["b"]}, "wipe")
    assert (decision.verdict, decision.rules) == ("deny", ('a"', "wipe"))
    assert set(decision.obstacles) == {'a"', "b", "wipe"}
    assert {"rego(deny)", r'rego(deny,"a\"")', "rego(ask)", 'rego(ask,"b")'} <= set(decision.facts)
    assert [desk.decide(policy, call).verdict for call in ({}, {"ask": ["b"]}, {})] == [
        "allow",
        "ask",
        "allow",
    ]
    listing = policy.reduce(Call("tools/list", "ops", None, {"deny": ["a"]}))
    assert policy.decide(listing, Session()).verdict == "allow"


def test_ids_are_bounded_text_and_pass_for_no_other_rule(desk):
    policy = desk.embedded(ECHO, "rules: [{id: wipe, deny: {tool: wipe}}]")
    ids = ["wipe", "gatewright/home", "a\n\0b", "", "\ud800"]
    assert desk.rules(policy, deny=ids) == [
        r"a\n\x00b",
        "rego/",
        "rego/gatewright/home",
        "rego/wipe",
        "\ufffd",
    ]
    assert [len(id) for id in desk.rules(policy, ask=["x" * 999 + "a", "x" * 999 + "b"])] == [200, 200]
    assert len(desk.rules(policy, ask=[str(n) for n in range(99)])) == 33
    for ids in ([7], [None], [str(n) for n in range(1025)]):
        assert desk.rules(policy, deny=ids) == "error"
    assert (
        desk.rules(policy, **{chr(0xD800): 1, chr(0xD801): 2})
        == desk.rules(policy, n=float("inf"))
        == "error"
    )


def test_the_input(desk):
    policy = desk.embedded(
        "deny contains json.marshal(input[input.arguments.part])", "tools: {deploy: {effects: {send: $.to}}}"
    )
    session = Session(labels=frozenset({"secret"}), did=frozenset({"ci/test"}))
    for part, expected in {
        "tool": "deploy",
        "server": "ops",
        "method": "tools/call",
        "effects": [{"kind": "send", "to": "ada@example.com"}],
        "session": {"claims": [], "labels": ["secret"], "did": ["ci/test", "test"]},
    }.items():
        [id] = desk.decide(policy, {"part": part, "to": "Ada@example.com"}, session=session).rules
        assert json.loads(id) == expected


def test_observed_rego_refuses_nothing_and_an_heirs_is_enforced(desk):
    desk.embedded(ECHO, "mode: observe")
    desk.write("own.rego", 'package gatewright\ndeny contains "own" if input.arguments.own')
    policy = desk.load("extends: policy.yaml\nrego: [own.rego]", "heir.yaml")
    for arguments, rules, observed in [
        ({"deny": ["a"]}, (), ("a",)),
        ({"deny": ["a"], "own": True}, ("own",), ("a", "own")),
        ({"deny": [7]}, (), ("gatewright/error",)),
    ]:
        decision = desk.decide(policy, arguments)
        assert (decision.rules, decision.observed.rules) == (rules, observed)


def test_an_error_says_why_and_the_next_call_is_decided(desk, monkeypatch):
    policy = desk.embedded(
        """tier := 1 if input.arguments.small
tier := 2 if input.arguments.large
deny contains "tier" if tier > 1
deny contains "prod" if lower(input.arguments.target) == "prod"
deny contains "slow" if { some a in input.arguments.slow; some b in input.arguments.slow; a > b; b > a }
deny contains "host" if { some a in input.arguments.host; some b in input.arguments.host; hex.encode(a) == b }
deny contains "big" if [concat(input.arguments.big, ["", ""]) | some _ in numbers.range(1, 999)][0] == "a"
"""
    )
    monkeypatch.setattr(machine, "HOST_SECONDS", 0.05)
    monkeypatch.setattr(machine, "MAX_MEMORY", 16 << 20)
    for arguments, words in [
        ({"small": True, "large": True}, r"extra\.rego:3:1: var assignment conflict"),
        ({"target": ["prod"]}, "lower was given a value of the wrong type"),
        ({"slow": list(range(20_000))}, "takes too long"),
        ({"host": ["a"] * 1000}, "takes too long"),
        ({"big": "x" * 200_000}, "takes more than 16 MiB"),
    ]:
        with pytest.raises(UndecidableError, match=words):
            desk.decide(policy, arguments)
        assert desk.rules(policy, target="PROD") == ["prod"]


def test_threads_share_an_engine_whose_memory_stays_level_and_is_freed(desk):
    policy = desk.embedded(
        'deny contains sprintf("n%d", [input.arguments.n]) if regex.match("^d", input.tool)'
    )
    [engine] = policy._rego._whole
    desk.rules(policy, n=0, padding="x" * 4000)
    instance, size = weakref.ref(engine._machine), engine._machine.size
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n, p=policy: desk.rules(p, n=n, padding="x" * 2000), range(600)))
    assert answers == [[f"n{n}"] for n in range(600)]
    assert instance().size == size
    del policy, engine
    gc.collect()
    assert instance() is None


def test_the_golden_policy_passes_its_tests(user):
    require("opa")
    user.env["PATH"] = SEARCH_PATH
    done = user.cli("policy", "test", Path(__file__).parents[1] / "golden/rego/v1.yaml")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_gate_checks_types_and_masks_ids(user):
    require("opa")
    user.env["PATH"] = SEARCH_PATH
    rules = 'deny contains "prod" if input.arguments.target == "prod"\n'
    rules += "deny contains input.arguments.password\nask contains input.arguments.note"
    file = user.write("extra.rego", f"package gatewright\n{rules}")
    wire = user.wrap(policy="default: allow\nrego: [extra.rego]\ntools: {lax: {validate: false}}")
    typed = {"type": "object", "properties": {"target": {"type": "string"}}}
    schemas = {"deploy": typed, "lax": typed, "open": {"type": "object"}}
    wire.list_tools(
        *({"name": name, "inputSchema": schema} for name, schema in schemas.items()), {"name": "bare"}
    )

    assert rpc.decision(wire.call("deploy", target=["prod"]))["rules"] == ["gatewright/schema"]
    for tool in ("deploy", "lax", "open", "bare", "unlisted"):
        assert wire.verdict(tool, target="dev") == "allow"
        assert f"Rego rules, in {file}" in wire.call(tool, target="prod")["result"]["content"][0]["text"]
    assert wire.verdict("lax", target=["prod"]) == "allow"
    replies = [wire.call("deploy", password="marmalade-92x"), wire.call("deploy", note=f"see {TOKEN}")]
    assert [rpc.decision(reply)["verdict"] for reply in replies] == ["deny", "ask"]
    assert wire.finish() == 0
    written = json.dumps([replies, user.receipts()])
    assert TOKEN not in written
    assert "marmalade" not in written


def test_rego_reads_the_callers_claims(desk):
    policy = desk.embedded('deny contains "admins" if not "groups=admin" in input.session.claims')
    sessions = Session(), Session(claims=frozenset({"groups=admin"}))
    assert [desk.decide(policy, {}, session=session).verdict for session in sessions] == ["deny", "allow"]
