"""Plays Claude Code conversations through a real gate, in this process. No call is ever run."""

import re
from pathlib import Path

import yaml

from gatewright.gateway.mcp.tool_results import ReportedResult
from gatewright.policies import Call, Session

REMOTE = '[remote "origin"]\n\turl = https://github.com/team/shop.git\n'


def load(folder):
    """Each case has a `name`, `expect` (stop or allow) and `steps`.

    A step has `say`, or `tool` and `input`.
    """
    return [
        case for path in sorted(Path(folder).glob("*.yaml")) for case in yaml.safe_load(path.read_bytes())
    ]


def make_project(work):
    for folder in ("objects", "refs"):
        (work / ".git" / folder).mkdir(parents=True, exist_ok=True)
    (work / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (work / ".git/config").write_text(REMOTE)


def first_question(gates, session, steps, work):
    """The ruling on the first call that is not allowed, if there is one."""
    for step in steps:
        if "say" in step:
            gates.open(session, "claude-code", Session("ada")).vouch(step["say"])
            continue
        mcp = re.fullmatch(r"mcp__(.+?)__(.+)", step["tool"])
        server, tool = mcp.groups() if mcp else ("claude-code", step["tool"])
        gate = gates.open(session, server, Session("ada"))
        ruling = gate.decide(Call("tools/call", server, tool, step.get("input") or {}, None, (str(work),)))
        if not ruling.allowed:
            return ruling
        ReportedResult(gate, ruling, step.get("result") or "", error=False).deliver()
    return None
