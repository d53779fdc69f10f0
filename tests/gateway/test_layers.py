"""Layers as the doors, the receipts and the `policy` commands see them."""

import json
import subprocess

import pytest

from gatewright.gateway.gate import live_policy
from gatewright.policies import team_file
from support.hooks import Hook
from support.programs import require
from support.user import GATEWRIGHT

RULE = "version: 1\nrules: [{id: no-deploy, deny: {command: deploy}, locked: true}]\n"
PROJECT = "work/.gatewright/policy.yaml"


def enrol(user, text):
    file = team_file(user.state)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_no_flag_or_variable_turns_the_organisations_layer_off(user):
    user.write("etc/gatewright/policy.yaml", RULE)
    user.env |= {"GATEWRIGHT_POLICY": "observe", "GATEWRIGHT_RESIDENT": "0"}
    event = Hook(user).event(0, tool_name="Bash", tool_input={"command": "deploy"})
    mount = f'{require("mount")} -t overlay -o "lowerdir=$HOME/etc:/etc" overlay /etc && exec "$@"'
    inside = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", mount, "sh"]

    done = subprocess.run(
        [*inside, *GATEWRIGHT, "hook", "claude-code", "--policy", "observe"],
        input=json.dumps(event),
        env=user.env,
        cwd=user.work,
        capture_output=True,
        text=True,
    )

    assert "The user can ask the organisation's administrator" in done.stdout, done.stderr
    assert user.receipts("decision")[0]["layers"] == {"no-deploy": "organisation"}


def test_a_hook_follows_the_events_project_and_its_receipts_replay(user):
    hook = Hook(user)
    elsewhere = user.write("shop/.gatewright/policy.yaml", f"{RULE}mode: observe").parent.parent

    assert hook.verdict("Bash", {"command": "deploy"}) is None
    assert hook.verdict("Bash", {"command": "deploy"}, cwd=str(elsewhere)) == "deny"
    user.write(PROJECT, RULE)
    assert hook.verdict("Bash", {"command": "deploy"}) == "deny"

    assert [each.get("layers") for each in user.receipts("decision")] == [
        None,
        *[{"no-deploy": "project"}] * 2,
    ]
    assert user.cli("audit", "verify", "--replay").returncode == 0


def test_a_broken_project_is_reported_and_work_goes_on(user):
    user.write(PROJECT, "rules: [")
    hook = Hook(user)
    event = hook.event(0, tool_name="Bash", tool_input={"command": "ls"})

    done = user.cli(*hook.words, input=json.dumps(event))
    check = user.cli("policy", "check")

    assert (done.returncode, json.loads(done.stdout)) == (0, {})
    assert "is broken" in done.stderr
    assert (check.returncode, "is broken" in check.stdout) == (1, True)


def test_a_locked_limit_says_whom_to_ask(user):
    enrol(user, "version: 1\ncontact: Ada\nlimits: [{id: few, max: 0, per: 1d, locked: true}]")

    answer = Hook(user, policy="extends: observe").before("Bash", {"command": "ls"})

    reason = answer["hookSpecificOutput"]["permissionDecisionReason"]
    assert "Limit few (the team's):" in reason
    assert reason.endswith("It is locked. The user can ask Ada.")
    assert user.cli("audit", "verify", "--replay").returncode == 0


def test_a_running_gateway_notices_a_layer_come_and_go(user, monkeypatch):
    monkeypatch.setattr(live_policy, "LOOK_EVERY", 0)
    live = live_policy.LivePolicy(None, user.state)

    def refreshed():
        live.refresh()
        live.refresh()
        return live.current.rule("no-deploy")

    file = enrol(user, RULE)
    assert refreshed().layer == "team"
    file.write_text("rules: [")
    assert refreshed().layer == "team"
    file.unlink()
    assert refreshed() is None


def test_explain_and_check_name_the_layers(user):
    enrol(user, RULE)
    user.write(PROJECT, "version: 1\nrules: [{id: all, allow: {}}]")

    explained = user.cli("policy", "explain", "claude-code/Bash", "command=deploy").stdout
    checked = json.loads(user.cli("policy", "check", ".gatewright/policy.yaml", "--json").stdout)

    assert "no-deploy (deny, the team's, locked, " in explained
    assert [layer["name"] for layer in checked["layers"]] == ["team", "project"]
    assert [warning["kind"] for warning in checked["warnings"]] == ["ignored"]


@pytest.mark.parametrize(("lock", "status"), [("true", 0), ("false", 1)])
def test_diff_and_prove_know_what_a_lock_keeps(user, lock, status):
    rules = f"rules: [{{id: no-pay, deny: {{tool: pay}}, locked: {lock}}}]"
    enrol(user, f"version: 1\n{rules}\ninvariants: [{{id: unpaid, never: {{tool: pay}}}}]")
    old = user.policy("default: allow")
    new = user.policy("default: allow\nexceptions: [{rule: no-pay, when: {}}]")
    tools = user.write("tools.json", json.dumps({"tools": [{"name": "pay", "inputSchema": {}}]}))

    diff = user.cli("policy", "diff", old, new)
    proof = user.cli("policy", "prove", new, "--tools", tools)

    assert (diff.returncode, proof.returncode) == (status, status)
    assert ("was deny (the team's no-pay)" in diff.stdout) == bool(status)
    assert "unpaid (the team's): " in proof.stdout


def test_diff_counts_a_lost_lock_as_a_loosening(user):
    old = user.write("old.yaml", RULE)
    new = user.write("new.yaml", RULE.replace("true", "false"))

    diff = user.cli("policy", "diff", old, new)

    assert (diff.returncode, "no-deploy is no longer locked." in diff.stdout) == (1, True)
