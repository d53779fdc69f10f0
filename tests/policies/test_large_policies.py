"""What makes a large policy quick changes no fact and no decision."""

import json
import random
import sys

import pytest
import re2
from msgspec.structs import replace

from gatewright.policies import Session, UndecidableError
from gatewright.policies.asp import solver, stand_ins
from gatewright.policies.call import Action, Call, Effect
from gatewright.policies.matching import facts, patterns

VALUES = [1, 2, 2.5, 3, "a", "ab", "b\n", "", True, None, [], [1, 3], ["a", "ab"], {"k": 2}]
TESTS = {
    "eq": [1, "a", True, None],
    "in": [[1, "a"], [2.5, 3]],
    "gt": [1, 2, 2.5],
    "lt": [2, 3],
    "regex": ["^a", "b$", "(?i)A", "x*"],
    "glob": ["a*", "?"],
}
KEYS = {
    "tool": ["a", "b", "s/*", ["a", "c"]],
    "method": ["tools/call", "ping"],
    "did": ["a", "b"],
    "session": ["secret", ["secret", "untrusted"]],
    "flag": ["destructive"],
    "effect": ["read", "opaque", ["write", "send"]],
    "path": ["/x/**", "/x/y", "**/z"],
    "host": ["*.example", "a.example"],
    "to": ["*"],
    "command": ["git"],
    "table": ["users"],
}
TARGETS = [
    *({"path": "/x/y"}, {"path": "/x/z"}, {"path": "/q", "aliases": ("/x/y",)}, {"host": "a.example"}),
    *({"to": "a@b"}, {"command": ("git",)}, {"table": "users"}, {"unknown": "$.x"}, {}),
]
PROGRAMS = [
    None,
    None,
    'allow("m") :- match("m"). ask("r1") :- tool("a"), not did("b").',
    'deny("seen") :- ask("r1"). deny("unseen") :- tool("c"), not allow("r2").',
    'deny("two") :- #count { R : ask(R) } = 2. ask(T) :- tool(T), did(T).',
    'not ask("r1") :- tool("a"). deny("r3"); ask("or") :- tool("c").',
]


def arguments_test(rng):
    selectors = rng.sample(["x", "$.x", "y", "$.x[*]", "$.y.k", "$.*"], rng.randint(1, 2))
    return {
        s: {op: rng.choice(TESTS[op]) for op in rng.sample([*TESTS], rng.randint(1, 2))} for s in selectors
    }


def match(rng):
    keys = rng.sample([*KEYS, "args"], rng.choice([1, 2, 2, 3]))
    return {key: arguments_test(rng) if key == "args" else rng.choice(KEYS[key]) for key in keys}


def rule(rng, number):
    when = [rng.choice(["m", *(match(rng) for _ in range(5))]) for _ in range(rng.randint(1, 2))]
    unless = {"unless": [match(rng) for _ in range(rng.randint(1, 3))]} if rng.random() < 0.4 else {}
    return {"id": f"r{number}", ["allow", "ask", "allow", "deny"][number % 4]: when, **unless}


def arguments(rng):
    return {name: rng.choice(VALUES) for name in rng.sample("xyz", rng.randint(0, 3))}


def situation(rng):
    kinds = rng.choices(["read", "write", "send", "fetch", "exec", "opaque"], k=rng.choice([0, 1, 1, 2, 5]))
    effects = tuple(Effect(kind, guessed=rng.random() < 0.2, **rng.choice(TARGETS)) for kind in kinds)
    call = Call(rng.choice(["tools/call"] * 5 + ["ping"]), "s", rng.choice("abc"), arguments(rng))

    def some(*words):
        return frozenset(word for word in words if rng.random() < 0.4)

    session = Session(labels=some("secret", "untrusted"), did=some("s/a", "s/b"))
    return Action(call, effects, some("destructive")), session


def outcome(policy, action, session):
    try:
        decision = policy.decide(action, session)
    except UndecidableError as error:
        return str(error)
    return replace(decision, facts=sorted(decision.facts))


@pytest.mark.parametrize("seed", range(18))
def test_stand_ins_decide_as_the_whole_program_does(home, monkeypatch, seed):
    rng = random.Random(seed)
    rules = [rule(rng, number) for number in range(rng.choice([4, 10, 30]))]
    body = f"default: {rng.choice(['allow', 'deny'])}\nmatches: {json.dumps({'m': match(rng)})}\n"
    body += f"rules: {json.dumps(rules)}"
    monkeypatch.setattr(solver, "FEW_MATCHES", 1000)
    whole = home.policy(body, asp=PROGRAMS[seed % 6])
    monkeypatch.setattr(solver, "FEW_MATCHES", 0)
    monkeypatch.setattr(solver, "MAX_SLOTS", 8)
    monkeypatch.setattr(stand_ins, "FEW_EXCEPTIONS", 1)
    large = home.policy(body, asp=PROGRAMS[seed % 6])

    for action, session in (situation(rng) for _ in range(80)):
        assert outcome(large, action, session) == outcome(whole, action, session)


@pytest.mark.parametrize("seed", range(6))
def test_the_index_of_arguments_gives_the_facts_that_each_test_would(home, monkeypatch, seed):
    rng = random.Random(seed)
    callers = [{}, {}, {"tool": "a"}, {"tool": ["a", "b"]}]
    rules = [{"id": f"r{n}", "deny": {"args": arguments_test(rng), **rng.choice(callers)}} for n in range(60)]
    matches = home.policy(f"rules: {json.dumps(rules)}").loaded.whole.every_match()
    actions = [Action(Call("tools/call", "s", rng.choice("abc"), arguments(rng)), ()) for _ in range(150)]

    def every_fact():
        matcher = facts.Matcher(matches, lists_did=False)
        return [matcher.facts(action, Session()).atoms for action in actions]

    if seed == 0:  # as if the regexes were too many for one pass
        monkeypatch.setattr("gatewright.policies.matching.arguments.searcher", lambda _: lambda _: None)
    indexed = every_fact()
    monkeypatch.setattr(facts, "FEW_TESTS", 1000)
    assert indexed == every_fact()


@pytest.mark.parametrize("starts", [["", ".*"], ["", ".*", "(?:/.*)?"]])
def test_patterns_that_may_start_anywhere_match_as_they_would_alone(starts):
    rng = random.Random(0)
    pieces = ["/a", "/b", "a", "é", "[^/]*", "(?:/.*)?", "(?:a|b)", "."]
    regexes = [rng.choice(starts) + "".join(rng.choices(pieces, k=rng.randint(0, 3))) for _ in range(600)]
    together = patterns.Patterns((regex, regex) for regex in regexes)
    alone = {regex: re2.compile(f"(?s){regex}") for regex in regexes}

    assert together._floating
    for text in ("".join(rng.choices("//abé\n", k=rng.randint(0, 6))) for _ in range(150)):
        assert set(together.match(text)) == {regex for regex in alone if alone[regex].fullmatch(text)}


def test_a_thousand_rules_are_told_apart_and_the_controls_still_hold(home):
    rules = [{"id": f"r{n}", "ask": {"tool": "pay", "args": {"amount": {"gt": n}}}} for n in range(1000)]
    policy = home.policy(f"default: allow\nrules: {json.dumps(rules)}")

    assert home.decide(policy, "pay", amount=3).rules == ("r0", "r1", "r2")
    assert len(home.decide(policy, "pay").rules) == 1000
    assert home.verdict(policy, "pay", amount=0) == "allow"
    assert home.decide(policy, "read_file", path="~/state/key").rules == ("gatewright/home",)
    assert home.verdict(policy, "read_file") == "allow"


def test_an_opaque_call_still_meets_a_rule_on_another_effect(home, monkeypatch):
    monkeypatch.setattr(solver, "FEW_MATCHES", 0)
    policy = home.policy("default: allow\nrules: [{id: x, deny: {effect: write, path: /x/**}}]")
    action = Action(Call("tools/call", "s", "a"), (Effect("opaque", path="/x/y"),))

    assert policy.decide(action, Session()).rules == ("x",)


def test_a_session_of_many_tools_is_judged_by_those_that_rules_ask_about_and_is_not_kept(home):
    policy = home.policy("default: allow\nrules: [{id: x, deny: {tool: deploy}, unless: {did: 'test*'}}]")
    action = policy.reduce(home.call("deploy", {}))
    others = frozenset(f"s/tool{n}" for n in range(100))
    holders = sys.getrefcount(others)

    assert policy.decide(action, Session(did=others)).verdict == "deny"
    assert policy.decide(action, Session(did=others | {"s/tests"})).verdict == "allow"
    assert sys.getrefcount(others) == holders


@pytest.mark.parametrize("verdict", ["allow", "ask", "deny"])
def test_rules_on_the_call_alone_decide_as_in_the_whole_program(home, monkeypatch, verdict):
    rng = random.Random(0)
    rules = [{"id": f"r{n}", verdict: {"args": {rng.choice("xy"): {"gt": n / 20}}}} for n in range(60)]
    situations = [situation(rng) for _ in range(40)]

    def outcomes(few):
        monkeypatch.setattr(solver, "FEW_MATCHES", few)
        monkeypatch.setattr(facts, "FEW_TESTS", few)
        policy = home.policy(f"default: ask\nrules: {json.dumps(rules)}")
        return [outcome(policy, *each) for each in situations]

    assert outcomes(0) == outcomes(1000)
