"""Replay must say what the gate does, whatever language the policy is in."""

import json
import subprocess

import pytest

from support.programs import SEARCH_PATH, require

DEPLOY = {"name": "deploy", "inputSchema": {"properties": {"target": {"type": "string"}}}}
CALLS = [
    ("deploy", {"target": "dev"}),
    ("run_tests", {}),
    *(("deploy", {"target": t}) for t in ("prod", ["prod"])),
]


def replayed(user, policy):
    wire = user.wrap("--session", "then", policy="default: allow\n")
    wire.list_tools(DEPLOY, {"name": "run_tests", "inputSchema": {}})
    for tool, arguments in CALLS:
        wire.call(tool, **arguments)
    wire.finish()
    done = user.cli("policy", "replay", user.policy(f"default: allow\n{policy}\n"), "--json")
    assert done.returncode == 0, done.stderr
    return [(row["verdict"], *row["rules"]) for row in map(json.loads, done.stdout.splitlines()[:-1])]


@pytest.mark.parametrize("entry", ["extra.rego", "b.tar.gz"])
def test_rego_replays_with_the_schema_check_that_it_brings(user, entry):
    require("opa")
    user.env["PATH"] = SEARCH_PATH
    file = user.write(
        "extra.rego", 'package gatewright\ndeny contains "prod" if input.arguments.target == "prod"'
    )
    build = ["opa", "build", "-t", "wasm", "-e", "gatewright", "-o", "b.tar.gz", file.name]
    subprocess.run(build, cwd=file.parent, env=user.env, check=True)
    assert replayed(user, f"rego: [{entry}]") == [("deny", "prod"), ("deny", "gatewright/schema")]


def test_asp_sees_what_the_session_had_done(user):
    user.write("extra.lp", 'deny("first") :- tool("deploy"), not did("run_tests").')
    assert replayed(user, "asp: [extra.lp]") == [("deny", "first")]


def test_what_hangs_on_a_result_is_unknown(user):
    policy = "tools: {run_tests: {done_when: {json.failed: 0}}}\n"
    policy += "rules: [{id: first, deny: {tool: deploy}, unless: {did: run_tests}}]"
    assert replayed(user, policy) == [("deny", "first"), ("unknown", "first"), ("unknown", "first")]
