"""The solver agrees with a plain reading of how rules combine, in whatever order they are written."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.policies import Action, Call, Effect, Session

KINDS = ["read", "write", "opaque"]
EFFECTS = st.one_of(
    st.builds(Effect, st.sampled_from(KINDS[:2]), st.sampled_from(["/nowhere/a", "/nowhere/b", None])),
    st.builds(Effect, st.sampled_from(KINDS[:2]), unknown=st.just("$.path")),
    st.just(Effect("opaque")),
)
MATCHES = st.fixed_dictionaries(
    {},
    optional={
        "tool": st.sampled_from(["one", "*"]),
        "args": st.just({"n": {"gt": 5}}),
        "session": st.just("secret"),
        "effect": st.lists(st.sampled_from(KINDS), min_size=1, max_size=2, unique=True),
        "path": st.sampled_from(["/nowhere/a", "/nowhere/b"]),
    },
)
RULES = st.lists(
    st.tuples(
        st.sampled_from(["allow", "allow", "ask", "deny"]),
        st.lists(MATCHES, min_size=1, max_size=2),
        st.lists(MATCHES, max_size=2),
    ),
    max_size=4,
)
SITUATIONS = st.tuples(
    st.builds(
        Action,
        st.builds(
            Call,
            st.just("tools/call"),
            st.just("server"),
            st.sampled_from(["one", "two"]),
            st.sampled_from([{"n": 1}, {"n": 9}, {"n": "x"}]),
        ),
        st.lists(EFFECTS, max_size=5, unique=True).map(tuple),
    ),
    st.builds(Session, labels=st.frozensets(st.just("secret"))),
)
DEFAULTS = st.sampled_from(["allow", "ask", "deny"])


def truth(match, effect, call, session):
    """True, False, or None for unknown. `effect` is None for a call that has none."""
    number = call.arguments["n"]
    keys = {
        "tool": match.get("tool") in ("*", call.tool),
        "args": number > 5 if isinstance(number, int) else None,
        "session": "secret" in session.labels,
        "effect": effect is not None and effect.kind in match.get("effect", ()),
        "path": effect is not None and (None if effect.unknown else effect.path == match.get("path")),
    }
    truths = {keys[key] for key in match}
    return False if False in truths else None if None in truths else True


def expected(rules, default, action, session):
    effects = action.effects or (None,)

    def truths(matches, effect):
        return {truth(match, effect, action.call, session) for match in matches}

    def fires(when, unless):
        return any(truths(when, e) - {False} and True not in truths(unless, e) for e in effects)

    def covers(when, unless, effect):
        if effect is not None and effect.kind == "opaque":
            when = [match for match in when if not match.keys() & {"effect", "path"}]
        return True in truths(when, effect) and truths(unless, effect) <= {False}

    for verdict in ("deny", "ask"):
        if ids := [f"r{n}" for n, (v, *matches) in enumerate(rules) if v == verdict and fires(*matches)]:
            return verdict, ids
    allows = {f"r{n}": matches for n, (verdict, *matches) in enumerate(rules) if verdict == "allow"}
    covering = [{id for id, matches in allows.items() if covers(*matches, effect)} for effect in effects]
    return ("allow", sorted(set().union(*covering))) if all(covering) else (default, [])


def written(rules):
    """The first lifting match is the rule's `unless`, and the second an exception."""
    entries = [
        {"id": f"r{n}", verdict: when} | ({"unless": unless[0]} if unless else {})
        for n, (verdict, when, unless) in enumerate(rules)
    ]
    return entries, [{"rule": f"r{n}", "when": m} for n, (*_, unless) in enumerate(rules) for m in unless[1:]]


def load(home, default, entries, exceptions):
    return home.policy(
        f"default: {default}\nrules: {json.dumps(entries)}\nexceptions: {json.dumps(exceptions)}"
    )


@settings(max_examples=60)
@given(RULES, DEFAULTS, st.lists(SITUATIONS, min_size=6, max_size=6))
def test_the_verdict_is_that_of_a_brute_force_reading(home, rules, default, situations):
    policy = load(home, default, *written(rules))

    for action, session in situations:
        decision = policy.decide(action, session)
        assert (decision.verdict, list(decision.rules)) == expected(rules, default, action, session)


@settings(max_examples=15)
@given(RULES.filter(lambda rules: len(rules) > 1), st.lists(SITUATIONS, min_size=6, max_size=6), st.data())
def test_the_order_of_rules_and_exceptions_never_matters(home, rules, situations, data):
    entries, exceptions = written(rules)
    one = load(home, "ask", entries, exceptions)
    other = load(home, "ask", data.draw(st.permutations(entries)), exceptions[::-1])

    for situation in situations:
        first, second = one.decide(*situation), other.decide(*situation)
        assert (first.verdict, first.rules) == (second.verdict, second.rules)


@settings(max_examples=30)
@given(MATCHES, st.sampled_from(["allow", "deny"]), st.lists(SITUATIONS, min_size=6, max_size=6))
def test_a_named_match_in_asp_means_what_it_would_in_place(home, match, verdict, situations):
    body = f"default: ask\nmatches: {{m: {json.dumps(match)}}}"
    policy = home.policy(body, asp=f'{verdict}("r0") :- match("m").')

    for situation in situations:
        assert policy.decide(*situation).verdict == expected([(verdict, [match], [])], "ask", *situation)[0]
