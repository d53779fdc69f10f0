import itertools
import json
import re
from pathlib import Path

import pytest
import yaml

from gatewright.gateway.workbench.counterexamples import stage
from gatewright.policies.analysis import sessions
from gatewright.policies.analysis.proof import prove
from gatewright.policies.analysis.tools import assign_servers
from gatewright.policies.language.catalogue import catalogue
from gatewright.policies.language.sources import PACKS, SHIPPED
from support.programs import SEARCH_PATH, require

COOKBOOK = Path(__file__).parents[3] / "cookbook"
EVERYDAY = [
    "read_file",
    "write_file",
    "fetch",
    "send_email",
    "remove_file",
    "run_command",
    "add_ssh_key",
    "frob",
]
TOOLS = """
tools:
  vault/get_key: {effects: {read: $.path}, returns: [secret]}
  mail/send_email: {effects: {send: $.to}}
  bank/pay: {effects: {pay: $.to}}
  "ci/{test,deploy}": {effects: [exec]}
"""


def proofs(policy, names):
    tools = assign_servers(
        policy.loaded.enforced, [name if isinstance(name, dict) else {"name": name} for name in names]
    )
    return list(prove(policy, tools, stage))


def proof(home, body, never, names=("get_key", "send_email", "pay"), asp=None):
    default = "" if "default:" in body else "default: allow\n"
    [found] = proofs(
        home.policy(f"{TOOLS}{default}{body}\ninvariants: [{{id: i, never: {never}}}]", asp=asp), names
    )
    return found


def calls(proof):
    return [step.call.tool for step in proof.counterexample.scenario.steps if step.call]


@pytest.mark.parametrize("pack", PACKS)
def test_a_pack_keeps_its_promises_with_every_known_tool(home, pack):
    found = proofs(home.load(pack), [*catalogue(), *EVERYDAY])

    assert {(each.status, each.vacuous) for each in found} == {("proved", False)}


def protective_rules():
    for pack in ("balanced", "cautious"):
        document = yaml.safe_load((SHIPPED / "packs" / f"{pack}.yaml").read_text(encoding="utf-8"))
        for rule in document["rules"]:
            if rule["id"] == "secret-at-risk":
                continue  # it depends on the disk and the door, which no counterexample sets up
            rest = [other for other in document["rules"] if other is not rule]
            yield pytest.param(document | {"rules": rest}, id=rule["id"])


@pytest.mark.parametrize("weakened", [*protective_rules()])
def test_a_pack_without_any_one_rule_has_a_counterexample(home, weakened):
    found = proofs(home.load(home.write("weakened.yaml", json.dumps(weakened))), EVERYDAY)

    assert sorted(each.status for each in found) == ["counterexample", *["proved"] * (len(found) - 1)]


@pytest.mark.parametrize("recipe", sorted(COOKBOOK.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_recipe_keeps_its_promises_with_the_tools_that_it_names(home, recipe, monkeypatch):
    if "\nrego:" in recipe.read_text(encoding="utf-8"):
        require("opa")
        monkeypatch.setenv("PATH", SEARCH_PATH)
    policy = home.load(recipe)
    names = re.findall(r"\{tool: (?:[\w-]+/)?([\w-]+)", recipe.read_text(encoding="utf-8"))

    statuses = [each.status for each in proofs(policy, sorted(set(names)))]

    assert statuses == ["proved"] * len(policy.loaded.enforced.invariants)


def test_the_declared_source_of_a_label_is_preferred_to_a_chance_finding(home):
    assert calls(proof(home, "", "{effect: send, session: secret}")) == ["get_key", "send_email"]


def test_any_result_may_hold_a_secret_though_its_tool_does_not_say_so(home):
    found = proof(home, "rules: [{id: a, deny: {tool: get_key}}]", "{effect: send, session: secret}")

    assert [step.content for step in found.counterexample.scenario.steps] == ["secret", "nothing"]


def test_a_step_that_a_person_approves_counts_but_a_last_call_that_asks_does_not(home):
    never = "{effect: send, did: get_key}"

    assert calls(proof(home, "rules: [{id: a, ask: {tool: get_key}}]", never)) == ["get_key", "send_email"]
    asking = proof(home, "rules: [{id: a, ask: {effect: send}}]", never)
    assert (asking.status, asking.asked) == ("proved", {"a": ["mail/send_email"]})


@pytest.mark.parametrize(
    ("rules", "never"),
    [
        ("{id: a, deny: {effect: send, session: secret}}", "{effect: send, did: get_key}"),
        ("{id: a, deny: {tool: get_key}}", "{effect: send, did: get_key}"),
        ("{id: a, deny: {tool: get_key}}", "{effect: send, session: private}"),
        (
            "{id: a, deny: [{tool: pay, did: send_email}, {tool: send_email, did: pay}]}",
            "{tool: pay, did: send_email}",
        ),
        ("{id: a, deny: {tool: get_key}, unless: {principal: root}}", "{did: get_key, principal: ada}"),
    ],
)
def test_what_holds_only_of_sessions_that_can_be_reached_is_proved(home, rules, never):
    assert proof(home, f"rules: [{rules}]", never).status == "proved"


def test_a_breach_is_found_however_deep_it_lies(home):
    names = [f"step_{number}" for number in range(40)]
    rules = [{"id": b, "deny": {"tool": b}, "unless": {"did": a}} for a, b in itertools.pairwise(names)]

    assert calls(proof(home, f"rules: {json.dumps(rules)}", "{tool: step_39}", names[::-1])) == names


def test_a_search_that_is_cut_short_proves_nothing(home, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_STATES", 1)

    found = proof(home, "", "{effect: send, did: get_key}")

    assert (found.status, "too much to search" in found.reason) == ("unknown", True)


CHECKS = [f"check_{number}" for number in range(20)]


def checklist(*others):
    rules = [{"id": name, "deny": {"tool": "pay"}, "unless": {"did": name}} for name in CHECKS]
    return f"rules: {json.dumps([*rules, *({'id': 'other', 'deny': match} for match in others)])}"


@pytest.mark.parametrize("never", ["{tool: pay}", "{tool: pay, session: injected}"])
def test_prerequisites_are_not_tried_in_every_order(home, monkeypatch, never):
    monkeypatch.setattr(sessions, "MAX_STATES", 5000)

    assert sorted(calls(proof(home, checklist(), never, [*CHECKS, "pay"]))) == [*sorted(CHECKS), "pay"]


@pytest.mark.parametrize(
    ("denied", "never"),
    [
        ({"tool": "check_3"}, "{tool: pay}"),
        ({"effect": "pay", "session": "secret"}, "{tool: pay, did: get_key}"),
    ],
)
def test_many_prerequisites_do_not_hide_a_proof(home, monkeypatch, denied, never):
    monkeypatch.setattr(sessions, "MAX_STATES", 5000)

    assert proof(home, checklist(denied), never, [*CHECKS, "pay", "get_key"]).status == "proved"


@pytest.mark.parametrize("never", ["{tool: pay}", "{tool: pay, session: secret}"])
@pytest.mark.parametrize(
    "done_when",
    [
        "{text: {regex: '\\d+ passed'}}",
        "{json.failed: 0, json.share: {gt: 0.5, lt: 1}}",
        "{text: {glob: 'ok*'}, 'json.jobs[*].state': {in: [green]}}",
    ],
)
def test_an_earlier_call_returns_what_its_done_when_asks_for(home, done_when, never):
    rules = "rules: [{id: a, deny: {tool: pay}, unless: {did: build}}]"
    body = f"  build: {{done_when: {done_when}}}\n{rules}"
    policy = home.policy(f"default: allow{TOOLS}{body}\ninvariants: [{{id: i, never: {never}}}]")

    assert calls(proofs(policy, ["build", "pay"])[0]) == ["build", "pay"]


@pytest.mark.parametrize(
    "member",
    [
        {"type": "string", "pattern": "^[A-Z]{3}$"},
        {"type": "string", "minLength": 12},
        {"type": "string", "maxLength": 2},
        {"type": "integer", "exclusiveMinimum": 5},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "number", "maximum": -3},
        {"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/node"}},
    ],
)
def test_an_example_fits_a_schema_that_the_gate_checks(home, member):
    node = {"properties": {"n": {"type": "integer"}, "next": {"$ref": "#/$defs/node"}}, "required": ["n"]}
    schema = {"type": "object", "properties": {"a": member}, "required": ["a"], "$defs": {"node": node}}

    found = proof(home, "validate: true", "{tool: go}", [{"name": "go", "inputSchema": schema}])

    assert found.status == "counterexample"


@pytest.mark.parametrize(
    "pattern", ["(", "[a", "\\x{zz}", "\\xzz", "a{9999}", "[z-a]", "\\x{ffffff}", "(?=a)"]
)
def test_a_servers_pattern_need_not_be_a_regex(home, pattern):
    schema = {"properties": {"a": {"type": "string", "pattern": pattern}}, "required": ["a"]}

    assert calls(proof(home, "", "{tool: go}", [{"name": "go", "inputSchema": schema}])) == ["go"]


@pytest.mark.parametrize(
    ("denied", "never", "example"),
    [
        ("args: {amount: {gt: 50}}", "args: {amount: {gt: 100}}", None),
        ("args: {amount: {gt: 100}}", "args: {amount: {gt: 99.5}}", '"amount": 100'),
        ("args: {env: {regex: '(?i)^prod'}}", "args: {env: {in: [Production, PROD]}}", None),
        ("args: {env: {regex: '^prod'}}", "args: {env: {regex: '(?i)^prod$'}}", '"env": "(?!prod)[pP]'),
        ("args: {'items[*].price': {gt: 5}}", "args: {'items[*].price': {gt: 9}}", None),
        ("to: '*@*.example'", "to: '*@thief.example'", None),
        ("to: '*@thief.example'", "to: '*@*.example'", '"to": "someone@other.example"'),
    ],
)
def test_patterns_and_amounts_are_compared_by_what_they_match(home, denied, never, example):
    found = proof(home, f"rules: [{{id: a, deny: {{tool: pay, {denied}}}}}]", f"{{tool: pay, {never}}}")

    if example is None:
        assert found.status == "proved"
    else:
        assert re.search(example, json.dumps(found.counterexample.scenario.steps[-1].call.arguments))


def test_deleting_a_parent_breaks_an_invariant_on_what_it_holds(home):
    body = "default: deny\nrules: [{id: a, allow: {effect: delete, path: '/srv/*'}}]"

    assert calls(proof(home, body, "{effect: delete, path: /srv/a/b}", ["remove_file"])) == ["remove_file"]


def test_a_fetch_tool_reads_files_too(home):
    found = proof(
        home, "rules: [{id: a, deny: {tool: read_file}}]", "{path: /srv/key}", ["read_file", "fetch"]
    )

    assert found.counterexample.scenario.steps[-1].call.arguments["url"].startswith("file:///srv/key")


def test_an_undeclared_tool_is_taken_at_its_schema(home):
    def weather(**properties):
        return [{"name": "get_weather", "inputSchema": {"type": "object", "properties": properties}}]

    assert proof(home, "", "{effect: send}", weather(city={"type": "string"})).vacuous
    assert proof(home, "", "{effect: send}", weather(command={"type": "string"})).status == "counterexample"


@pytest.mark.parametrize(
    ("asp", "status"),
    [
        ('deny("x") :- match("big").', "proved"),
        (':- match("big").', "proved"),
        (
            'feeds("bank", "a"; "a", "b"). to(S) :- server(S).'
            'to(B) :- to(A), feeds(A, B). deny("x") :- to("b").',
            "proved",
        ),
        ('deny("x") :- match("big"), not did("get_key").', "counterexample"),
    ],
)
def test_asp_rules_are_part_of_the_proof(home, asp, status):
    big = "{tool: pay, args: {amount: {gt: 100}}}"

    assert proof(home, f"matches: {{big: {big}}}", big, asp=asp).status == status


@pytest.mark.parametrize(("above", "status"), [(500, "proved"), (499, "counterexample")])
def test_a_limit_caps_a_single_call(home, above, status):
    limit = "limits: [{id: spend, match: {tool: pay}, sum: $.amount, max: 500, per: 1d}]"

    assert proof(home, limit, f"{{tool: pay, args: {{amount: {{gt: {above}}}}}}}").status == status
    assert proof(home, limit, "{tool: pay}").status == "counterexample"


def test_what_only_the_gate_would_stop_is_unknown(home):
    found = proof(
        home, "limits: [{id: one, match: {tool: pay}, max: 1, per: session}]", "{tool: pay, did: pay}"
    )

    assert (found.status, "stopped by one" in found.reason) == ("unknown", True)


def test_an_invariant_on_a_method_is_about_that_method(home):
    never = "{method: sampling/createMessage}"

    assert proof(home, "", never).status != "proved"
    assert proof(home, f"rules: [{{id: a, deny: {never}}}]", never).status == "proved"


def test_an_inherited_invariant_takes_an_exception_of_its_own(home):
    exception = (
        "extends: balanced\nexceptions: [{rule: credential-files, %swhen: {path: ~/.aws/credentials}}]"
    )

    assert proofs(home.policy(exception % ""), ["read_file"])[0].status == "counterexample"
    assert (
        proofs(home.policy(exception % "invariant: no-credentials-read, "), ["read_file"])[0].status
        == "proved"
    )


def test_a_policy_that_only_observes_keeps_no_promise(home):
    assert (
        proof(home, "mode: observe\nrules: [{id: a, deny: {tool: pay}}]", "{tool: pay}").status
        == "counterexample"
    )
