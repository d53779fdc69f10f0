"""Follows an agent's client that a command starts. It can rewrite its settings, or run without our hook."""

import re

from gatewright.policies.actions.commands.patterns import Command, sections
from gatewright.policies.actions.shell.invocation import Invocation

_PACKAGES = {"claude-code": "claude", "gemini-cli": "gemini", "opencode-ai": "opencode"}
_SETTINGS = {
    "claude": "~/.claude.json",
    "code": "~/.config/Code/User/mcp.json",
    "codex": "~/.codex/config.toml",
    "copilot": "~/.copilot/settings.json",
    "cursor": "~/.cursor/mcp.json",
    "gemini": "~/.gemini/settings.json",
    "openclaw": "~/.openclaw/openclaw.json",
    "opencode": "~/.config/opencode/opencode.json",
}
# The variables that move a client's settings, replace them, or turn its hooks off.
_VARIABLES = {
    "claude": r"CLAUDE_CONFIG_DIR|CLAUDE_CODE_(?:SIMPLE|SAFE_MODE|MANAGED_SETTINGS_PATH|PLUGIN_\w+_DIR)",
    "codex": r"CODEX_HOME",
    "copilot": r"COPILOT_HOME",
    "gemini": r"GEMINI_CLI_(?:HOME|\w+_PATH|TRUST_WORKSPACE)",
    "openclaw": r"OPENCLAW_(?:HOME|PROFILE|STATE_DIR|CONFIG_PATH)",
    "opencode": r"XDG_CONFIG_HOME|OPENCODE_(?:PURE|CONFIG\w*|TEST_\w+)",
}
_ASKS_FOR_HELP = re.compile(r"(?:[a-z]+ ){0,2}--help")  # after more words, it may be a server's option


def follow(call: Invocation) -> None:
    effects = call.footprint.effects
    program = Command([call.name]).program
    client = _PACKAGES.get(program, program.partition("-")[0])
    words = call.texts[1:]
    if _ASKS_FOR_HELP.fullmatch(" ".join(words)):
        return
    found = sections("clients").find(Command([client, *words]))
    if found and found.meaning == "changes settings":
        effects.file("write", _SETTINGS[client])
    elif found:
        effects.blind_spots.append(f"It starts {client} with options that add hooks, or leave ours out.")
    elif client in _VARIABLES:
        for name, _ in call.state.variables:
            if re.fullmatch(rf"HOME|GATEWRIGHT_\w+|{_VARIABLES[client]}", name):
                effects.blind_spots.append(
                    f"It starts {client} with {name} set, which can leave our hook out."
                )
