"""What a refusal offers allows that call when it is pasted, and not the call next to it."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gatewright.policies import Session

PAYROLL = "{id: payroll, deny: {path: ~/work/payroll/**}}"


def explanation(home, policy, tool, arguments):
    action = policy.reduce(home.call(tool, arguments))
    decision = policy.decide(action, Session())
    assert decision.verdict != "allow"
    return policy.explain(action, decision)


def pasted(home, head, rules, tool, arguments):
    """The policy once the user has followed the advice for this call."""
    sections = {"rules": "".join(f"  - {rule}\n" for rule in rules), "exceptions": ""}

    def load():
        return home.policy(f"{head}\nrules:\n{sections['rules']}exceptions:\n{sections['exceptions']}")

    advice = explanation(home, load(), tool, arguments)
    for section, lines in re.findall(r"under `(\w+):`.*\n((?:  - .*\n)+)", advice + "\n"):
        sections[section] += lines
    return load()


@settings(max_examples=25)
@given(
    st.text("ab *?[]{},:#'\"\\\n\té-!\u2028\ud83d", min_size=1, max_size=6),
    st.sampled_from(["allow", "deny"]),
)
@example("a\\b ", "deny")
@example("{a,b}*", "allow")
def test_a_file_of_any_name_is_allowed_alone(home, name, default):
    path = f"payroll/x{name}y"

    policy = pasted(home, f"default: {default}", [PAYROLL], "read_file", {"path": path})

    assert home.verdict(policy, "read_file", path=path) == "allow"
    for other in ("payroll/xay", f"payroll/x{'z' * len(name)}y", f"{path}z"):
        assert other == path or home.verdict(policy, "read_file", path=other) == "deny"
    assert home.verdict(policy, "write_file", path=path) == "deny"
    assert home.verdict(policy, "other/read_file", path=path) == "deny"


@pytest.mark.parametrize(
    ("pack", "rule", "tool", "arguments", "neighbour"),
    [
        ("balanced", None, "read_file", {"path": "~/.ssh/a"}, {"path": "~/.ssh/id_ed25519"}),
        ("balanced", PAYROLL, "delete_file", {"path": "payroll/a"}, {"path": "payroll/b"}),
        ("balanced", PAYROLL, "read_file", {"path": "payroll/a "}, {"path": "payroll/b"}),
        ("balanced", PAYROLL, "read_file", {"path": "payroll/outside/a.md"}, {"path": "payroll/outside/b"}),
        ("strict", None, "read_file", {"path": "site/.netrc"}, {"path": "site/.pgpass"}),
        ("strict", None, "fetch", {"url": "https://*.example/"}, {"url": "https://a.example/"}),
        ("strict", None, "fetch", {"url": "http://[2001:db8::1]:81"}, {"url": "http://[2001:db8::1]:82"}),
        ("strict", None, "send_email", {"to": "*@b.example"}, {"to": "a@b.example"}),
        ("strict", None, "run_command", {"command": "make test"}, {"command": "make deploy"}),
        ("strict", None, "mystery", {"n": 1.5, "on": True, "s": "1"}, {"n": 2, "on": True, "s": "1"}),
        (
            "balanced",
            "{id: push, deny: {command: git push}}",
            "run_command",
            {"command": "git push origin 'a b' topic"},
            {"command": "git push origin 'a b' main"},
        ),
        (
            "balanced",
            "{id: big, ask: {args: {amount: {gt: 100}}}}",
            "pay",
            {"to": "ada", "amount": 101},
            {"to": "ada", "amount": 9000},
        ),
    ],
)
def test_the_offer_clears_every_obstacle_and_no_more(home, pack, rule, tool, arguments, neighbour):
    policy = pasted(home, f"extends: {pack}", [rule] if rule else [], tool, arguments)

    assert home.verdict(policy, tool, **arguments) == "allow"
    assert home.verdict(policy, tool, **neighbour) != "allow"


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("read_file", {"path": 5}, "a usable value for $.path"),
        ("read_multiple_files", {"paths": [f"~/.ssh/{n}" for n in range(20)]}, "fewer targets"),
        ("read_file", {"path": "~/state/key"}, "No policy can allow this"),
        ("deploy", {}, "ASP rules"),
    ],
)
def test_nothing_is_offered_where_no_narrow_exception_would_work(home, tool, arguments, advice):
    policy = home.policy("extends: balanced", asp='deny("x") :- tool("deploy").')

    text = explanation(home, policy, tool, arguments)

    assert advice in text
    assert "when:" not in text
