"""What a client's settings must hold for it to run the hook, and to block a tool if the hook cannot run."""

import json
import shlex
from pathlib import Path

from gatewright.gateway.doors.hooks import CLIENT_WAIT_SECONDS

Place = tuple[str, ...]

SETTINGS = {
    "claude-code": "~/.claude/settings.json",
    "cursor": "~/.cursor/hooks.json",
    "codex": "~/.codex/hooks.json",
    "gemini": "~/.gemini/settings.json",
    "copilot": "~/.copilot/hooks/gatewright.json",
    "vscode": "~/.copilot/hooks/gatewright-vscode.json",
}
"""Each client's hook file for the user. `CLAUDE_CONFIG_DIR`, `CODEX_HOME` and `COPILOT_HOME` move them."""

SCALARS: dict[str, dict[Place, object]] = {
    client: {("version",): 1} for client in ("cursor", "copilot", "vscode")
}
"""What that file needs besides, where it has no value yet. Every client has hooks on by default."""

_FAILED = "The Gatewright hook failed, so this call did not run. The user can run: gatewright doctor"


def registrations(client: str, command: str) -> list[tuple[Place, object]]:
    """Each array in the client's settings, and the entry to append to it. `command` is quoted for a shell.

    Only the entry that goes before a tool fails closed: a missing program must not swallow prompts.
    """
    plain = {"type": "command", "command": command, "timeout": CLIENT_WAIT_SECONDS}
    if client == "cursor":
        plain = {"command": command, "timeout": CLIENT_WAIT_SECONDS}
        closed = plain | {"failClosed": True}
        entries = dict.fromkeys(("preToolUse", "beforeMCPExecution"), closed)
        entries |= dict.fromkeys(("postToolUse", "postToolUseFailure", "beforeSubmitPrompt"), plain)
        return [(("hooks", event), dict(entry)) for event, entry in entries.items()]
    # Gemini CLI and VS Code have no switch for this, and let the tool run after status 1 or a silent death.
    or_refuse = {"command": f"{command} || {{ echo {shlex.quote(_FAILED)} >&2; exit 2; }}"}
    if client in ("copilot", "vscode"):
        entries = {"PreToolUse": plain | or_refuse, "PostToolUse": plain}
        if client == "copilot":
            entries["PostToolUseFailure"] = plain
        entries |= dict.fromkeys(("UserPromptSubmit", "SessionStart"), plain)
        return [(("hooks", event), dict(entry)) for event, entry in entries.items()]
    if client == "gemini":
        plain |= {"name": "gatewright", "timeout": CLIENT_WAIT_SECONDS * 1000}
        closed = plain | or_refuse
        lenient = plain | {"command": f"{command} || true"}  # any other status would discard the prompt
        entries = {"BeforeTool": closed, "AfterTool": plain, "BeforeAgent": lenient, "SessionStart": lenient}
        entries["AfterAgent"] = lenient
    elif client in ("claude-code", "codex"):
        entries = {"PreToolUse": plain | {"onFailure": "block"}, "PostToolUse": plain}
        if client == "claude-code":
            entries["PreSkillShellCommand"] = entries["PreToolUse"]
            entries["PostToolUseFailure"] = plain
        entries["UserPromptSubmit"] = plain
        entries["SessionStart"] = plain
        entries["Stop"] = plain | {"command": f"{command} || true"}  # status 2 would never let a turn end
    else:
        raise ValueError(f"{client} has no hook settings")
    return [(("hooks", event), {"hooks": [dict(entry)]}) for event, entry in entries.items()]


def opencode_plugin(command: str) -> str:
    """The source of OpenCode's plugin, for its `plugins` folder. `command` runs `hook opencode`.

    It is a copy, so that it still refuses calls when the program has gone.
    """
    source = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
    return source.replace('["gatewright", "hook", "opencode"]', json.dumps(shlex.split(command)))


def plugin_entry(command: str) -> dict[str, object]:
    """The `plugins.entries.gatewright` of OpenClaw's settings. `command` runs `hook openclaw`.

    OpenClaw has no command hooks, so our plugin runs the command. It is loaded if `plugins.load.paths`
    holds `OPENCLAW_PLUGIN`, and `plugins.allow`, where that list exists, holds "gatewright". It sees the
    user's prompt only with conversation access.
    """
    return {
        "enabled": True,
        "hooks": {"allowConversationAccess": True},
        "config": {"command": shlex.split(command)},
    }
