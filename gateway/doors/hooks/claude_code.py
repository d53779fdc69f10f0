"""Claude Code's hook events."""

import re
from typing import Any

from gatewright.gateway.doors.hooks import events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use

# The hook is given the whole file, but the model is only told that it was saved.
_CONFIRMED = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})
_FROM_MACHINES = re.compile(r"<task-notification|<(?:agent|cross-session|teammate)-message|<channel source=")


def use(event: Object) -> Use:
    name = events.text(event, "tool_name")
    server, tool = mcp_names(name) or ("claude-code", name)
    if (is_mcp := tool != name) and isinstance(named := event.get("mcp_server"), dict):
        server = events.text(named, "name")  # as the settings spell it
    folders = events.folders(event.get("cwd"))
    arguments = events.arguments(event)
    if event["hook_event_name"] == "PreSkillShellCommand":  # its output goes straight into the skill's text
        return Use(server, tool, arguments, folders, hiding="never", shows_result=False)
    return Use(server, tool, arguments, folders, event.get("tool_use_id"), is_mcp, True, "on success")


def mcp_names(name: str) -> tuple[str, str] | None:
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return (server, tool) if name.startswith("mcp__") and server and tool else None


def result(event: Object) -> Result:
    if event["hook_event_name"] == "PostToolUseFailure":
        return Result(event.get("error"), failed=True, can_hide=False)
    value: Any = event.get("tool_response")
    failed = isinstance(value, dict) and bool(value.get("isError") or value.get("interrupted"))
    # A failed command comes as PostToolUseFailure, unless it still runs or its status was explained away.
    ended = event["tool_name"] == "Bash" and isinstance(value, dict) and "stdout" in value and not failed
    exited_zero = ended and not any(map(value.get, ("backgroundTaskId", "returnCodeInterpretation")))
    return Result(None if event["tool_name"] in _CONFIRMED else value, failed, exited_zero)


def prompt(event: Object) -> str:
    """The agent can schedule a prompt of its own, and other agents can send one."""
    is_personal = event.get("source", "user") in ("user", "sdk") and not event.get("agent_id")
    return events.typed(event, until=_FROM_MACHINES) if is_personal else ""


def objection(event: Object, verdict: str, words: str) -> Object:
    answer = {"permissionDecision": verdict, "permissionDecisionReason": words}
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **answer}}


def change(event: Object, change: Change) -> Object:
    answer = {"hookEventName": event["hook_event_name"]}
    if change.words:
        answer["additionalContext"] = change.words
    if change.value is not None and event["hook_event_name"] == "PostToolUse":
        answer["updatedToolOutput"] = change.value
    elif change.value is not None and not change.words:
        answer["additionalContext"] = events.NOT_HIDDEN
    return {"hookSpecificOutput": answer}
