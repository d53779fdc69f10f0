"""Codex's hook events. They have Claude Code's shape, but `ask` or an unknown field lets the tool run."""

from gateway.doors.hooks import claude_code, events, projects
from gateway.doors.hooks.events import Change, Object, Result, Use

objection = claude_code.objection


def use(event: Object) -> Use:
    name, arguments = events.text(event, "tool_name"), events.arguments(event)
    server, tool = claude_code.mcp_names(name) or ("codex", name)
    cwd, workspace = event.get("cwd"), event.get("workspace_cwd") or projects.recall(event.get("session_id"))
    if name in ("Bash", "apply_patch") and workspace and cwd and cwd != workspace:
        arguments = arguments | {"workdir": cwd}
        cwd = workspace
    folders = events.folders(cwd)
    return Use(server, tool, arguments, folders, event.get("tool_use_id"), tool != name)


def result(event: Object) -> Result:
    value = event.get("tool_response")
    return Result(value, isinstance(value, dict) and bool(value.get("isError")))


def prompt(event: Object) -> str:
    if isinstance(cwd := event.get("cwd"), str) and not event.get("agent_id"):
        projects.remember(event.get("session_id"), cwd)
    return claude_code.prompt(event)


def change(event: Object, change: Change) -> Object:
    if change.value is not None:  # the reason takes the result's place
        return {"decision": "block", "reason": change.text}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": change.words}}
