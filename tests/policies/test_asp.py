"""Users' ASP files: mistakes fail the load, and a program without one answer refuses the call."""

import re

import pytest

from gatewright.policies import PolicyError, Session, UndecidableError
from gatewright.policies.asp import grounding, solver, trial


@pytest.mark.parametrize(
    ("program", "hint"),
    [
        ('deny("x") :- sesion(secret).', "Did you mean 'session/1'?"),
        ('deny("x") :- session(secrets).', "Did you mean 'secret'?"),
        ('deny("x") :- tool(wipe).', 'tool("wipe")'),
        ('deny("x") :- match("none").', "never true"),
        ('denny("x") :- tool("a").', "Did you mean 'deny/1'?"),
        ('tool("a").', "cannot derive"),
        ("_verdict(allow).", "the gateway's own"),
        ("deny(X) :- not tool(X).", "unsafe"),
        ('deny("x") :- tool("a") tool("b").', "syntax error"),
        ('deny("\\é").', "not allowed"),
        pytest.param(f"x :- 1 = {'f(' * 2000}a{')' * 2000}.", "nested too deeply", id="deep"),
        ('#include "other.lp".', "not allowed"),
        ("#script (python)\n#end.", "not allowed"),
    ],
)
def test_a_mistake_is_named_with_its_line(home, program, hint):
    with pytest.raises(PolicyError, match=rf"extra\.lp:2:.*{re.escape(hint)}"):
        home.policy("", asp=f"% a comment, with #include in it\n{program}")


def test_a_program_that_grows_too_large_fails_the_load(home, monkeypatch):
    monkeypatch.setattr(trial, "MAX_GROUND_RULES", 1000)

    with pytest.raises(PolicyError, match=r"extra\.lp: .*grow to more than"):
        home.policy("", asp="n(0). n(X+1) :- n(X), X < 50000.")


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (':- tool("odd").', "no answer set"),
        ('{ a } :- tool("odd").', "more than one answer set"),
        ('n(0) :- tool(T), T = "odd". n(X+1) :- n(X), X < 50000.', "grow to more than"),
        ('1 { in(P,1..7) } 1 :- P = 1..8, tool("odd"). :- in(P,H), in(Q,H), P < Q.', "too long"),
    ],
)
def test_a_call_without_exactly_one_answer_is_refused_and_the_next_is_decided(
    home, monkeypatch, program, cause
):
    monkeypatch.setattr(trial, "MAX_GROUND_RULES", 1000)
    monkeypatch.setattr(grounding, "MAX_CONFLICTS", 50)
    policy = home.policy("default: allow", asp=program)

    with pytest.raises(UndecidableError, match=cause):
        home.decide(policy, "odd")
    assert home.verdict(policy, "get_time") == "allow"


def test_labels_and_flags_reach_the_rules(home):
    policy = home.policy("default: allow", asp='deny("x") :- session(injected), flag(destructive).')
    wipe, injected = policy.reduce(home.call("wipe", {})), Session(labels=frozenset({"injected"}))

    assert [policy.decide(wipe, session).verdict for session in (injected, Session())] == ["deny", "allow"]


def test_a_name_is_not_cut_short_at_nul(home):
    policy = home.policy("", asp='allow("x") :- tool("safe").')

    assert [home.verdict(policy, name) for name in ("safe", "safe\0ly")] == ["allow", "deny"]


def test_the_names_that_the_solver_keeps_are_limited(home, monkeypatch):
    monkeypatch.setattr(solver, "MAX_NAMES", 3)
    monkeypatch.setattr(solver, "MAX_GROUND_NAMES", 1)
    policy = home.policy("", asp='allow("x") :- tool(T), T = "a".')

    assert [home.verdict(policy, name) for name in "abc"] == ["allow", "deny", "deny"]
    with pytest.raises(UndecidableError, match="different names"):
        home.decide(policy, "d")
    assert home.verdict(policy, "a", path="/a") == "allow"
