"""Tells which client sent an event. Cursor, Copilot CLI and VS Code also run other clients' hooks."""

from collections.abc import Mapping

from gatewright.gateway.doors.hooks.events import Object

SHARING = ("copilot", "vscode")
"""These run each other's hooks, and Claude Code's, one after another and with the same event."""


def sender_of(hook: str, event: Object, environment: Mapping[str, str]) -> str:
    """`hook` is the client that the hook's command names."""
    if hook == "claude-code" and "cursor_version" in event:
        return "cursor"
    is_shared = "timestamp" in event and "permission_mode" not in event
    if not is_shared or hook not in ("claude-code", *SHARING):
        return hook
    if "COPILOT_PROJECT_DIR" in environment:  # set for hooks alone
        return "copilot"
    if hook == "claude-code" or "transcript_path" in event or "tool_use_id" in event:
        return "vscode"
    return hook
