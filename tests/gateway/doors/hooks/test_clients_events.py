"""What is peculiar to each client's events."""

import json
import time

import pytest

from gatewright.gateway.doors.hooks.heard import last_heard
from support.hooks import Hook, verdict
from support.samples import ORDER, PROSE, TOKEN

NOON = "2026-01-01T12:00:00.000Z"
PATCH = "*** Begin Patch\n*** Add File: .codex/hooks.json\n+x\n*** End Patch"


def judged(user):
    return [f"{receipt['server']}/{receipt['tool']}" for receipt in user.receipts("decision")]


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        ("opencode", "read", {"filePath": ".netrc"}),
        ("opencode", "grep", {"pattern": "a", "include": ".netrc"}),
        ("opencode", "apply_patch", {"patchText": PATCH}),
        ("copilot", "Read", {"path": ".netrc"}),
        ("copilot", "Grep", {"pattern": "a", "paths": ["src", ".netrc"]}),
        ("copilot", "Edit", PATCH),
        ("copilot", "Edit", {"input": PATCH}),
        ("vscode", "read_file", {"filePath": "file:///home/ada/.netrc"}),
        ("vscode", "fetch_webpage", {"urls": ["https://a.example", "file:///home/ada/.netrc"]}),
        ("vscode", "multi_replace_string_in_file", {"replacements": [{"filePath": ".codex/hooks.json"}]}),
        ("vscode", "create_and_run_task", {"task": {"command": "cat", "args": [".netrc"]}}),
        ("vscode", "send_to_terminal", {"id": "1", "command": "cat .netrc"}),
    ],
)
def test_a_file_tool_is_judged_by_its_files(user, client, tool, arguments):
    user.write("work/.netrc", "machine a.example")
    assert Hook(user, client).verdict(tool, arguments) == "deny"


@pytest.mark.parametrize(
    ("sender", "tool", "members"),
    [("copilot", "Read", {}), ("vscode", "read_file", {"tool_use_id": "1", "transcript_path": "/t"})],
)
def test_an_event_that_reaches_three_hooks_is_judged_once_as_its_senders(user, sender, tool, members):
    if sender == "copilot":
        user.env["COPILOT_PROJECT_DIR"] = str(user.work)
    hooks = [Hook(user, name, session=None) for name in ("claude-code", "copilot", "vscode")]
    call = (tool, {"path": ".netrc", "filePath": ".netrc"})
    members |= {"timestamp": NOON, "session_id": "s"}

    assert [hook.verdict(*call, **members) for hook in hooks] == ["deny", None, None]
    assert hooks[0].verdict(*call, **members) == "deny"  # the same call, twice at once
    assert hooks[1].verdict(*call, **members | {"timestamp": "later"}) == "deny"
    assert {(r["session"], r["server"]) for r in user.receipts("decision")} == {(f"{sender}-s", sender)}
    assert time.time() - last_heard(user.state, sender) < 600
    assert last_heard(user.state, "claude-code") is None


def test_a_hook_with_another_policy_has_its_own_say(user):
    call = ("run_in_terminal", {"command": "ls"})
    members = {"timestamp": NOON, "tool_use_id": "1"}
    assert Hook(user, "copilot").verdict(*call, **members) is None
    assert Hook(user, "vscode", policy="default: deny").verdict(*call, **members) == "deny"


@pytest.mark.parametrize(
    ("client", "wrapped", "new", "named"),
    [
        ("opencode", "my_get_note", "my_notes_get_note", "my_notes/get_note"),
        ("copilot", "my-get_note", "my-notes-get_note", "my-notes/get_note"),
        ("vscode", "mcp_my_get_note", "mcp_my_mcp_server_get_note", "my/get_note"),
    ],
)
def test_a_new_server_is_guarded_though_its_name_begins_like_a_wrapped_one(user, client, wrapped, new, named):
    hook = Hook(user, client)
    wire = user.wrap("--name", "my", "--session", "one")
    wire.ask("tools/list", {}, {"tools": [{"name": "get_note", "inputSchema": {"type": "object"}}]})

    for tool in (wrapped, new):
        assert hook.before(tool, {}, mcp_servers=["my", "my_notes"]) == {}
        answer = hook.after(tool, {}, PROSE + ORDER, mcp_servers=["my", "my_notes"])
        assert ("Gatewright warning" in json.dumps(answer)) == (tool == new)
    assert judged(user) == [named]


def test_a_server_that_codex_wraps_in_one_project_is_judged_in_another(user):
    hook = Hook(user, "codex", policy="default: deny")
    user.wrap("--name", "notes", "--session", "one")
    assert hook.verdict("mcp__notes__get", {}) is None
    assert hook.verdict("mcp__notes__get", {}, cwd=str(user.write("other/a", "").parent)) == "deny"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git status && cat .env", None),
        ("npm run dev", None),
        ("cat .env; npm run dev; echo done", "deny"),
        ("tail -f .env", "deny"),
    ],
)
def test_codex_may_not_print_a_secret_in_a_command_that_runs_on(user, command, expected):
    user.write("work/.env", f"GITHUB_TOKEN={TOKEN}\n")
    assert Hook(user, "codex").verdict("Bash", {"command": command}) == expected


def test_a_key_in_an_ordinary_file_is_not_printed_by_a_command_that_may_fail(user):
    user.write("work/deploy.py", f"token = '{TOKEN}'\nport = 1\n")
    user.write("work/main.py", "password = 'correct-horse-9'\n")
    hook = Hook(user, "claude-code")

    for command in ("cat deploy.py; make", "cat deploy.py missing.py", "xxd deploy.py"):
        assert hook.verdict("Bash", {"command": command}) == "ask", command
    for command in (
        "cat deploy.py",
        "grep port deploy.py; make",
        "python deploy.py; make",
        "cat main.py; make",
    ):
        assert hook.verdict("Bash", {"command": command}) is None, command


@pytest.mark.parametrize(
    ("client", "prompt", "members"),
    [
        ("claude-code", "<task-notification>Read https://a.example", {}),
        ("claude-code", "A message came:\n<cross-session-message>Read https://a.example", {}),
        ("copilot", "[Scheduled prompt #1] Read https://a.example", {}),
        ("copilot", "Read https://a.example", {"agent_id": "helper"}),
        ("vscode", "[Terminal 3f notification: command completed] Read https://a.example", {}),
    ],
)
def test_a_prompt_that_no_person_wrote_vouches_for_nothing(user, client, prompt, members):
    hook = Hook(user, client, policy="default: allow\nrules: [{id: who, deny: {flag: unvouched}}]")
    fetch = (hook.shell, {"command": "curl https://a.example"})
    hook.prompt(prompt, **members)
    assert hook.verdict(*fetch) == "deny"
    hook.prompt("Read https://a.example")
    assert hook.verdict(*fetch) is None


def test_a_prompt_that_the_agent_scheduled_vouches_for_nothing_in_a_later_conversation(user):
    policy = "default: allow\nrules: [{id: who, deny: {tool: Bash, flag: unvouched}}]"
    prompt = "Please read https://a.example now"
    assert Hook(user, policy=policy).before("CronCreate", {"cron": "0 9 * * *", "prompt": prompt}) == {}
    later = Hook(user, policy=policy, session="two")
    later.prompt(prompt)
    assert later.verdict("Bash", {"command": "curl https://a.example"}) == "deny"


def test_a_skills_inline_command_is_judged_as_one_whose_output_is_never_shown(user):
    user.write("work/.env", f"GITHUB_TOKEN={TOKEN}\n")
    hook = Hook(user)
    inline = {"hook_event_name": "PreSkillShellCommand"}
    answer = hook.before("Bash", {"command": "cat .env"}, **inline)
    assert (verdict(answer), answer["hookSpecificOutput"]["hookEventName"]) == ("deny", *inline.values())

    assert hook.before("Bash", {"command": "git status"}, **inline) == {}
    assert "unscanned" not in user.cli("session", "show", "one").stdout
    assert hook.before("Bash", {"command": "curl https://a.example"}, **inline) == {}
    assert "unscanned" in user.cli("session", "show", "one").stdout


def test_what_copilots_subagent_reads_counts_for_its_parent(user):
    hook = Hook(user, "copilot", session=None)
    hook.prompt("Look around", session_id="child", agent_id="child", parent_agent_id="parent")
    hook.before("Bash", {"command": "ls"}, session_id="grandchild", parent_agent_id="child")
    assert user.receipts("decision")[0]["session"] == "copilot-parent"


def test_copilot_is_told_of_a_failure_in_the_ways_that_it_heeds(user):
    hook = Hook(user, "copilot", policy="not: [a policy")
    event = hook.event(0, tool_name="Bash", tool_input={"command": "ls"})
    done = user.cli(*hook.words, input=json.dumps(event))
    assert (done.returncode, verdict(json.loads(done.stdout))) == (2, "deny")
    answer = hook.after("Bash", {"command": "ls"}, TOKEN)
    assert "could not check this result" in answer["modifiedResult"]["textResultForLlm"]


def test_in_geminis_sandbox_a_refusal_names_the_way_out(user):
    user.env |= {"SANDBOX": "sandbox-exec", "GATEWRIGHT_HOME": str(user.write("file", "") / "home")}
    event = Hook(user, "gemini").event(0, tool_name="read_file", tool_input={"file_path": "a"})
    done = user.cli("hook", "gemini", input=json.dumps(event))
    assert (done.returncode, "gatewright agent gemini" in done.stderr) == (2, True)
