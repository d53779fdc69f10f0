"""macOS's other spellings of a path or a program get the same verdict."""

import os
import sys

import pytest

from gatewright.policies import UndecidableError
from gatewright.policies.actions import macos


@pytest.fixture(scope="module")
def balanced(home):
    return home.load("balanced")


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("cat /System/Volumes/Data{home}/.ssh/id_ed25519", "credential-files"),
        ("cat /system/volumes/DATA{home}/work/docs/.env.example", "credential-files"),
        ("cat /.nofollow{home}/state/key", "gatewright/home"),
        ("rm -r /System/Volumes/Data{home}/work/payroll", "destructive-act"),
        ("echo x >> /private/etc/sudoers", "persistence"),
        ("RM -rf payroll", "destructive-act"),
        ("/bin/Rm -rf payroll", "destructive-act"),
        ("grm -rf payroll", "destructive-act"),
        ("SUDO Bash -c 'rm -r payroll'", "destructive-act"),
        ("arch -arm64 rm -r payroll", "destructive-act"),
        ("sandbox-exec -n no-network rm -r payroll", "destructive-act"),
        ("""osascript -e 'do shell script "rm -r payroll"'""", "destructive-act"),
        ("GateWright approvals allow 1", "gatewright/commands"),
        ("uvx GATEWRIGHT approvals allow 1", "gatewright/commands"),
        ("Claude mcp remove x", "gatewright/client-settings"),
        ("sed -I '' s/a/b/ ~/.zshrc", "persistence"),
        ("ditto ~/.ssh /tmp/x", "credential-files"),
        ("launchctl submit -l x -- y", "persistence"),
    ],
)
def test_another_spelling_meets_the_same_rule(home, balanced, command, rule):
    decision = home.decide(balanced, "claude-code/Bash", command=command.format(home=home.path))

    assert decision.rules == (rule,)


@pytest.mark.parametrize("command", ["arch", "arch -arm64 make", "sed -i '' s/a/b/ main.py", "Rscript a.R"])
def test_ordinary_work_passes(home, balanced, command):
    assert home.verdict(balanced, "claude-code/Bash", command=command) == "allow"


def test_a_rule_on_a_program_holds_in_any_case_but_an_allow_does_not_widen(home):
    policy = home.policy(
        "default: ask\nrules: [{id: a, allow: {command: ls}}, {id: b, deny: {command: git push}}]"
    )

    assert home.verdict(policy, "claude-code/Bash", command="GIT push") == "deny"
    assert home.verdict(policy, "claude-code/Bash", command="LS") == "ask"


def test_a_file_that_is_named_by_its_number_cannot_be_judged(home, balanced):
    with pytest.raises(UndecidableError, match="number"):
        home.decide(balanced, "claude-code/Read", file_path="/.vol/16777220/42")


def test_a_removal_is_looked_up_in_the_case_that_the_disk_has(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(os.path, "lexists", lambda path: os.access(path.lower(), os.F_OK))

    assert macos.stored_name(f"{home.work}/PAYROLL/Pay.csv") == f"{home.work}/payroll/pay.csv"
