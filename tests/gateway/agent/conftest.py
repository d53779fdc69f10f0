"""`gatewright agent` around a stand-in client, which runs a script of the test's."""

import json
import shlex

import pytest

from support.agent_clients import API_KEY
from support.programs import require


class Agent:
    def __init__(self, user):
        self.user = user
        for name in ("claude", "codex", "opencode"):
            user.write(f"bin/{name}", '#!/bin/sh\nexec sh ./script.sh "$@"\n').chmod(0o700)
        user.env["PATH"] = f"{user.home / 'bin'}:{user.env['PATH']}"
        user.env |= {"ANTHROPIC_API_KEY": API_KEY, "CODEX_API_KEY": API_KEY}

    def run(self, *lines, words=("claude",)):
        self.user.write("work/script.sh", "\n".join(lines))
        return self.user.cli("agent", *words)

    def hook(self, name, program="gatewright", options="", **members):
        """A line that sends an event, as any program inside can."""
        event = {"hook_event_name": name, "cwd": str(self.user.work), **members}
        return f"printf %s {shlex.quote(json.dumps(event))} | {program} hook claude-code {options}"

    def before(self, command, **more):
        return self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **more)

    def verdicts(self):
        return [decision["verdict"] for decision in self.user.receipts("decision")]


@pytest.fixture
def agent(user):
    pytest.importorskip("mitmproxy")
    require("bwrap")
    require("git")
    return Agent(user)
