"""Edits to the hook's entries that keep a client from running or obeying it."""

import pytest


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
