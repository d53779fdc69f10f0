"""Gemini CLI's hook events. Its reference has no `ask`, and a decision that it does not know allows."""

import re

from gatewright.gateway.doors.hooks import events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use

_ATTACHED = "--- Content from referenced files ---"


def use(event: Object) -> Use:
    name, arguments = events.text(event, "tool_name"), events.arguments(event)
    folders = events.folders(event.get("cwd"))
    if isinstance(mcp := event.get("mcp_context"), dict):
        return Use(
            events.text(mcp, "server_name"), events.text(mcp, "tool_name"), arguments, folders, is_mcp=True
        )
    server, _, tool = name.removeprefix("mcp_").partition("_")
    if name.startswith("mcp_") and server and tool:  # only a guess at the server, so no mark applies
        return Use(server, tool, arguments, folders)
    if name != "run_shell_command":
        arguments = events.with_meant_paths(arguments)
    return Use("gemini", name, arguments, folders)


def result(event: Object) -> Result:
    if not isinstance(response := event.get("tool_response"), dict) or "llmContent" not in response:
        return Result(response)
    value = response["llmContent"]
    exited = event["tool_name"] == "run_shell_command" and re.search(r"(?m)^Exit Code: -?[1-9]", str(value))
    return Result(value, bool(response.get("error") or exited))


def prompt(event: Object) -> str:
    """The files that `@name` brings in follow it, and were not written by the person."""
    return str(event.get("prompt") or "").partition(_ATTACHED)[0]


def objection(event: Object, verdict: str, words: str) -> Object:
    return {"decision": "deny", "reason": words}


def change(event: Object, change: Change) -> Object:
    if change.value is not None:  # the reason takes the result's place
        return {"decision": "deny", "reason": change.text}
    return {"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": change.words}}
