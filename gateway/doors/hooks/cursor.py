"""Cursor's hook events. `preToolUse` covers every built-in tool, but only the older events enforce `ask`."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatewright.gateway.doors.hooks import events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use

_MCP = "MCP:"
# The events for one kind of tool: its name, and the members that are its arguments.
_SPECIFIC = {
    "beforeShellExecution": ("Shell", ("command", "cwd")),
    "afterShellExecution": ("Shell", ("command", "cwd")),
    "beforeReadFile": ("Read", ("file_path",)),
    "beforeTabFileRead": ("Read", ("file_path",)),
    "afterFileEdit": ("Write", ("file_path",)),
}


def use(event: Object) -> Use | None:
    kind, roots = event["hook_event_name"], event.get("workspace_roots")
    # A shell's `cwd` is the model's choice, so it is an argument and not one of the project's folders.
    folders = events.folders(*(roots if isinstance(roots, list) and roots else [event.get("cwd")]))
    if kind in _SPECIFIC:
        tool, keys = _SPECIFIC[kind]
        arguments = {key: event[key] for key in keys if event.get(key)}
        known_by = events.text(event, keys[0])
        return Use("cursor", tool, arguments, folders, known_by, client_asks=tool == "Shell", hiding="never")
    name, arguments = events.text(event, "tool_name"), events.arguments(event)
    if name.startswith(_MCP) and kind == "preToolUse":  # `beforeMCPExecution` follows, and names the server
        return None
    if name.startswith(_MCP) or kind.endswith("MCPExecution"):
        server = str(event.get("mcp_server_name") or "mcp")
        return Use(server, name.removeprefix(_MCP), arguments, folders, is_mcp=True, client_asks=True)
    if name == "Shell" and (
        cwd := arguments.get("working_directory") or arguments.get("cwd") or event.get("cwd")
    ):
        arguments = arguments | {"cwd": cwd}
    elif name != "Shell":
        folders = events.folders(event.get("cwd"), *folders)
    return Use("cursor", name, arguments, folders, event.get("tool_use_id"), hiding="never")


def result(event: Object) -> Result | None:
    if event["hook_event_name"] == "postToolUseFailure":
        never_ran = event.get("failure_type") == "permission_denied"
        return None if never_ran else Result(event.get("error_message"), failed=True, can_hide=False)
    if "output" in event:
        return Result(event["output"], can_hide=False)
    value = _unpacked(event.get("tool_output", event.get("result_json")))
    members = value if isinstance(value, dict) else {}
    exited_zero = event.get("tool_name") == "Shell" and members.get("exitCode") == 0
    failed = bool(members.get("exitCode") or members.get("isError"))
    return Result(value, failed, exited_zero, can_hide=str(event.get("tool_name")).startswith(_MCP))


def prompt(event: Object) -> str:
    return str(event.get("prompt") or "")


def objection(event: Object, verdict: str, words: str) -> Object:
    return {"permission": verdict, "user_message": words, "agent_message": words}


def change(event: Object, change: Change) -> Object:
    if change.value is not None and str(event.get("tool_name")).startswith(_MCP):
        value = change.value if isinstance(change.value, dict) else {"content": [_block(change.text)]}
        return {"updated_mcp_tool_output": value, "additional_context": change.words}
    if change.value is not None:
        return {"additional_context": events.NOT_HIDDEN}
    return {"additional_context": change.words}


def has_own_hook() -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        hooks = json.loads((Path.home() / ".cursor" / "hooks.json").read_bytes())["hooks"]["preToolUse"]
        return any(re.search(r"gatew.* hook cursor\b", h["command"]) and "matcher" not in h for h in hooks)
    return False


def _block(text: str) -> Object:
    return {"type": "text", "text": text}


def _unpacked(value: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(value)
    return value
