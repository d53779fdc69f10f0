"""The plugin in Node, with the real hook behind it."""

import json
import subprocess

import pytest

from gatewright.policies import OPENCLAW_PLUGIN
from support.programs import require
from support.user import GATEWRIGHT

HOST = """
const [url, command] = process.argv.slice(1), on = {};
(await import(url)).default.register({
  pluginConfig: { command: JSON.parse(command) },
  on: (name, handler) => (on[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (on.result = handler),
});
const call = (command) => ({ toolName: "exec", params: { command }, toolCallId: command });
const answers = [];
for (const command of ["ls", "cat .netrc", "git push --force"])
  answers.push(await on.before_tool_call(call(command)));
answers[2].requireApproval?.onResolution("deny");
answers.push(await on.result({ ...call("git push --force"), result: { content: [] } }));
console.log(JSON.stringify(answers));
"""


def answers(user, command):
    plugin = (OPENCLAW_PLUGIN / "index.js").as_uri()
    words = [require("node"), "--input-type=module", "-e", HOST, plugin, json.dumps(command)]
    return json.loads(subprocess.check_output(words, env=user.env, cwd=user.work, timeout=60))


def test_it_passes_blocks_and_asks_and_a_denial_is_not_taken_for_approval(user):
    allowed, denied, asked, _ = answers(user, [*GATEWRIGHT, "hook", "openclaw"])
    assert allowed is None
    assert "credential-files" in denied["blockReason"]
    assert "destructive-act" in asked["requireApproval"]["description"]
    assert [receipt["outcome"] for receipt in user.receipts("approval")] == ["asked"]


@pytest.mark.parametrize("command", ["no-such-program", "true", "false"])
def test_without_an_answer_it_blocks_calls_and_withholds_results(user, command):
    *calls, result = answers(user, [command])
    assert all(call["block"] for call in calls)
    assert len(result["result"]["content"]) == 1
