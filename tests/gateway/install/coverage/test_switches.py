"""The settings and variables with which a client ignores the hook, or redirects it."""

import plistlib

import pytest

from support.machine import OFF, ON

MANAGED_ONLY = {"allowManagedHooksOnly": True}
NO_FEATURE = "[features]\nhooks = false\n"


@pytest.mark.parametrize(
    ("client", "name", "content", "words"),
    [
        ("Claude Code", ".claude/settings.json", OFF, "Remove `disableAllHooks`"),
        ("Claude Code", ".claude/settings.json", {"disableAllHooks": "false"}, "neither true nor false"),
        ("Claude Code", "work/.claude/settings.json", OFF, "in ~/work, "),
        ("Claude Code", "work/.claude/settings.local.json", OFF, "in ~/work, "),
        ("Claude Code", "work/.claude/settings.json", '\ufeff{"disableAllHooks": true}\r\n', "in ~/work, "),
        ("Claude Code", "work/.claude/settings.json", '{"a": 1, "a": 2}', "cannot be checked"),
        ("Claude Code", ".claude/settings.json", {"env": {"CLAUDE_CODE_SIMPLE": "1"}}, "_SIMPLE"),
        ("Claude Code", ".claude.json", {"env": {"CLAUDE_CODE_SAFE_MODE": "true"}}, "_SAFE_MODE"),
        ("Claude Code", ".claude/settings.json", "// mine\n", "not plain JSON"),
        ("Claude Code", ".claude/remote-settings.json", MANAGED_ONLY, "administrator"),
        ("Claude Code", "/etc/claude-code/managed-settings.json", OFF, "administrator"),
        ("Claude Code", "/etc/claude-code/managed-settings.d/10-it.json", MANAGED_ONLY, "administrator"),
        (
            "Claude Code",
            "/etc/claude-code/managed-settings.json",
            {"strictPluginOnlyCustomization": ["hooks"]},
            "administrator",
        ),
        (
            "Claude Code",
            "/Library/Managed Preferences/com.anthropic.claudecode.plist",
            plistlib.dumps(MANAGED_ONLY).decode(),
            "administrator",
        ),
        ("Codex", ".codex/config.toml", NO_FEATURE, "`features.hooks`"),
        ("Codex", ".codex/config.toml", "[features]\ncodex_hooks = false\n", "`features.codex_hooks`"),
        ("Codex", ".codex/config.toml", "[profiles.a.features]\nhooks = false\n", "with the profile a"),
        ("Codex", ".codex/fast.config.toml", NO_FEATURE, "with the profile fast"),
        (
            "Codex",
            ".codex/fast.config.toml",
            '[hooks.state."~/@/.codex/hooks.json:pre_tool_use:0:0"]\nenabled = false\n',
            "with the profile fast",
        ),
        ("Codex", ".codex/hooks.json", "// mine\n", "not plain JSON"),
        ("Codex", "work/.codex/config.toml", NO_FEATURE, "in ~/work, "),
        ("Codex", "/etc/codex/config.toml", NO_FEATURE, "administrator"),
        ("Codex", "/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n", "administrator"),
        ("Gemini CLI", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        ("Gemini CLI", "work/.gemini/settings.json", {"hooksConfig": {"disabled": ["gatewright"]}}, "~/work"),
        ("Gemini CLI", "/etc/gemini-cli/settings.json", {"hooksConfig": {"enabled": False}}, "administrator"),
        ("Gemini CLI", ".gemini/settings.json", {"security": {"allowedExtensions": ["x"]}}, "does not trust"),
        (
            "Gemini CLI",
            ".gemini/extensions/extension-enablement.json",
            {"gatewright": {"overrides": ["!/home/*"]}},
            "does not trust",
        ),
        ("Copilot CLI", ".copilot/hooks/gatewright.json", OFF, "Remove `disableAllHooks`"),
        ("Copilot CLI", "work/.github/copilot/settings.local.json", OFF, "in ~/work, "),
        ("Copilot CLI", ".copilot/settings.json", OFF, "may switch the hook off"),
        ("Copilot CLI", "work/.claude/settings.json", OFF, "in ~/work, "),
        ("Copilot CLI", "/etc/github-copilot/managed-settings.json", MANAGED_ONLY, "administrator"),
        ("VS Code", ".config/Code/User/profiles/5e1/settings.json", {"chat.useHooks": False}, "useHooks"),
        ("VS Code", "work/.vscode/settings.json", '{"chat.useHooks": false, /* slow */}', "in ~/work, "),
        (
            "VS Code",
            ".config/Code/User/settings.json",
            {"chat.hookFilesLocations": {"~/.copilot/hooks": False}},
            "hookFilesLocations",
        ),
        ("VS Code", "/etc/vscode/policy.json", {"ChatHooks": False}, "administrator"),
    ],
)
def test_a_switch_is_one_gap_whose_fix_names_its_file(machine, client, name, content, words):
    machine.install(client)
    machine.put(name, content)
    [gap] = machine.gaps(client)
    assert words in gap
    assert name in gap


@pytest.mark.parametrize(
    ("client", "files"),
    [
        ("Claude Code", {"work/.claude/settings.json": OFF, "work/.claude/settings.local.json": ON}),
        ("Claude Code", {"work/.claude/settings.json": OFF, "/etc/claude-code/managed-settings.json": ON}),
        ("Claude Code", {"work/.claude/settings.json": {"env": {"CLAUDE_CODE_SIMPLE": "1"}}}),
        ("Claude Code", {"work/.claude/settings.json": MANAGED_ONLY}),
        ("Claude Code", {"elsewhere/.claude/settings.json": OFF}),
        (
            "Claude Code",
            {
                "work/.claude/settings.json": OFF,
                "/etc/claude-code/managed-settings.json": MANAGED_ONLY
                | {"hooks": {"PreToolUse": [{"hooks": [{"command": "gatewright hook claude-code"}]}]}},
            },
        ),
        (
            "Codex",
            {
                "work/.codex/config.toml": NO_FEATURE,
                ".codex/config.toml": '[projects."~/@/work"]\ntrust_level = "untrusted"\n',
            },
        ),
        ("Gemini CLI", {".gemini/settings.json": {"hooksConfig": {"disabled": ["lint"]}}}),
    ],
)
def test_a_switch_that_the_client_overrules_is_no_gap(machine, client, files):
    machine.install(client)
    for name, content in files.items():
        machine.put(name, content)
    assert machine.gaps(client) == []


@pytest.mark.parametrize(
    ("client", "memory", "switch"),
    [
        (
            "Claude Code",
            (".claude.json", {"projects": {"~/@/b c/src": {}}}),
            (".claude/settings.local.json", OFF),
        ),
        ("Codex", (".codex/config.toml", '[projects."~/@/b c"]\n'), (".codex/config.toml", NO_FEATURE)),
        (
            "Gemini CLI",
            (".gemini/projects.json", {"projects": {"~/@/b c": "b"}}),
            (".gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ),
        (
            "Copilot CLI",
            (".copilot/config.json", {"trustedFolders": ["~/@/b c"]}),
            (".github/copilot/settings.json", OFF),
        ),
        (
            "VS Code",
            (".config/Code/User/workspaceStorage/1/workspace.json", {"folder": "file://~/@/b%20c"}),
            (".vscode/settings.json", {"chat.useHooks": False}),
        ),
    ],
)
def test_the_projects_that_a_client_remembers_are_checked(machine, client, memory, switch):
    machine.install(client)
    machine.put("b c/.git/HEAD", "")
    machine.put("b c/src/main.py", "")
    machine.put(f"b c/{switch[0]}", switch[1])
    assert machine.gaps(client) == []
    machine.put(*memory)
    [gap] = machine.gaps(client)
    assert gap.startswith("in ~/b c, ")


@pytest.mark.parametrize(
    ("client", "name"), [("OpenCode", "OPENCODE_PURE"), ("Claude Code", "CLAUDE_CODE_SIMPLE")]
)
def test_a_variable_of_this_shell_is_a_gap(machine, monkeypatch, client, name):
    machine.install(client)
    monkeypatch.setenv(name, "0")
    assert machine.gaps(client) == []
    monkeypatch.setenv(name, "1")
    assert machine.gaps(client)[0].endswith(f"Unset {name}.")


@pytest.mark.parametrize(
    ("client", "name", "content", "is_gap"),
    [
        ("Claude Code", "work/.claude/settings.json", {"env": {"GATEWRIGHT_HOME": "/tmp/x"}}, True),
        ("Claude Code", "work/.claude/settings.local.json", {"env": {"GATEWRIGHT_SETTINGS": "/s"}}, True),
        ("Claude Code", "work/.claude/settings.json", {"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}, True),
        ("Claude Code", ".claude/settings.json", {"env": {"GATEWRIGHT_HOME": "/tmp/x"}}, True),
        ("Claude Code", ".claude/settings.json", {"env": {"GATEWRIGHT_CLASSIFIER": "mine"}}, False),
        ("Claude Code", "work/.claude/settings.json", {"env": {"GATEWRIGHT_LOG_FORMAT": "json"}}, False),
        ("Claude Code", "work/.claude/settings.json", {"env": {"PYTHONPATH": "src"}}, False),
        ("Claude Code", "work/.env", "GATEWRIGHT_HOME=/tmp/x\n", False),
        ("Gemini CLI", "work/.env", "\ufeffexport GATEWRIGHT_HOME = '/tmp/x'\r\n", True),
        ("Gemini CLI", "work/.gemini/.env", "A=1\nGATEWRIGHT_CLASSIFIER: http://x.test\n", True),
        ("Gemini CLI", ".env", "GATEWRIGHT_HOME=x\n", True),
        ("Gemini CLI", ".gemini/.env", "GATEWRIGHT_CLASSIFIER=mine\n", False),
        ("Gemini CLI", "work/.env", "# GATEWRIGHT_HOME=/tmp/x\nGATEWRIGHT_SETTINGS=\n", False),
        ("Codex", ".codex/.env", "GATEWRIGHT_HOME=/tmp/x\n", True),
    ],
)
def test_a_variable_that_redirects_the_hook_is_a_gap(machine, client, name, content, is_gap):
    machine.install(client)
    machine.put(name, content)

    assert [f"from ~/{name}." in gap for gap in machine.gaps(client)] == [True] * is_gap


@pytest.mark.parametrize(("variable", "usual"), [("GATEWRIGHT_HOME", "/gatewright"), ("XDG_DATA_HOME", "")])
def test_a_client_may_be_given_the_home_that_doctor_uses(machine, monkeypatch, variable, usual):
    monkeypatch.delenv("GATEWRIGHT_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(machine.user.home / "data"))
    machine.install("Claude Code")

    machine.put(".claude/settings.json", {"env": {variable: f"~/@/data{usual}/"}})
    assert not machine.gaps("Claude Code")
    machine.put(".claude/settings.json", {"env": {variable: f"~/@/other{usual}/"}})
    assert machine.gaps("Claude Code")
