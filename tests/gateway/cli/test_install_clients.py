"""What `install` must do for each client before its hooks run and its servers are wrapped."""

import json
import re

import pytest

from gatewright.gateway.install.clients import codex_trust
from support.clients import CODEX, KEY, NOTES, install, listing, snapshot, uninstall, value_of

OPENCODE = """{
  // mine
  "plugin": ["other"],
  "mcp": {
    "notes": {"type": "local", "command": ["npx", "notes"], "environment": {"PASS": "plain-looking-value"}},
    "web": {"type": "remote", "url": "https://web.test/k/mcp", "headers": {"A": "{env:A}"}, "oauth": false},
  },
}
"""
LINT = {"hooks": [{"type": "command", "command": "lint"}]}


def rewrite(path, change):
    value = value_of(path)
    change(value)
    path.write_text(json.dumps(value))


def test_opencode_keeps_its_own_shape_and_gets_a_plugin(user):
    path = user.write(".config/opencode/opencode.json", OPENCODE)
    before = value_of(path)

    assert KEY not in install(user)

    notes, web = value_of(path)["mcp"].values()
    assert notes["command"][1:] == ["run", "--name", "notes", "--", "npx", "notes"]
    assert (web["type"], list(web)) == ("local", ["type", "command", "environment"])
    assert list(web["environment"].values()) == ["https://web.test/k/mcp", "{env:A}"]
    plugin = path.parent / "plugins/gatewright.js"
    current = plugin.read_text().replace('"hook", "opencode"', '"hook", "opencode", "--policy", "p"')
    plugin.write_text(f"{current}// of an earlier release\n")
    install(user)
    assert plugin.read_text() == current
    for edited in (path, plugin):
        edited.write_text(edited.read_text() + "\n")
    uninstall(user)
    assert (value_of(path), plugin.parent.exists()) == (before, False)


@pytest.mark.parametrize(
    ("variable", "moved_to", "name", "key"),
    [
        ("COPILOT_HOME", "moved", "moved/mcp-config.json", "mcpServers"),
        ("VSCODE_PORTABLE", "moved", "moved/user-data/User/mcp.json", "servers"),
        ("OPENCODE_CONFIG", "moved.json", "moved.json", "mcp"),
    ],
)
def test_a_variable_moves_a_clients_files(user, variable, moved_to, name, key):
    user.env[variable] = str(user.home / moved_to)
    user.write(name, listing(key, notes={"command": ["notes"] if key == "mcp" else "notes"}))
    before = snapshot(user.home)
    install(user)
    assert "gatewright" in (user.home / name).read_text()
    uninstall(user)
    assert snapshot(user.home) == before


def test_copilot_is_given_no_reference_that_it_would_fill_in_among_the_arguments(user):
    web = {"type": "http", "url": "https://web.test/mcp", "headers": {"A": KEY}, "tools": ["a"]}
    path = user.write(".copilot/mcp-config.json", listing(web=web))
    bare = user.write("work/.github/mcp.json", json.dumps({"notes": NOTES}))
    install(user)
    web = value_of(path)["mcpServers"]["web"]
    assert (web["args"][-1], web["tools"]) == ("A:${GATEWRIGHT_DOLLAR:-$}{GATEWRIGHT_HEADER_1}", ["a"])
    assert value_of(bare)["notes"]["args"][0] == "run"
    assert "hook copilot" in (user.home / ".copilot/hooks/gatewright.json").read_text()


def test_installing_for_vscode_is_no_sign_of_copilot(user):
    user.write("Library/Application Support/Code/User/settings.json", "{}")
    install(user)
    assert "---" not in install(user)
    assert [path.name for path in user.home.glob(".copilot/hooks/*")] == ["gatewright-vscode.json"]


def test_a_hash_is_the_one_that_codex_computes(tmp_path):
    """Codex 0.177 listed this hash for this hook."""
    hook = {"type": "command", "command": "/é/gatewright hook codex", "timeout": 600, "onFailure": "block"}
    digest = "sha256:a8ee0f92d5d0138c7ae5c0f35300642025f292522f9c32968a091a00981ab13e"
    path = tmp_path.resolve() / "hooks.json"
    config = {"hooks": {"state": {f"{path}:pre_tool_use:0:0": {"trusted_hash": digest}}}}

    def untrusted(hook):
        return codex_trust.untrusted(config, path, {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})

    assert untrusted(hook) == []
    assert untrusted(hook | {"timeout": 60}) == ["PreToolUse"]


def test_codex_trusts_only_what_runs_gatewright_alone(user):
    chained = {"hooks": [{"type": "command", "command": "gatewright hook codex; other"}]}
    hooks = user.write(".codex/hooks.json", json.dumps({"hooks": {"PreToolUse": [LINT], "Stop": [chained]}}))

    shown = install(user)

    state = value_of(hooks.with_name("config.toml"))["hooks"]["state"]
    assert [key for key in state if "pre_tool" in key or "stop" in key] == [f"{hooks}:pre_tool_use:1:0"]
    assert all(each["trusted_hash"] in shown for each in state.values())
    assert "other" not in json.dumps(value_of(hooks)["hooks"]["PreToolUse"])


def test_codex_trusts_the_hooks_anew_when_gatewright_has_moved(user):
    config = user.write(".codex/config.toml", CODEX)
    install(user)
    installed = snapshot(user.home)
    hooks = config.with_name("hooks.json")
    hooks.write_text(re.sub(r"/\S+/gatewright", "/gone/gatewright", hooks.read_text()))
    config.write_text(re.sub(r"sha256:\w+", "sha256:old", config.read_text()))

    install(user)

    assert snapshot(user.home) == installed


def test_a_later_hook_stays_trusted_when_ours_leaves(user):
    config = user.write(".codex/config.toml", CODEX)
    install(user)
    hooks = config.with_name("hooks.json")
    rewrite(hooks, lambda value: value["hooks"]["PreToolUse"].append(LINT))
    trust = f'\n[hooks.state."{hooks}:pre_tool_use:1:0"]\ntrusted_hash = "sha256:1"\n'
    config.write_text(config.read_text() + trust)

    uninstall(user)

    assert value_of(config)["hooks"] == {"state": {f"{hooks}:pre_tool_use:0:0": {"trusted_hash": "sha256:1"}}}


def test_an_earlier_install_gains_what_it_lacks_with_the_users_options(user):
    old = {
        "hooks": [{"type": "command", "name": "gatewright", "command": "gatewright hook gemini --policy p"}]
    }
    settings = {"hooks": {"AfterTool": [old]}, "hooksConfig": {"disabled": ["gatewright", "lint"]}}
    path = user.write(".gemini/settings.json", json.dumps(settings))
    before = snapshot(user.home)

    install(user)

    settings = value_of(path)
    assert settings["hooksConfig"] == {"disabled": ["lint"]}
    assert " hook gemini --policy p || " in settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"]
    assert (
        value_of(user.home / ".gemini/extensions/gatewright/hooks/hooks.json")["hooks"] == settings["hooks"]
    )
    uninstall(user)
    assert snapshot(user.home) == before
