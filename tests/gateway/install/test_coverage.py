"""What `install` and `doctor` call protected. Each case is a home as a person or a project might leave it."""

import json
import os
import plistlib
import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from gatewright.gateway.doors.hooks.heard import note_heard
from gatewright.gateway.install.clients import plans
from gatewright.gateway.install.clients.applying import carry_out
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.program import this_gatewright
from gatewright.gateway.install.coverage import layers
from gatewright.gateway.install.coverage.survey import count_servers, survey
from support.clients import NOTES, listing, snapshot

FOLDERS = {
    "Claude Code": ".claude",
    "Codex": ".codex",
    "Copilot CLI": ".copilot",
    "Cursor": ".cursor",
    "Gemini CLI": ".gemini",
    "OpenClaw": ".openclaw",
    "OpenCode": ".config/opencode",
    "VS Code": ".config/Code/User",
}
OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
MANAGED_ONLY = {"allowManagedHooksOnly": True}
NO_FEATURE = "[features]\nhooks = false\n"


class Machine:
    def __init__(self, user):
        self.user = user

    def put(self, name, content):
        """Adds to a file in the home. An absolute name is one of the administrator's."""
        path = self.user.root / name[1:] if name.startswith("/") else self.user.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        old = path.read_text() if path.exists() else ""
        if isinstance(content, dict):
            path.write_text(json.dumps(json.loads(old or "{}") | content).replace("~/@", str(self.user.home)))
        else:
            path.write_text(old + content.replace("~/@", str(self.user.home)))
        return path

    def edit(self, name, old, new):
        path = self.user.home / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def plans(self):
        return [plans.to_install(place, this_gatewright()) for place in find_settings_files()]

    def install(self, *clients):
        for client in clients:
            (self.user.home / FOLDERS[client]).mkdir(parents=True, exist_ok=True)
        for plan in self.plans():
            if plan.changes:
                assert not carry_out(plan, lambda place: plans.to_install(place, this_gatewright())).fault

    def agents(self, applied=False):
        return {agent.name: agent for agent in survey(self.plans(), applied=applied)}

    def gaps(self, client):
        return [f"{gap}. {gap.fix}" for gap in self.agents()[client].gaps]


@pytest.fixture
def machine(user, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in (user.env | {"PATH": str(user.home / "bin")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(user.work)
    monkeypatch.setattr(layers, "ROOT", user.root)
    return Machine(user)


def test_a_client_is_protected_only_after_install_and_a_dry_run_foresees_it(machine):
    for folder in FOLDERS.values():
        (machine.user.home / folder).mkdir(parents=True)

    def protected(**options):
        return {name for name, agent in machine.agents(**options).items() if agent.is_protected}

    assert protected() == set()
    assert protected(applied=True) == FOLDERS.keys()
    machine.install()
    assert protected() == FOLDERS.keys()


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
    ("client", "name", "old", "new", "words"),
    [
        ("Codex", ".codex/config.toml", "sha256:", "sha256:0", "not marked as trusted. gatewright install"),
        ("Codex", ".codex/hooks.json", "hook codex", "hook codex | cat", "open /hooks"),
        ("Gemini CLI", ".gemini/extensions/gatewright/hooks/hooks.json", "BeforeTool", "X", "does not trust"),
        ("Claude Code", ".claude/settings.json", '"hooks": [', '"matcher": "Bash", "hooks": [', "`matcher`"),
        ("Claude Code", ".claude/settings.json", '"timeout"', '"async": true, "timeout"', "`async`"),
        ("Cursor", ".cursor/hooks.json", "preToolUse", "other", "incomplete"),
        ("OpenClaw", ".openclaw/openclaw.json", '"load"', '"deny": ["gatewright"], "load"', "plugins.deny"),
        ("OpenClaw", ".openclaw/openclaw.json", '"enabled": true', '"enabled": false', "gatewright.enabled"),
    ],
)
def test_an_edit_to_what_install_wrote_is_a_gap(machine, client, name, old, new, words):
    machine.install(client)
    machine.edit(name, old, new)
    [gap] = machine.gaps(client)
    assert words in gap


@pytest.mark.parametrize(
    ("client", "name"), [("OpenCode", "OPENCODE_PURE"), ("Claude Code", "CLAUDE_CODE_SIMPLE")]
)
def test_a_variable_of_this_shell_is_a_gap(machine, monkeypatch, client, name):
    machine.install(client)
    monkeypatch.setenv(name, "0")
    assert machine.gaps(client) == []
    monkeypatch.setenv(name, "1")
    assert machine.gaps(client)[0].endswith(f"Unset {name}.")


def test_agents_that_cannot_be_set_up_are_named(machine):
    machine.put(".config/goose/config.yaml", "")
    machine.put(".vscode/extensions/saoudrizwan.claude-dev-3.1.0/package.json", {})
    machine.put(".codeium/windsurf/mcp_config.json", listing(notes=NOTES))
    for program in ("aider", "opencode", "zed"):  # the last is also ZFS's daemon
        machine.put(f"bin/{program}", "").chmod(0o700)
    machine.install()

    agents = machine.agents()

    assert agents.keys() == {"Aider", "Cline", "Goose", "OpenCode", "Windsurf"}
    assert not any(agent.is_protected for agent in agents.values())
    assert agents["OpenCode"].gaps[0].fix.startswith("Start OpenCode once")


def test_a_plugins_server_is_protected_as_long_as_the_hook_runs(machine):
    machine.install("Claude Code", "Codex", "Gemini CLI", "Copilot CLI")
    installed = {f"{name}@m": [{"installPath": f"~/@/plugins/{name}"}] for name in ("flat", "named", "off")}
    machine.put(".claude/plugins/installed_plugins.json", {"plugins": installed | {"odd": [1]}})
    machine.put(".claude/settings.json", {"enabledPlugins": {"off@m": False}})
    machine.put("plugins/flat/.mcp.json", {"a": NOTES})
    machine.put("plugins/named/.claude-plugin/plugin.json", {"mcpServers": "./servers.json"})
    machine.put("plugins/named/servers.json", listing(b=NOTES))
    machine.put("plugins/off/.mcp.json", listing(never=NOTES))
    machine.put(".codex/plugins/cache/m/docs/1.0/.mcp.json", listing(c=NOTES))
    machine.put(".gemini/extensions/maps/gemini-extension.json", listing(d=NOTES))
    machine.put(".copilot/installed-plugins/m/ci/plugin.json", listing(e=NOTES))
    machine.put(".config/Claude/Claude Extensions/x/manifest.json", {"name": "f"})

    assert [str(server) for agent in machine.agents().values() for server in agent.servers] == [
        "f (from an extension): NOT protected: it cannot be wrapped",
        "a (from plugin flat): protected by the hook only",
        "b (from plugin named): protected by the hook only",
        "e (from plugin ci): protected by the hook only",
        "c (from plugin docs): protected by the hook only",
        "d (from extension maps): protected by the hook only",
    ]
    machine.put(".claude/settings.json", OFF)
    assert count_servers(list(machine.agents().values())) == (3, 6)


def test_a_server_that_two_clients_read_counts_once_and_needs_both_hooks(machine):
    machine.install("Claude Code", "Copilot CLI")
    machine.put("work/.mcp.json", listing(notes=NOTES))
    assert count_servers(list(machine.agents().values())) == (1, 1)
    machine.put("work/.github/copilot/settings.json", OFF)
    assert count_servers(list(machine.agents().values())) == (0, 1)


def test_a_projects_file_is_no_sign_of_its_client(machine):
    machine.install("Claude Code")
    machine.put("work/.mcp.json", listing(notes=NOTES))
    machine.put("work/.vscode/mcp.json", listing("servers", notes=NOTES))
    agents = machine.agents().values()
    assert [agent.name for agent in agents if agent.is_present] == ["Claude Code"]
    assert count_servers(list(agents)) == (1, 2)


def test_a_value_of_any_type_in_any_place_is_survived(machine):
    machine.install(*FOLDERS)
    files = {
        ".claude/settings.json": ["env.CLAUDE_CODE_SIMPLE", "enabledPlugins.a"],
        ".claude/remote-settings.json": ["hooks.PreToolUse", "strictPluginOnlyCustomization"],
        ".claude/plugins/installed_plugins.json": ["plugins.a.installPath"],
        ".claude.json": ["projects./\0", "env.CLAUDE_CODE_SAFE_MODE"],
        ".copilot/config.json": ["trustedFolders"],
        ".copilot/installed-plugins/m/a/plugin.json": ["mcpServers.mcpServers.a"],
        ".gemini/extensions/extension-enablement.json": ["gatewright.overrides"],
        ".config/Code/User/workspaceStorage/1/workspace.json": ["folder"],
        ".vscode/extensions/a/package.json": ["contributes.mcpServerDefinitionProviders.label"],
        "work/.gemini/settings.json": ["hooksConfig.disabled", "security.allowedExtensions"],
    }
    values = [None, 7, "", "/\0", "file:///[", [], [None, [], {}], {}, {"a": []}]
    chance = random.Random(20)
    for _ in range(20):
        for name, keys in files.items():
            value, path = chance.choice(values), chance.choice(keys).split(".")
            for key in reversed(path[: chance.randint(1, len(path))]):
                value = {key: value}
            machine.put(name, value)
        assert machine.agents()["Cursor"].is_protected


def claude_says(content, **marks):
    return {"type": "user", "message": {"role": "user", "content": content}, **marks}


HISTORIES = {
    "Claude Code": (
        "claude-code",
        ".claude/projects/-work/1.jsonl",
        claude_says("Fix it"),
        [
            claude_says("<command-name>/model</command-name>"),
            claude_says([{"type": "text", "text": "[Request interrupted by user]"}]),
            claude_says([{"type": "tool_result", "content": "ok"}]),
            claude_says("Summary", isCompactSummary=True),
            {"type": "assistant"},
        ],
    ),
    "Codex": (
        "codex",
        ".codex/sessions/2026/01/02/rollout-1.jsonl",
        {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage"}}},
        [{"type": "session_meta", "payload": {}}],
    ),
    "Gemini CLI": (
        "gemini",
        ".gemini/tmp/work/chats/session-1.jsonl",
        {"type": "user", "content": [{"text": "Fix it"}]},
        [{"type": "user", "content": [{"text": "<session_context>"}]}, {"type": "user"}],
    ),
    "Copilot CLI": (
        "copilot",
        ".copilot/session-state/1/events.jsonl",
        {"type": "user.message", "data": {"content": "Fix it"}},
        [{"type": "session.shutdown"}],
    ),
}


@pytest.mark.parametrize("client", HISTORIES)
def test_a_prompt_that_the_hook_did_not_hear_is_a_gap(machine, client):
    hook, name, prompt, unheard = HISTORIES[client]
    machine.install(client)
    now = time.time()

    def log(record, minutes):
        when = now + 60 * minutes
        stamp = datetime.fromtimestamp(when, UTC).isoformat()
        path = machine.put(name, json.dumps(record | {"timestamp": stamp}) + '\n{"torn\n[]\n')
        os.utime(path, (when, when))

    def hear(minutes):
        note_heard(machine.user.state, hook)
        os.utime(machine.user.state / "hooks/heard" / hook, (now + 60 * minutes,) * 2)

    log(prompt, -1)  # before `install`
    for record in unheard:
        log(record, 5)
    assert machine.gaps(client) == []
    log(prompt, 10)
    assert "ran without the hook" in machine.gaps(client)[0]
    hear(9.9)
    assert machine.gaps(client) == []
    log(prompt, 15)
    assert "ran without the hook" in machine.gaps(client)[0]


def test_opencodes_history_is_read_without_a_trace(machine):
    machine.install("OpenCode")
    path = machine.put(".local/share/opencode/opencode.db", "")

    def log(role):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("CREATE TABLE IF NOT EXISTS message (time_created, data)")
            database.execute(
                "INSERT INTO message VALUES (?, ?)", (time.time() * 1000 + 9000, f'{{"role":"{role}"}}')
            )

    log("assistant")
    assert machine.gaps("OpenCode") == []
    log("user")
    before = snapshot(machine.user.home)
    assert "ran without the hook" in machine.gaps("OpenCode")[0]
    assert snapshot(machine.user.home) == before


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


@pytest.mark.parametrize(
    ("client", "name", "old", "new", "words"),
    [
        ("Copilot CLI", ".copilot/hooks/gatewright.json", '"timeout": 60', '"timeout": 2', "`timeout`"),
        ("Gemini CLI", ".gemini/settings.json", '"timeout": 60000', '"timeout": 60', "`timeout`"),
        ("Claude Code", ".claude/settings.json", "claude-code", "claude-code >/dev/null", "`>/dev/null`"),
        ("Claude Code", ".claude/settings.json", "claude-code", "claude-code 2>/dev/null", None),
        ("Claude Code", ".claude/settings.json", '"timeout": 60', '"timeout": 2', None),
    ],
)
def test_a_hook_whose_refusal_is_not_awaited_or_heard_is_a_gap(machine, client, name, old, new, words):
    machine.install(client)
    machine.edit(name, old, new)

    gaps = machine.gaps(client)

    assert words in gaps[0] if words else not gaps
