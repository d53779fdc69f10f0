import pytest

from gatewright.gateway.workbench.counterexamples import describe_call, stage
from gatewright.policies.analysis.difference import compare_policies
from gatewright.policies.analysis.idle import idle_rules
from gatewright.policies.analysis.rego_additions import only_adds
from gatewright.policies.language.rules import RegoFile

SIGNER = f"server: notes, keys: {'ab' * 32}"


def difference(home, old, new, **asp):
    policies = [home.policy(body, asp=asp.get(side)) for side, body in (("old_asp", old), ("new_asp", new))]
    return compare_policies(*policies, [], stage)


def denying(match):
    return f"default: allow\nrules: [{{id: a, deny: {match}}}]"


def allowing(match):
    return f"rules: [{{id: a, allow: {match}}}]"


MAIL = "tools: {mail/post: {effects: {send: $.to}}}\n"


@pytest.mark.parametrize(
    ("tight", "loose", "example"),
    [
        (denying("{tool: [wipe, deploy]}"), denying("{tool: wipe}"), "deploy"),
        (denying("{tool: 'delete_*'}"), denying("{tool: delete_user}"), "delete_"),
        (denying("{server: bank}"), denying("{tool: bank/pay}"), "bank/"),
        (denying("{path: /srv/**}"), denying("{path: /srv/a/**}"), "/srv"),
        (denying("{path: '**/.env*'}"), denying("{path: '**/.env'}"), ".env"),
        (denying("{path: /srv/**}"), denying("{path: '/srv/**/*.pem'}"), "/srv"),
        (denying("{host: '*.example'}"), denying("{host: 'a.example:443'}"), ".example"),
        (denying("{command: git}"), denying("{command: git push}"), "git"),
        (denying("{table: '*'}"), denying("{table: users}"), "records"),
        (denying("{args: {n: {gt: 50}}}"), denying("{args: {n: {gt: 100}}}"), '"n": 51'),
        (denying("{args: {'a[*]': {gt: 50}}}"), denying("{args: {'a[*]': {gt: 100}}}"), '"a": [51'),
        (denying("{args: {q: {regex: drop}}}"), denying(r"{args: {q: {regex: '\bdrop\b'}}}"), "drop"),
        (denying("{session: [secret, private]}"), denying("{session: secret}"), ""),
        (denying("{did: 'read_*'}"), denying("{did: read_file}"), ""),
        (denying("{principal: '*'}"), denying("{principal: ada}"), ""),
        (denying("{method: 'sampling/*'}"), "default: allow", "sampling/"),
        (allowing("{effect: read, path: /srv/a/**}"), allowing("{effect: read, path: /srv/**}"), "/srv"),
        (allowing("{to: ann@corp.example}"), allowing("{to: '*@corp.example'}"), "@corp.example"),
        (MAIL + denying("{effect: send}"), MAIL + denying("{tool: mail/post}"), ""),
        ("default: ask", "default: allow", ""),
        ("extends: cautious", "extends: balanced\nchanged_tools: hold", ""),
        ("extends: balanced", "extends: balanced\nexceptions: [{rule: secret-leaving, when: {}}]", "AKIA"),
    ],
)
def test_loosening_is_shown_and_tightening_is_not(home, tight, loose, example):
    loosened, tightened = difference(home, tight, loose), difference(home, loose, tight)

    assert loosened.loosens
    assert any(example in describe_call(change.scenario.steps[-1].call) for change in loosened.changes)
    assert (tightened.changes, tightened.doubts) == ([], [])


def test_an_exception_for_a_file_is_shown_by_that_file(home):
    exception = "exceptions: [{rule: credential-files, when: {effect: read, path: /srv/app/.netrc}}]"

    changes = difference(home, "extends: balanced", f"extends: balanced\n{exception}").changes

    allowed = [change.scenario.steps[-1].call for change in changes if change.new.verdict == "allow"]
    assert {value for call in allowed for value in call.arguments.values()} == {"/srv/app/.netrc"}


def test_each_tool_that_is_set_free_is_listed(home):
    found = difference(home, denying("{tool: [a, b, c, d]}"), denying("{tool: c}"))

    assert sorted(change.scenario.steps[-1].call.tool for change in found.changes) == ["a", "b", "d"]


def test_other_words_for_the_same_rules_are_no_difference(home):
    split = (
        "default: allow\nrules: [{id: y, deny: {tool: b, path: /x}}, {id: z, deny: {tool: a, path: /x/**}}]"
    )

    for pair in ((denying("{tool: '{a,b}', path: /x}"), split), (split, denying("{tool: [a, b], path: /x}"))):
        found = difference(home, *pair)
        assert (found.changes, found.doubts) == ([], [])


def test_asking_where_it_refused_is_listed_and_allows_nothing(home):
    found = difference(home, denying("{tool: a}"), "default: allow\nrules: [{id: a, ask: {tool: a}}]")

    assert ([change.new.verdict for change in found.changes], found.loosens, found.doubts) == (
        ["ask"],
        False,
        [],
    )


LIMIT = "limits: [{id: spend, sum: $.n, max: %d, per: %s}]"


@pytest.mark.parametrize(
    ("tight", "loose", "words"),
    [
        (LIMIT % (5, "1d"), LIMIT % (9, "1d"), "raised from 5 to 9"),
        (LIMIT % (5, "1d"), LIMIT % (5, "1h"), "spend is changed"),
        (LIMIT % (5, "1d"), "", "spend is gone"),
        ("findings: [{injection: block}]", "", "`findings`"),
        ("", "findings: [{injection: pass}]", "`findings`"),
        ("", "findings: [{when: {}, exempt: [9f2c41d07be3a65810c4d2ef]}]", "`findings`"),
        ("findings: [{secret: block}]", "findings: [{secret: redact}]", "`findings`"),
        (
            "tools: {a: {validate: true}, b: {done_when: {text: ok}}}",
            "tools: {a: {validate: true}}",
            "`done_when`",
        ),
        ("validate: true", "", "`validate`"),
        ("changed_tools: hold", "", "held less often"),
        (f"signed_tools: {{{SIGNER}, required: true}}", f"signed_tools: {{{SIGNER}}}", "`signed_tools`"),
    ],
)
def test_a_weaker_safeguard_is_reported(home, tight, loose, words):
    assert words in difference(home, tight, loose).doubts[0]
    assert difference(home, loose, tight).doubts == []


@pytest.mark.parametrize(
    "added", ["tools: {look: {done_when: {text: ok}}}", "findings: [{injection: block}]"]
)
@pytest.mark.parametrize(
    ("rules", "loosens"),
    [
        ("rules: [{id: a, deny: {tool: go, did: look}}]", True),
        ("rules: [{id: a, allow: {}, unless: {did: look}}]", True),
        ("rules: [{id: a, deny: {tool: go}, unless: {did: look}}]", False),
    ],
)
def test_counting_fewer_calls_as_done_loosens_a_rule_that_refuses_after_them(home, added, rules, loosens):
    assert bool(difference(home, rules, f"{rules}\n{added}").doubts) == loosens


@pytest.mark.parametrize(
    ("old", "added", "is_harmless"),
    [
        ('deny contains "a" if input.tool == "a"', 'deny contains "b" if input.tool == "b"', True),
        ('deny contains "a" if not safe\nsafe if input.x', 'ask contains "b" if not safe # safe', True),
        ('deny contains "a" if not safe\nsafe if input.x', "safe if input.y", False),
        ('deny contains "a" if not safe\nsafe if input.x', 'n := "#" safe := true', False),
        ('deny contains "a" if input.list[i] == 1', "default i := 0", False),
        ('deny contains "a" if count(ask) == 0', 'ask contains "b" if input.x', False),
        ('deny contains "a" if not data.gatewright.safe', "safe := true", False),
    ],
)
def test_an_added_rego_file_is_harmless_unless_an_old_one_could_read_it(tmp_path, old, added, is_harmless):
    first, second = (RegoFile(text, tmp_path, f"package gatewright\n{text}") for text in (old, added))

    assert only_adds([first], [second, first]) == is_harmless
    assert not only_adds([first, second], [first])


def test_one_edit_is_found_among_many_rules(home):
    rules = [f"{{id: r{n}, deny: {{tool: t{n}, path: /srv/{n}/**}}}}" for n in range(120)]
    tight, loose = (f"default: allow\nrules: [{', '.join(some)}]" for some in (rules, rules[:-1]))

    assert {change.old.rules for change in difference(home, tight, loose).changes} == {("r119",)}
    assert difference(home, loose, tight).doubts == []


def test_a_changed_declaration_can_loosen_without_any_rule_changing(home):
    rules = denying("{effect: send}")

    found = difference(home, MAIL + rules, "tools: {mail/post: {effects: [read]}}\n" + rules)

    assert found.changes[0].scenario.steps[-1].call.tool == "post"
    assert "mail/post" in found.doubts[0]


@pytest.mark.parametrize(
    "asp", ['deny("x") :- tool("wipe").', ':- tool("wipe").', 'bad("wipe"). deny("x") :- tool(T), bad(T).']
)
def test_asp_rules_are_compared_too(home, asp):
    [change] = difference(home, "default: allow", "default: allow", old_asp=asp).changes

    assert change.scenario.steps[-1].call.tool == "wipe"
    assert difference(home, "default: allow", "default: allow", new_asp=asp).doubts == []


@pytest.mark.parametrize("asp", ['{a} :- tool("wipe").', 'deny("x") :- #count{D: did(D)} > 40.'])
def test_asp_that_could_refuse_in_unseen_ways_leaves_a_doubt(home, asp):
    assert difference(home, "default: allow", "default: allow", old_asp=asp).doubts


@pytest.mark.parametrize(
    ("rules", "idle"),
    [
        ("{id: a, deny: {tool: x}, unless: {tool: '*'}}", [("a", "dead", ())]),
        ("{id: a, deny: {effect: pay, command: git}}", [("a", "dead", ())]),
        (MAIL.join(["{id: a, deny: {tool: mail/post, effect: write}}]\n", "asp: ["]), [("a", "dead", ())]),
        ("{id: a, deny: {path: /srv/**}}, {id: b, ask: {path: /srv/b/**}}", [("b", "shadowed", ("a",))]),
        ("{id: a, deny: {tool: 'x*'}}, {id: b, allow: {tool: xy}}", [("b", "shadowed", ("a",))]),
        ("{id: a, deny: {tool: 'x*'}}, {id: b, deny: {tool: xy}}", [("b", "redundant", ("a",))]),
        ("{id: a, ask: {tool: x}}", [("a", "redundant", ())]),
        ("{id: a, deny: {path: /srv/b/**}}, {id: b, allow: {path: /srv/**}}", []),
        ("{id: a, allow: {effect: read}}, {id: b, allow: {effect: write}}", []),
    ],
)
def test_idle_rules(home, rules, idle):
    found = idle_rules(home.policy(f"default: ask\nrules: [{rules}]"))

    assert [(each.rule.id, each.kind, each.others) for each in found] == idle
