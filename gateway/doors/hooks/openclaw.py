"""The events of our own plugin for OpenClaw, which is in `openclaw_plugin/`."""

from gatewright.gateway.doors.hooks import events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use


def use(event: Object) -> Use:
    name, arguments = events.text(event, "tool_name"), events.arguments(event)
    server, _, tool = name.partition("__")
    if not (is_mcp := bool(server and tool)):
        server, tool = "openclaw", name
        if name in ("read", "write", "edit"):
            arguments = events.with_meant_paths(arguments)
        if name == "exec" and "code" in arguments and "command" not in arguments:
            tool = "code_mode_exec"  # the plugin can name it so only if the call has an id
    return Use(
        server, tool, arguments, events.folders(event.get("cwd")), event.get("tool_use_id"), is_mcp, True
    )


def result(event: Object) -> Result:
    return Result(event.get("tool_response"), bool(event.get("is_error")))


def prompt(event: Object) -> str:
    return str(event.get("prompt") or "")


def objection(event: Object, verdict: str, words: str) -> Object:
    if verdict == "ask":
        return {"requireApproval": {"title": "Gatewright", "description": words}}
    return {"block": True, "blockReason": words}


def change(event: Object, change: Change) -> Object:
    return {"warning": change.words} if change.value is None else {"replacement": change.text}
