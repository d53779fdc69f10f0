"""The command line of `gatewright agent`, its exit status and its summary."""

import json
import re

import pytest

from support.programs import require
from support.sites import Site


def test_the_summary_says_what_happened_and_how_to_undo_it(agent, user):
    require("curl")
    user.write("work/kept.txt", "first")
    user.write("work/lost.txt", "only here")
    with Site() as site:
        profile = user.write("profile.yaml", f"version: 1\nnetwork: ['{site.host}']")
        done = agent.run(
            'printf "[%s]" "$@"',
            "echo second > kept.txt; rm lost.txt; touch \"$(printf 'new\\033[2J')\"",
            f"curl -so /dev/null {site.url}",
            agent.before("cat ~/.ssh/id_ed25519") + " > /dev/null",
            "exit 7",
            words=["claude", "--sandbox", profile, "--", "--policy", "two words", "--", ""],
        )
    assert done.returncode == 7
    assert done.stdout == "[--policy][two words][--][]"
    assert "1 changed, 1 added, 1 deleted: kept.txt, lost.txt, new" in done.stderr
    assert "\033" not in done.stderr
    assert re.search(rf"Hosts +{site.host}\n", done.stderr)
    assert re.search(r"Refused +Bash .*id_ed25519 \(credential-files\)", done.stderr)

    assert user.cli(*re.search("Undo +gatewright (.*)", done.stderr)[1].split(), "--yes").returncode == 0
    assert sorted(path.name for path in user.work.iterdir()) == ["kept.txt", "lost.txt", "script.sh"]
    assert (user.work / "kept.txt").read_text() == "first"


def test_codex_is_kept_from_making_a_sandbox_in_ours(agent, user):
    user.write("work/.codex/config.toml", 'sandbox_mode = "workspace-write"')
    done = agent.run('echo "$@"', words=["codex", "--", "-s", "workspace-write", "workspace-write"])
    assert done.stdout.startswith("-c sandbox_mode=danger-full-access ")
    assert done.stdout.endswith(" -s danger-full-access workspace-write\n")


def test_starting_again_does_not_escape_a_halt(agent, user):
    agent.run(agent.before("ls"))
    user.cli("session", "halt", user.receipts("decision")[0]["session"])
    agent.run(agent.before("ls"))
    assert agent.verdicts() == ["allow", "deny"]


def test_it_takes_the_policy_of_the_installed_hook(agent, user):
    policy = user.policy("extends: balanced\nrules: [{id: no-lists, deny: {command: ls}}]")
    hook = {"type": "command", "command": f"gatewright hook claude-code --policy {policy}"}
    user.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    agent.run(agent.before("ls"))
    assert agent.verdicts() == ["deny"]


@pytest.mark.parametrize(
    ("words", "settings", "complaint"),
    [
        (["claude", "--print"], "{}", "go after `--`"),
        (["codex", "--", "--sandbox=read-only"], "{}", "cannot make its read-only sandbox"),
        (["opencode", "--", "--pure"], "{}", "no tool would be judged"),
        (["claude", "--policy", "missing.yaml"], "{}", "missing.yaml"),
        (["claude"], '{"disableAllHooks": true}', "no tool would be judged"),
        (["claude"], '{"hooks": {"PreToolUse": 1}}', "settings.json: `hooks.PreToolUse` should be a list"),
    ],
)
def test_a_mistake_is_named_and_nothing_starts(agent, user, words, settings, complaint):
    user.write(".claude/settings.json", settings)
    done = agent.run("echo started", words=words)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("variable", "project_settings", "option", "complaint"),
    [
        ({"CLAUDE_CONFIG_DIR": "/nonexistent/claude"}, "{}", "-p", "can stand in only for your home"),
        ({}, '{"disableAllHooks": true}', "-p", "no tool would be judged"),
        ({}, "{}", "--bare", "`--bare` turns hooks off"),
    ],
)
def test_under_seatbelt_a_client_without_hooks_is_not_started(
    agent, user, variable, project_settings, option, complaint
):
    require("srt")
    user.env |= variable
    user.write("work/.claude/settings.json", project_settings)
    profile = user.write("profile.yaml", "backend: seatbelt")
    done = agent.run("echo started", words=["claude", "--sandbox", profile, "--", option])
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


@pytest.mark.parametrize("granted_by", ["the project", "a profile"])
def test_the_gates_temporary_folder_is_never_writable(agent, user, granted_by):
    temporary = user.work if granted_by == "the project" else user.home / "shared/tmp"
    user.write("shared/tmp/kept", "")
    user.env["TMPDIR"] = str(temporary)
    profile = user.write("profile.yaml", "version: 1\nwrite: [shared]")

    done = agent.run("touch ran", words=("claude", "--sandbox", profile))

    assert done.returncode == 2
    assert f"could write all of {temporary}" in done.stderr
    assert not (user.work / "ran").exists()
