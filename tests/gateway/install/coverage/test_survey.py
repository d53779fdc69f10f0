"""Which agents and servers `install` and `doctor` list, and which they call protected."""

import random

from gatewright.gateway.install.coverage.survey import count_servers
from support.clients import NOTES, listing
from support.machine import FOLDERS, OFF


def test_a_client_is_protected_only_after_install_and_a_dry_run_foresees_it(machine):
    for folder in FOLDERS.values():
        (machine.user.home / folder).mkdir(parents=True)

    def protected(**options):
        return {name for name, agent in machine.agents(**options).items() if agent.is_protected}

    assert protected() == set()
    assert protected(applied=True) == FOLDERS.keys()
    machine.install()
    assert protected() == FOLDERS.keys()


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
