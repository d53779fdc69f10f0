"""The `unvetted` flag in the analyses, and `vet` among the commands that an agent may not run."""

import json

from gatewright.gateway.workbench.rehearsal import Rehearsal
from gatewright.policies import Call, Policy

RULE = "default: allow\nrules:\n  - {id: vetted, deny: {flag: unvetted}}\n"


def prove(user, never, rules=RULE):
    policy = user.policy(f"{rules}invariants:\n  - {{id: claim, never: {never}}}\n")
    tools = user.write("tools.json", json.dumps({"tools": [{"name": "get_note", "inputSchema": {}}]}))
    return user.cli("policy", "prove", "--json", "--tools", tools, policy)


def test_the_model_checker_knows_that_a_tool_may_be_either(user):
    assert prove(user, "{flag: unvetted}").returncode == 0
    assert "counterexample" in prove(user, "{flag: unvetted}", "default: allow\n").stdout
    broken = prove(user, "{tool: get_note}")
    assert broken.returncode == 1, broken.stderr
    assert '"vetted": true' in json.dumps([*map(json.loads, broken.stdout.splitlines())])


def test_dropping_the_requirement_shows_in_a_diff(user):
    done = user.cli("policy", "diff", user.policy(RULE), user.policy("default: allow\n"))
    assert done.returncode == 1
    assert "vetted" in done.stdout


def test_an_agent_may_not_vet(user):
    with Rehearsal(Policy(str(user.policy("default: allow\n")), user.state)) as rehearsal:
        ruling = rehearsal.call(Call("tools/call", "sh", "run_command", {"command": "gatewright vet -- x"}))
    assert ruling.rules == ("gatewright/commands",)


def test_replay_does_not_take_an_unrecorded_flag_for_an_admission(user):
    user.wrap(policy="default: allow\n").call("get_note")
    row = json.loads(user.cli("policy", "replay", "--json", user.policy(RULE)).stdout.splitlines()[0])
    assert (row["verdict"], row["rules"]) == ("unknown", ["vetted"])
