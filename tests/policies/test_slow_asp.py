"""ASP that would hang clingo, or fill the memory, is refused by a process that can be ended."""

import subprocess
import sys
import time

import psutil
import pytest

from gatewright.gateway.gate import live_policy
from gatewright.policies import PolicyError, Session, UndecidableError
from gatewright.policies.asp import trial

JOIN = "x :- n(A), n(B), n(C), A+B+C < 0."
SLOW = "more than 0.3 s of processor time"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(trial, "CPU_SECONDS", 0.3)
    trial._WORKER.close()
    yield
    trial._WORKER.close()


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (f"n(1..3000). {JOIN}", SLOW),
        ("x :- X = 1..2000000000, X*X = 2.", SLOW),
        (f'n(1..3000) :- tool("odd"). {JOIN}', SLOW),
        (f"n(1..3000) :- met. met :- did(D), tool(T). {JOIN}", SLOW),
        (f"n(1..3000) :- effect(pay), session(secret). {JOIN}", SLOW),
        (f'n(1..3000) :- deny("gatewright/home"). {JOIN}', SLOW),
        ("t(0,a). t(N+1,f(X,X)) :- t(N,X), N < 60. deny(X) :- t(60,X).", SLOW),
        (f"p({','.join(['(1;2)'] * 40)}).", f"{SLOW}|MiB"),
        (f"p({','.join(['(1;2)'] * 12)},{'a' * 99}).", "pools"),
        pytest.param(f"p({'f(' * 300_000}a{')' * 300_000}).", f"{SLOW}|crash", id="deep term"),
    ],
)
def test_the_load_fails_and_names_the_file_and_the_limit(home, program, cause):
    with pytest.raises(PolicyError, match=rf"extra\.lp: .*({cause})"):
        home.policy("", asp=program)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited(home, monkeypatch):
    monkeypatch.setattr(trial, "CPU_SECONDS", 20)
    monkeypatch.setattr(trial, "MAX_MEMORY_MIB", 256)

    with pytest.raises(PolicyError, match="more than 256 MiB"):
        home.policy("", asp=f"p({','.join(['(1;2)'] * 40)}).")


def test_a_call_that_makes_the_rules_slow_is_refused_and_tried_only_once(home, monkeypatch):
    policy = home.policy("default: allow", asp=f'n(1..3000) :- tool(T), T = "odd". {JOIN}')

    with pytest.raises(UndecidableError, match=SLOW):
        home.decide(policy, "odd")
    assert home.verdict(policy, "even") == "allow"
    monkeypatch.delattr(trial, "_WORKER")
    with pytest.raises(UndecidableError, match=SLOW):
        home.decide(policy, "odd")
    monkeypatch.undo()


def test_a_call_is_not_refused_for_the_names_of_earlier_calls(home):
    policy = home.policy("default: allow", asp=f'n(1..3000) :- tool(S), tool(T), S = "a", T = "b". {JOIN}')

    assert [home.verdict(policy, name) for name in "aba"] == ["allow"] * 3


def test_a_slow_edit_keeps_the_old_rules(home, monkeypatch):
    monkeypatch.setattr(live_policy, "LOOK_EVERY", 0)
    home.policy("default: allow", asp='deny("x") :- tool(T), T = "wipe".')
    live = live_policy.LivePolicy(str(home.path / "policies/policy.yaml"), home.path / "state")

    home.write("policies/extra.lp", f"n(1..3000). {JOIN}")
    live.refresh()
    live.refresh()

    assert home.decide(live.current, "wipe").rules == ("x",)


def test_only_a_policy_with_asp_starts_a_process_and_only_a_variable_needs_it_again(home, monkeypatch):
    spelt = home.policy("default: allow", asp='deny("x") :- tool("wipe"), not did("save").')
    monkeypatch.delattr(trial, "_WORKER")

    for policy in (spelt, home.load("balanced")):
        action = policy.reduce(home.call("get_time", {}))
        assert policy.decide(action, Session(did=frozenset({"a/b"}))).verdict == "allow"
    assert home.verdict(spelt, "wipe") == "deny"
    monkeypatch.undo()


def test_nothing_is_imported_from_the_working_folder(home, monkeypatch):
    monkeypatch.chdir(home.write("trap/clingo.py", "raise SystemExit").parent)
    monkeypatch.setenv("PYTHONPATH", ":.")

    assert home.verdict(home.policy("", asp='allow("x") :- tool("a").'), "a") == "allow"


def test_the_worker_ends_with_a_parent_that_is_killed_while_it_grounds():
    code = "from gatewright.policies.asp import trial; trial.CPU_SECONDS = 30\n"
    code += f"trial.try_grounding(['n(1..3000). {JOIN}'], [])"
    with subprocess.Popen([sys.executable, "-c", code]) as parent:
        try:
            [worker] = eventually(lambda: psutil.Process(parent.pid).children())
            eventually(lambda: worker.cpu_times().user > 0.4)
        finally:
            parent.kill()

    eventually(lambda: has_ended(worker))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    deadline = time.monotonic() + 15
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
