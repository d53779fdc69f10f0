from decimal import Decimal

import pytest

from gatewright.policies import Call, PolicyError, Session
from support import rpc

SPEND = "limits: [{id: spend, match: {tool: pay}, sum: $.amount, max: 500, per: 1d}]"


def charges(home, policy, tool, **arguments):
    action = policy.reduce(home.call(tool, arguments))
    return {charge.limit.id: charge.amount for charge in policy.charges(action, Session())}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("limits: [{max: 1, per: 1d}]", "has no id"),
        ("limits: [{id: a, per: 1d}]", "has no `max`"),
        ("limits: [{id: a, max: 1}]", "has no `per`"),
        ("limits: [{id: a, max: 1, per: day}]", "Did you mean '1d'?"),
        ("limits: [{id: a, max: 1, per: sesion}]", "Did you mean 'session'?"),
        ("limits: [{id: a, max: 1, per: 1M}]", "a number with s, m, h, d or w"),
        ("limits: [{id: a, max: 1, per: 0s}]", "longer than zero"),
        ("limits: [{id: a, max: 1, per: 99w}]", "at most 366d"),
        ("limits: [{id: a, max: -1, per: 1d}]", "not negative"),
        ("limits: [{id: a, max: lots, per: 1d}]", "a plain number"),
        ("limits: [{id: a, max: 1.5, per: 1d}]", "counts calls"),
        ("limits: [{id: a, max: 1, per: 1d, sum: amount}]", "is not a selector"),
        ("limits: [{id: a, max: 1, per: 1d, macth: {}}]", "Did you mean 'match'?"),
        ("limits: [{id: a, max: 1, per: 1d}, {id: a, max: 2, per: 1h}]", "used twice"),
        ("limits: [{id: gatewright/a, max: 1, per: 1d}]", "the gateway's own"),
        ("tools: {t: {validate: yes}}", "Choose from: true, false"),
        ("tools: {t: {done_when: {}}}", "done_when is empty"),
        ("tools: {t: {done_when: {txt: ok}}}", "Did you mean 'text'?"),
        ("tools: {t: {done_when: {text: {regexp: ok}}}}", "Did you mean 'regex'?"),
        ("tools: {t: {sql: $.q, dialect: postgress}}", "Did you mean 'postgres'?"),
        ("changed_tools: held", "Did you mean 'hold'?"),
    ],
)
def test_a_mistake_fails_the_load_with_its_line_and_a_way_out(home, body, words):
    with pytest.raises(PolicyError, match=r"policy\.yaml:2: ") as caught:
        home.policy(body)
    assert words in str(caught.value)


@pytest.mark.parametrize("amount", [-1, -0.0, "5", None, True, [1], {}, 1e30, 10**400, 1e-31, float("nan")])
def test_what_is_no_amount_is_never_taken_for_one(home, amount):
    assert charges(home, home.policy(SPEND), "pay", amount=amount) == {"spend": None}


def test_every_selected_value_is_added_and_none_may_be_missing(home):
    policy = home.policy("limits: [{id: cart, sum: '$.items[*].price', max: 9, per: session}]")
    assert charges(home, policy, "buy", items=[{"price": 0.1}, {"price": 0.2}]) == {"cart": Decimal("0.3")}
    for items in ([{"price": 1}, {}], [{"price": 5}, {"price": -5}], []):
        assert charges(home, policy, "buy", items=items) == {"cart": None}


def test_a_limit_applies_unless_its_match_is_false(home):
    policy = home.policy("""limits:
  - {id: prod, match: {tool: deploy, args: {to: prod}}, max: 1, per: 1h}
  - {id: docs, match: {effect: write, path: ~/work/docs/**}, max: 1, per: 1h}""")
    found = [[*charges(home, policy, "deploy", **a)] for a in ({"to": "prod"}, {"to": 7}, {}, {"to": "dev"})]
    assert found == [["prod"], ["prod"], ["prod"], []]
    assert charges(home, policy, "write_file", path="out/../docs/a.md", content="") == {"docs": 1}
    assert charges(home, policy, "read_file", path="docs/a.md") == {}


def test_a_limit_that_names_a_method_has_it_judged(home):
    policy = home.policy("limits: [{id: few, match: {method: sampling/createMessage}, max: 1, per: 1h}]")
    assert policy.governs("sampling/createMessage")
    assert len(policy.charges(policy.reduce(Call("sampling/createMessage", "s")), Session())) == 1


@pytest.mark.parametrize(("mode", "inherited"), [("enforce", True), ("observe", False)])
def test_all_is_inherited_but_what_an_observing_file_says_is_not_enforced(home, mode, inherited):
    base = home.write("base.yaml", f"version: 1\nmode: {mode}\nvalidate: true\nchanged_tools: hold\n{SPEND}")
    heir = home.policy(f"extends: {base}\nlimits: [{{id: own, max: 1, per: session}}]")
    for policy in (home.load(base), heir):
        assert ("spend" in charges(home, policy, "pay", amount=1)) is inherited
        assert policy.validates(home.call("pay", {})) is inherited
        assert (policy.holds_tools, policy.repins_tools) == (inherited, False)
    assert "own" in charges(home, heir, "pay", amount=1)
    assert home.policy(f"extends: {base}\nchanged_tools: repin").holds_tools


def test_a_contract_and_a_declaration_never_hide_each_other(home):
    base = home.write("base.yaml", "version: 1\ntools: {go: {effects: [pay], done_when: {text: ok}}}")
    policy = home.policy(f"""extends: {base}
validate: true
tools: {{go: {{validate: true}}, loose: {{validate: false}}, other: {{effects: [read]}}}}""")
    assert [effect.kind for effect in policy.reduce(home.call("go", {})).effects] == ["pay"]
    assert not policy.counts_as_done(home.call("go", {}), {"content": rpc.text("no")})
    assert [policy.validates(home.call(tool, {})) for tool in ("go", "loose", "other")] == [True, False, True]


@pytest.mark.parametrize(
    ("test", "result", "done"),
    [
        ("text: {regex: '\\d+ passed'}", {"content": rpc.text("ran") + rpc.text("12 passed")}, True),
        ("text: {regex: passed}", {"content": rpc.text("1 failed"), "text": "passed"}, False),
        ("text: {regex: passed}", {"content": "passed"}, False),
        ("text: {regex: passed}", None, False),
        ("json.failed: 0", {"content": rpc.text("Report") + rpc.text(' {"failed": 0}')}, True),
        ("json.failed: 0", {"content": [], "structuredContent": {"failed": 0}}, True),
        ("json.failed: 0", {"content": rpc.text('{"failed": "0"}')}, False),
        ("json.failed: 0", {"content": rpc.text('{"failed": 0')}, False),
        ("json.failed: 0", {"content": rpc.text("[" * 100_000)}, False),
        ("json.a: 1, json.b: {gt: 1}", {"structuredContent": {"a": 1, "b": 1}}, False),
        (
            "'$.structuredContent.runs[*].ok': true",
            {"structuredContent": {"runs": [{"ok": True}, {}]}},
            False,
        ),
        ("text: ok", {"taskId": "t", "status": "completed", "result": {"content": rpc.text("ok")}}, True),
    ],
)
def test_a_result_counts_as_done_only_if_every_test_is_true(home, test, result, done):
    policy = home.policy(f"tools: {{check: {{done_when: {{{test}}}}}}}")
    assert policy.counts_as_done(home.call("check", {}), result) is done
    assert policy.counts_as_done(home.call("other", {}), result)
