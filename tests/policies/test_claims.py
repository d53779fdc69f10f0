"""Claims: how a token's are flattened, and what the language, the explainer and the checker make of them."""

import itertools
import json
import random

import pytest

from gatewright.gateway.workbench.counterexamples import stage
from gatewright.policies import PolicyError, Session, claims
from gatewright.policies.analysis import sessions
from gatewright.policies.analysis.difference import compare_policies
from gatewright.policies.analysis.idle import idle_rules
from gatewright.policies.analysis.proof import prove
from gatewright.policies.analysis.tools import blank_call
from gatewright.policies.explanation.near_misses import near_misses

TOOLS = [blank_call("ci", "test"), blank_call("ci", "deploy")]
GLOBS = ["g=admin", "g=a*", "g=*", "role=ops", ["g=dev", "role=ops"]]
CLAIMS = ["g=admin", "g=audit", "g=dev", "g=x", "role=ops"]


def test_a_payload_is_flattened():
    payload = {"scope": "a b", "org": {"roles": ["x", {"id": 7}], "exp": 1}, "ok": True, "no": None, "iat": 1}
    assert claims.flatten_claims(payload | {"g=admin": "\ud800"}) == {
        *("scope=a", "scope=b", "org.roles=x", "org.roles.id=7", "org.exp=1", "ok=true", r"g%3Dadmin=\ud800")
    }


@pytest.mark.parametrize("value", [[*range(513)], "x" * 40_000, json.loads("[" * 9 + "1" + "]" * 9)], ids=len)
def test_claims_past_the_bounds_are_refused_and_never_dropped(value):
    with pytest.raises(ValueError, match="claims"):
        claims.flatten_claims({"groups": value})


@pytest.mark.parametrize("claim", ["admin", "{groups: admin}", "groups = admin"])
def test_a_claim_that_could_match_nothing_fails_the_load(home, claim):
    with pytest.raises(PolicyError, match="name=value"):
        home.policy(f"rules: [{{id: r, deny: {{claim: {claim}}}}}]")


def test_a_missing_claim_is_a_near_miss(home):
    policy = home.policy("rules: [{id: r, allow: {tool: deploy, claim: g=admin}}]")
    action, session = policy.reduce(home.call("deploy", {})), Session(claims=frozenset({"g=dev"}))
    [miss] = near_misses(policy.loaded.enforced, action, session, policy.decide(action, session))
    assert miss.keys == ("claim",)


def test_explain_takes_claims(user):
    policy = user.policy("rules: [{id: r, allow: {claim: g=admin}}]")
    assert "allow by r" in user.cli("policy", "explain", "--policy", policy, "--claim", "g=admin", "x").stdout
    assert user.cli("policy", "explain", "--claim", "admin", "x").returncode == 2


def test_a_proof_knows_that_claims_do_not_change_within_a_session(home, monkeypatch):
    body = """rules:
  - {id: tests, allow: {tool: test}, unless: {claim: g=guest}}
  - {id: deploys, allow: {tool: deploy, did: test}}
invariants: [{id: no-guests, never: {tool: deploy, claim: g=guest}}]"""
    assert [proof.status for proof in prove(home.policy(body), TOOLS, stage)] == ["proved"]
    monkeypatch.setattr(sessions, "MAX_FIXED_CLAIMS", 0)
    assert [proof.status for proof in prove(home.policy(body), TOOLS, stage)] != ["counterexample"]


def test_a_counterexample_is_found_among_many_claims(home):
    rules = [{"id": f"r{n}", "allow": {"tool": f"t{n}", "claim": f"g={n}"}} for n in range(80)]
    rules += [
        {"id": "tests", "allow": {"tool": "test", "claim": "g=qa"}},
        {"id": "deploys", "allow": {"tool": "deploy", "did": "test", "claim": "g=ops"}},
    ]
    policy = home.policy(f"rules: {json.dumps(rules)}\ninvariants: [{{id: i, never: {{tool: deploy}}}}]")
    [proof] = prove(policy, TOOLS, stage)
    assert proof.counterexample.scenario.session.claims == {"g=qa", "g=ops"}


def test_a_claim_rule_is_idle_only_if_another_covers_it(home):
    policy = home.policy("rules: [{id: all, allow: {claim: g=*}}, {id: one, allow: {claim: g=admin}}]")
    assert [each.rule.id for each in idle_rules(policy)] == ["one"]


def a_match(chance):
    values = {"claim": chance.choice(GLOBS), "tool": chance.choice(["test", "deploy"]), "did": "test"}
    return {key: values[key] for key in chance.choice([["claim"], ["claim", "tool"], ["tool"], [*values]])}


def a_policy(home, chance, nevers=()):
    rules = [
        {
            "id": f"r{n}",
            verdict: a_match(chance),
            **({"unless": a_match(chance)} if chance.random() < 0.5 else {}),
        }
        for n, verdict in enumerate(["allow", "allow", "deny"])
    ]
    invariants = [{"id": f"i{n}", "never": never} for n, never in enumerate(nevers)]
    return home.policy(f"rules: {json.dumps(rules)}\ninvariants: {json.dumps(invariants)}")


def allowed(policy):
    """Of every call in every session of the small world."""
    held = [frozenset(c) for size in range(6) for c in itertools.combinations(CLAIMS, size)]
    return {
        (call.tool, session)
        for call, each, did in itertools.product(TOOLS, held, [(), ("ci/test",)])
        if policy.decide(policy.reduce(call), session := Session(did=frozenset(did), claims=each)).verdict
        == "allow"
    }


@pytest.mark.parametrize("seed", range(12))
def test_prove_and_diff_agree_with_brute_force(home, seed):
    chance = random.Random(seed)
    nevers = [a_match(chance) for _ in range(3)]
    policy, other = a_policy(home, chance, nevers), a_policy(home, chance)
    calls = allowed(policy)
    reached = {(tool, s) for tool, s in calls if not s.did or ("test", Session(claims=s.claims)) in calls}

    for never, proof in zip(nevers, prove(policy, TOOLS, stage), strict=True):
        breaches = reached & allowed(home.policy(f"rules: [{{id: r, allow: {json.dumps(never)}}}]"))
        assert proof.status == ("counterexample" if breaches else "proved")
    assert compare_policies(other, policy, TOOLS, stage).loosens == bool(calls - allowed(other))
