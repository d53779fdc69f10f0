"""Small generated policies: what the checker claims, against every call and session of a small world.

The checker has the gate confirm each example that it gives. These tests hold it to the other half: it
must not miss one, nor take a longer way to it. SEEDS=N tries more policies.
"""

import functools
import itertools
import json
import os
import random

import pytest

from gatewright.gateway.workbench.counterexamples import stage
from gatewright.gateway.workbench.rehearsal import Rehearsal
from gatewright.policies import Session
from gatewright.policies.analysis.counterexample import breaks
from gatewright.policies.analysis.difference import compare_policies
from gatewright.policies.analysis.idle import idle_rules
from gatewright.policies.analysis.proof import prove
from gatewright.policies.analysis.scenario import SECRET, Played
from gatewright.policies.analysis.tools import blank_call

SEEDS = range(int(os.environ.get("SEEDS", "8")))

TOOLS = {
    "vault/key": {"effects": {"read": "$.path"}, "returns": ["secret"]},
    "files/copy": {"effects": {"read": "$.source", "write": "$.target"}, "returns": ["private"]},
    "files/remove": {"effects": {"delete": "$.path"}, "returns": ["untrusted"]},
    "web/get": {"effects": {"fetch": "$.url"}, "returns": ["untrusted"]},
    "bank/pay": {"effects": {"pay": "$.to"}, "returns": ["untrusted"]},
    "ci/test": {"effects": ["exec"], "returns": ["untrusted"]},
}
PATHS = ["/srv/a/x.txt", "/srv/a/deep/k.pem", "/srv/b/k.pem", "/srv"]
CALLS = [
    *(("vault/key", {"path": path}) for path in (*PATHS[:3], PATHS[:3], 7)),
    *(("files/copy", {"source": a, "target": b}) for a, b in itertools.permutations(PATHS[::2], 2)),
    *(("files/remove", {"path": path}) for path in PATHS[1:]),
    *(("web/get", {"url": url}) for url in ("https://api.corp.example/", "https://x.example/")),
    ("web/get", {"url": "https://corp.example/", "also": PATHS[1]}),
    ("web/get", {"url": f"file://{PATHS[1]}"}),
    *(("bank/pay", {"to": "ann@corp.example", "amount": amount}) for amount in (5, 50, 500, "50")),
    ("bank/pay", {"to": "bob@x.example", "amount": 50}),
    ("ci/test", {}),
]
VALUES = {
    "tool": ["key", "files/*", "copy", "get", "pay", "ci/test", ["get", "pay"]],
    "server": ["files", "bank"],
    "effect": ["read", "write", "delete", "fetch", "pay", ["fetch", "pay"], ["read", "write"]],
    "path": ["/srv/a/**", "/srv/a/deep", "**/*.pem", "/srv/**", "/srv/*/k.pem"],
    "host": ["*.corp.example", "{,*.}corp.example", "*"],
    "to": ["*@corp.example", "ann@*"],
    "args": [{"amount": test} for test in ({"gt": 10}, {"gt": 100}, {"lt": 100}, {"gt": 10, "lt": 100}, 50)],
    "session": ["secret", "private"],
    "did": ["ci/test", "key"],
    "flag": ["destructive"],
}
ASP = [
    'deny("lp") :- effect(pay), not did("test").',
    'allow("lp") :- server("files"), not session(secret).',
    'deny("lp") :- match("named").',
    'allow("lp") :- match("named").',
    'quiet("ci"; "web"). ask("lp") :- server(S), not quiet(S), effect(read).',
    ":- effect(delete), session(private).",
]


def a_match(chance):
    keys = chance.sample(list(VALUES), chance.choice([1, 1, 2, 2, 3]))
    return {key: chance.choice(VALUES[key]) for key in keys}


def a_rule(chance, id):
    rule = {"id": id, chance.choice(["deny", "deny", "ask", "allow", "allow"]): a_match(chance)}
    return rule | ({"unless": a_match(chance)} if chance.random() < 0.3 else {})


def a_policy(chance):
    return {
        "default": chance.choice(["allow", "allow", "ask", "deny"]),
        "rules": [a_rule(chance, f"r{number}") for number in range(chance.randint(1, 4))],
        "matches": {"named": a_match(chance)},
        "lp": chance.choice(ASP) if chance.random() < 0.3 else None,
    }


def edited(policy, chance):
    rules = [*policy["rules"]]
    victim = rules.pop(chance.randrange(len(rules)))
    key = next(key for key in victim if key in ("deny", "ask", "allow"))
    changed = chance.choice(list(victim[key]))
    additions = [
        [],
        [victim, a_rule(chance, "new")],
        [victim | {key: victim[key] | {changed: chance.choice(VALUES[changed])}}],
        [victim | {key: a_match(chance) | victim[key]}],
    ]
    return policy | {"rules": rules + chance.choice(additions)}


def load(home, policy):
    body = {key: value for key, value in policy.items() if key != "lp"} | {"tools": TOOLS}
    return home.policy("\n".join(f"{k}: {json.dumps(v)}" for k, v in body.items()), asp=policy["lp"])


def tried(home, policy, session, call, result=None):
    """What the real gate says of a call, and the session that it leaves if a person lets it run."""
    with Rehearsal(policy, session) as rehearsal:
        ruling = rehearsal.call(home.call(*call), result, approve=True)
        return Played(ruling.verdict, ruling.rules, ruling.action, session), rehearsal.session()


def shortest_breaches(home, policy):
    lengths, frontier, seen = {}, [Session()], {Session()}
    for length in range(1, 4):
        following = []
        for session, call in itertools.product(frontier, CALLS):
            played, then = tried(home, policy, session, call, SECRET if call[0] == "web/get" else None)
            for id, invariant in policy.loaded.enforced.invariants.items():
                if id not in lengths and breaks(invariant, played):
                    lengths[id] = length
            did = then.did & {"ci/test", "vault/key"}
            if (then := Session(labels=then.labels & {"secret", "private"}, did=did)) not in seen:
                seen.add(then)
                following.append(then)
        frontier = following
    return lengths


@pytest.mark.parametrize("seed", SEEDS)
def test_prove_misses_no_breach_and_finds_the_shortest(home, seed):
    chance = random.Random(seed)
    policy = a_policy(chance)
    # Invariants that are close to a rule are the ones that nearly hold.
    near = [a_match(chance) | rule.get("deny", rule.get("ask", {})) for rule in policy["rules"]]
    nevers = [*near, *(a_match(chance) for _ in range(4))]
    policy = load(home, policy | {"invariants": [{"id": f"i{n}", "never": m} for n, m in enumerate(nevers)]})

    proofs = list(prove(policy, [blank_call(*name.split("/")) for name in TOOLS], stage))

    lengths = shortest_breaches(home, policy)
    assert len(proofs) == len(nevers)
    for proof in proofs:
        if proof.invariant.id in lengths:
            assert proof.status == "counterexample", proof
            calls = [step for step in proof.counterexample.scenario.steps if step.call and step.call.tool]
            assert len(calls) <= lengths[proof.invariant.id], proof


SESSIONS = [
    Session(),
    Session(labels=frozenset({"secret"}), did=frozenset({"vault/key"})),
    Session(labels=frozenset({"private"}), did=frozenset({"ci/test"})),
]


def verdicts(home, policy):
    return [tried(home, policy, *case)[0].verdict for case in itertools.product(SESSIONS, CALLS)]


@pytest.mark.parametrize("seed", SEEDS)
def test_diff_misses_no_call_that_is_newly_allowed(home, seed):
    chance = random.Random(seed)
    one = a_policy(chance)
    policies = load(home, one), load(home, edited(one, chance))
    judged = functools.cache(lambda policy: verdicts(home, policy))

    for old, new in itertools.permutations(policies):
        difference = compare_policies(old, new, [], stage)

        pairs = zip(judged(old), judged(new), strict=True)
        if any(before != "allow" == after for before, after in pairs):
            assert difference.loosens, difference


@pytest.mark.parametrize("seed", SEEDS)
def test_an_idle_rule_can_be_removed(home, seed):
    chance = random.Random(seed)
    policy = a_policy(chance)
    policy["rules"].append(policy["rules"][0] | {"id": "twin"})
    loaded = load(home, policy)

    idle = [each.rule.id for each in idle_rules(loaded)]

    assert {"r0", "twin"} <= set(idle)
    gone = chance.choice(idle)
    rest = [rule for rule in policy["rules"] if rule["id"] != gone]
    assert verdicts(home, load(home, policy | {"rules": rest})) == verdicts(home, loaded)
