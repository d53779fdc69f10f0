"""An agent cannot add a hook, or switch ours off, unasked."""

import pytest


@pytest.fixture(scope="module")
def balanced(home):
    return home.load("balanced")


@pytest.mark.parametrize(
    "path",
    [
        "/etc/claude-code/managed-settings.d/10-x.json",
        "~/.claude/plugins/installed_plugins.json",
        "~/.codex/fast.config.toml",
        "/etc/codex/requirements.toml",
        "~/.gemini/trustedFolders.json",
        "~/.gemini/extensions/gatewright/hooks/hooks.json",
        "~/.gemini/extensions/extension-enablement.json",
        "/etc/gemini-cli/settings.json",
        "~/.openclaw-dev/openclaw.json",
        "opencode.jsonc",
        ".opencode/plugin/x.ts",
        "~/.config/opencode/plugins/gatewright.js",
        "~/.copilot/hooks/gatewright.json",
        ".github/hooks/x.json",
        ".github/copilot/settings.local.json",
    ],
)
def test_settings_are_refused(home, balanced, path):
    decision = home.decide(balanced, "claude-code/Write", file_path=path, content="{}")

    assert decision.rules == ("gatewright/client-settings",)


@pytest.mark.parametrize(
    ("variable", "name"),
    [
        ("CODEX_HOME", "fast.config.toml"),
        ("COPILOT_HOME", "hooks/x.json"),
        ("OPENCLAW_HOME", ".openclaw-dev/openclaw.json"),
        ("OPENCODE_CONFIG_DIR", "plugins/x.js"),
    ],
)
def test_settings_are_followed_to_where_a_variable_moves_them(home, monkeypatch, variable, name):
    monkeypatch.setenv(variable, str(home.path / "moved [1]"))
    policy = home.load("balanced")

    assert home.verdict(policy, "claude-code/Write", file_path=f"~/moved [1]/{name}") == "deny"
    assert home.verdict(policy, "claude-code/Write", file_path="~/moved [1]/notes.md") == "allow"
