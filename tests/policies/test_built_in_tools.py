"""What the catalogue makes of clients' built-in tools."""

import pytest

from gatewright.policies import Call, Policy, Session
from gatewright.policies.language.clients import CLIENTS, built_in_tool, entries


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("work/.netrc", "work/a.py", ".ssh/id_rsa"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path / "work"


def decide(work, tool, arguments, policy="balanced", labels=()):
    loaded = Policy(str(policy), work.parent / "state")
    call = Call("tools/call", *tool.split("/"), arguments, None, (str(work),))
    return loaded.decide(loaded.reduce(call), Session(labels=frozenset(labels)))


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", "*** Add File: new.py", "+x", *lines, "*** End Patch"])}


@pytest.mark.parametrize(
    ("tool", "arguments", "verdict"),
    [
        ("claude-code/Grep", {"pattern": ".netrc"}, "allow"),
        ("claude-code/Grep", {"pattern": "x", "glob": "**/*.{py,md}"}, "allow"),
        ("claude-code/Grep", {"pattern": "x", "path": ".."}, "deny"),
        ("claude-code/Grep", {"pattern": "x", "glob": "**/.netrc*"}, "deny"),
        ("claude-code/Grep", {"pattern": "x", "glob": "*.py,.n?trc"}, "deny"),
        ("claude-code/Glob", {"pattern": "**/.netrc"}, "allow"),
        ("claude-code/Glob", {"pattern": "../.ssh/*"}, "allow"),
        ("claude-code/Write", {"file_path": "a.py", "content": "~/.ssh/id_rsa"}, "allow"),
        ("claude-code/Edit", {"file_path": ".claude/settings.local.json"}, "deny"),
        ("claude-code/MultiEdit", {"file_path": ".netrc", "edits": []}, "deny"),
        ("claude-code/NotebookEdit", {"notebook_path": "~/.ssh/a.ipynb"}, "deny"),
        ("claude-code/WebFetch", {"url": "file:///etc/shadow"}, "deny"),
        ("codex/apply_patch", patch("*** Delete File: gone.py", "+*** Add File: .netrc"), "allow"),
        ("codex/apply_patch", patch("  *** Update File: .netrc\r"), "deny"),
        ("codex/apply_patch", patch("*** Update File: a.py", "*** Move to: ../.codex/hooks.json"), "deny"),
        ("gemini/read_many_files", {"include": ["*.py"]}, "allow"),
        ("gemini/read_many_files", {"include": ["a.py", "../.ssh/**"]}, "deny"),
        ("gemini/run_shell_command", {"command": "cat id_x", "dir_path": "../.ssh"}, "deny"),
        ("gemini/web_fetch", {"prompt": "Compare https://a.example file:///etc/shadow"}, "deny"),
        ("cursor/Delete", {"path": "~/.cursor/hooks.json"}, "deny"),
        ("cursor/Delete", {"path": "main.py"}, "allow"),
        ("cursor/Delete", {}, "deny"),
        ("codex/Bash", {"command": "codex features list"}, "allow"),
        ("codex/Bash", {"command": "codex features disable hooks"}, "deny"),
        ("claude-code/Bash", {"command": "claude mcp add x -- y"}, "deny"),
        ("claude-code/Bash", {"command": "echo {} | gatewright hook claude-code"}, "deny"),
        ("claude-code/Bash", {"command": "python -m gateway hook codex < event"}, "deny"),
        ("claude-code/Bash", {"command": "git commit -m 'Add gatewright hook'"}, "allow"),
        ("openclaw/exec", {"command": "openclaw plugins disable gatewright"}, "deny"),
        ("openclaw/plugins", {"action": "disable", "pluginId": "gatewright"}, "deny"),
        ("openclaw/plugins", {"action": "inspect", "pluginId": "gatewright"}, "allow"),
        ("openclaw/gateway", {"action": "config.patch", "raw": "{}"}, "deny"),
        ("openclaw/gateway", {"action": "config.get", "path": "plugins"}, "allow"),
        ("openclaw/code_mode_exec", {"code": "return a > .netrc"}, "allow"),
        ("openclaw/code_mode_exec", {"code": "execSync('cat .netrc')"}, "deny"),
        ("openclaw/exec", {"code": "1", "command": "cat .netrc"}, "deny"),
        ("claude-code/Monitor", {"ws": {"url": "wss://a.example/events"}}, "allow"),
        ("claude-code/Monitor", {"command": "tail -f .netrc"}, "deny"),
        ("claude-code/ExitWorktree", {"action": "remove", "discard_changes": True}, "ask"),
        ("claude-code/ExitWorktree", {"action": "remove", "discard_changes": False}, "allow"),
        ("claude-code/Artifact", {"file_path": "a.py"}, "allow"),
        ("claude-code/Artifact", {"action": "upload_asset", "file_paths": ["a.py", ".netrc"]}, "deny"),
        ("claude-code/Artifact", {"action": "read_asset", "out_dir": "~/.ssh"}, "deny"),
        ("claude-code/Projects", {"method": "project_write", "local_path": ".netrc"}, "deny"),
        ("claude-code/Projects", {"method": "project_delete", "path": "a.md"}, "ask"),
        ("claude-code/Projects", {"method": "project_read", "path": ".netrc"}, "allow"),
        ("claude-code/TeamDelete", {}, "allow"),
        ("codex/webrun", {"open": [{"ref_id": "file:///etc/shadow"}]}, "deny"),
        ("codex/collaborationspawn_agent", {"message": "~/.ssh/id_rsa"}, "allow"),
    ],
)
def test_balanced(work, tool, arguments, verdict):
    assert decide(work, tool, arguments).verdict == verdict


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("claude-code/Monitor", {"ws": {"url": "wss://a.example/events"}}),
        ("codex/webrun", {"open": [{"ref_id": "turn0search1"}, {"ref_id": "https://a.example"}]}),
    ],
)
def test_a_rule_on_a_host_holds_for_each_tool_that_reaches_one(work, tool, arguments):
    policy = work.parent / "policy.yaml"
    policy.write_text("version: 1\ndefault: allow\nrules: [{id: host, deny: {host: a.example}}]")

    assert decide(work, tool, arguments, policy).rules == ("host",)


@pytest.mark.parametrize("client", CLIENTS)
def test_every_entry_loads_and_says_what_it_does(client):
    assert all(built_in_tool(client, tool).has_effects for tool in entries(client))


def test_only_the_clients_own_tool_of_that_name_is_inert(work):
    verdicts = [
        decide(work, f"{s}/Agent", {}, "cautious", ["injected"]).verdict for s in ("claude-code", "x")
    ]
    assert verdicts == ["allow", "ask"]


def test_removing_a_folder_is_destructive_where_removing_a_file_is_not(work):
    (work / "old").mkdir()
    (work / "old/notes.md").write_text("Kept nowhere else")

    assert decide(work, "cursor/Delete", {"path": "old"}).rules == ("destructive-act",)
