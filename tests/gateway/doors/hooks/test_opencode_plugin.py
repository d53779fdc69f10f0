"""The plugin in Node, with the real hook behind it."""

import json
import shlex
import subprocess

import pytest

from gatewright.gateway.doors.hooks.registration import opencode_plugin
from support.programs import require
from support.samples import TOKEN
from support.user import GATEWRIGHT

HOST = """
const [url, secret] = process.argv.slice(1);
const get = async ({ path }) => ({ data: { title: "", parentID: path.id === "child" ? "main" : undefined } });
const directory = process.cwd();
const { server } = (await import(url)).default;
const on = await server({ client: { session: { get } }, directory, worktree: "/" });
const call = (tool, callID, args, sessionID = "main") => ({ tool, callID, args, sessionID });
const before = (call) => on["tool.execute.before"](call, call).then(() => null, (error) => error.message);
const say = (sessionID, text) => on["chat.message"]({ sessionID }, { parts: [{ type: "text", text }] });
const seen = {};

await say("main", "Read https://typed.example");
await say("child", "Read https://subagent.example");
await on["command.execute.before"]({ sessionID: "main", arguments: "" });
await say("main", "Read https://template.example");
for (const host of ["typed", "subagent", "template"])
  seen[host] = await before(call("webfetch", host, { url: `https://${host}.example` }, "child"));

const results = [{ output: secret }, { content: [{ type: "text", text: secret }] }];
await on["tool.execute.after"](call("bash", "1", { command: "ls" }), results[0]);
await on["tool.execute.after"](call("notes_get", "2", {}), results[1]);
seen.results = results;

await before(call("notes_get", "3", {}));
const failed = (id) => ({ ...call("notes_get", id), state: { status: "error", error: secret } });
seen.errors = [failed("3"), failed("before it was resumed")];
await on["experimental.chat.messages.transform"]({}, { messages: [{ parts: seen.errors }] });
console.log(JSON.stringify(seen));
"""


def seen(user, command):
    plugin = user.write("plugin.mjs", opencode_plugin(shlex.join(command)))
    words = [require("node"), "--input-type=module", "-e", HOST, plugin.as_uri(), TOKEN]
    return json.loads(subprocess.check_output(words, env=user.env, cwd=user.work, timeout=90))


def test_only_typed_words_vouch_and_secrets_are_hidden_in_results_and_errors(user):
    policy = user.policy("extends: balanced\nrules: [{id: who, deny: {flag: unvouched}}]")
    shown = seen(user, [*GATEWRIGHT, "hook", "opencode", "--policy", str(policy)])
    assert shown["typed"] is None
    assert "Rule who" in shown["subagent"]
    assert "Rule who" in shown["template"]
    assert json.dumps(shown).count("[secret:") == 4
    assert TOKEN not in json.dumps(shown)
    assert {receipt["session"] for receipt in user.receipts("decision")} == {"opencode-main"}


@pytest.mark.parametrize("command", ["no-such-program", "true", "false"])
def test_without_an_answer_it_blocks_calls_and_withholds_results(user, command):
    shown = seen(user, [command])
    assert shown["typed"]
    assert TOKEN not in json.dumps(shown)
