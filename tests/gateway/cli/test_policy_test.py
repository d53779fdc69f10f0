import json
import os
from xml.etree import ElementTree

import pytest

from gatewright.policies.language.sources import PACKS
from support.programs import CHECKOUT, require

RECIPES = sorted(CHECKOUT.glob("cookbook/*.yaml"))


def report(user, policy):
    *tests, totals = map(json.loads, user.cli("policy", "test", policy, "--json").stdout.splitlines())
    return tests, totals


@pytest.mark.parametrize("policy", [*PACKS, *RECIPES], ids=os.path.basename)
def test_what_we_ship_passes_its_tests_and_they_cover_it(user, policy):
    if policy in RECIPES and policy.with_suffix(".rego").exists():
        user.env["PATH"] += os.pathsep + os.path.dirname(require("opa"))

    tests, totals = report(user, policy)

    assert [test for test in tests if not test["passed"]] == []
    assert totals["unfired"] == []


def test_a_failure_gives_its_place_and_the_call_that_did_not_run(user):
    policy = user.policy(r"""default: allow
rules:
  - {id: slow, ask: {tool: ci/run_tests}}
  - {id: first, deny: {tool: deploy}, unless: {did: ci/run_tests}, reason: Test first.}
tests:
  - {calls: [{tool: run_tests, approve: true}, {tool: deploy}], expect: allow}
  - {name: "<a> & \"b\" \e[2J \0", calls: [{tool: run_tests}, {tool: deploy}], expect: allow}
  - {calls: [{tool: deploy}], expect: deny, rules: [slow]}
""")

    done = user.cli("policy", "test", policy, "--junit", "reports/out.xml")

    assert done.returncode == 1
    assert f"FAILED {policy}:8: " in done.stdout
    assert "\x1b" not in done.stdout
    assert "call 2, server/deploy: expected allow, got deny by first" in done.stdout
    assert "call 1, ci/run_tests, did not run: ask by slow" in done.stdout
    assert "expected deny by slow, got deny by first" in done.stdout
    assert "Test first." in done.stdout
    [suite] = ElementTree.parse(user.work / "reports/out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert [(case.get("line"), len(case)) for case in suite] == [("7", 0), ("8", 1), ("9", 1)]
    assert suite[1].get("name") == r'<a> & "b" \x1b[2J \x00'
    assert not user.state.exists()


def test_coverage_is_of_the_files_own_rules(user):
    user.write("own.lp", 'deny("a") :- tool("a").\n% deny("never").\nask(b) :- tool("b"), deny("wiping").')
    user.write("base.lp", 'deny("inherited") :- tool("z").')
    base = user.policy("extends: balanced\nasp: [base.lp]\nlimits: [{id: old, max: 9, per: 1d}]")
    policy = user.policy(f"""extends: {base}
asp: [own.lp]
rules: [{{id: wiping, deny: {{tool: wipe}}}}, {{id: idle, deny: {{tool: never}}}}]
limits: [{{id: reached, match: {{tool: c}}, max: 1, per: 1d}}, {{id: roomy, max: 50, per: 1d}}]
tests:
  - {{calls: [{{tool: a}}, {{tool: wipe}}, {{tool: c, repeat: 2}}], expect: deny}}
  - {{calls: [{{tool: c}}], expect: allow}}
""")

    _, totals = report(user, policy)

    assert (totals["failures"], totals["fired"]) == (0, 3)
    assert [rule["id"] for rule in totals["unfired"]] == ["idle", "roomy", "b"]


def test_a_bare_name_finds_its_server(user):
    policy = user.policy("""default: allow
validate: true
tools: {"other/*": {effects: [read]}, my.mail/post: {effects: {send: $.to}}}
rules:
  - {id: sending, deny: {effect: send}}
  - {id: split, deny: {server: prod, tool: ship}}
  - {id: globbed, deny: {tool: "git-hub/{create,close}_*"}}
tests:
  - {calls: [{tool: post, args: {to: a@b.example}}], expect: deny, rules: [sending]}
  - {calls: [{tool: ship}], expect: deny, rules: [split]}
  - {calls: [{tool: close_issue}], expect: deny, rules: [globbed]}
  - {calls: [{tool: staging/ship}], expect: allow}
  - calls: [{tool: get_time, definition: {inputSchema: {required: [zone]}}}]
    expect: deny
    rules: [gatewright/schema]
""")

    assert [test["why"] for test in report(user, policy)[0]] == [[]] * 5


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("extends: balanced", "no tests of its own"),
        ("tests: [{calls: [{tool: a}], expect: no}]", ".yaml:2: unknown verdict"),
        (
            "rules: [{id: r, deny: {tool: [x/a, y/a]}}]\ntests: [{calls: [{tool: a}], expect: deny}]",
            "x/a or y/a",
        ),
    ],
)
def test_tests_that_cannot_be_run_do_not_pass(user, body, words):
    done = user.cli("policy", "test", user.policy(body))

    assert done.returncode == 2
    assert words in done.stderr


def test_a_policy_is_not_overwritten_by_the_report(user):
    policy = user.policy("tests: [{calls: [{tool: a}], expect: deny}]")
    before = policy.read_text()

    assert user.cli("policy", "test", policy, "--junit", policy).returncode == 2
    assert policy.read_text() == before
