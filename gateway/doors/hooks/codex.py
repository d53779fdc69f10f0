"""Codex's hook events. They have Claude Code's shape, but `ask` or an unknown field lets the tool run."""

import os
import re

from gatewright.gateway.doors.hooks import claude_code, events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use
from gatewright.gateway.doors.hooks.notes import Notes
from gatewright.gateway.system import settings

objection = claude_code.objection

_PATCH_IN_SHELL = re.compile(
    r"\s*(cd +(?P<mark>['\"]?)(?P<folder>[\w./][\w./-]*)(?P=mark) *&& *)?"
    r"apply_?patch *<< *(?P<quote>['\"]?)(?P<end>\w+)(?P=quote) *\n(?P<patch>.*)\n(?P=end)\s*",
    re.DOTALL,
)


def use(event: Object) -> Use:
    name, arguments = events.text(event, "tool_name"), events.arguments(event)
    server, tool = claude_code.mcp_names(name) or ("codex", name)
    cwd = event.get("cwd")
    workspace = event.get("workspace_cwd") or _projects().recall(event.get("session_id"))
    if name in ("Bash", "apply_patch") and workspace and cwd and cwd != workspace:
        arguments = arguments | {"workdir": cwd}
        cwd = workspace
    if name == "Bash" and (patch := _as_patch(arguments)):
        name = tool = "apply_patch"
        arguments = patch
    folders = events.folders(cwd)
    use = Use(server, tool, arguments, folders, event.get("tool_use_id"), tool != name)
    # What a command prints while it is still running goes to the model without an event.
    return use._replace(hiding="if brief") if name == "Bash" else use


def _projects() -> Notes:
    """Each conversation's project folder, which is the `cwd` of its prompts.

    Before a command, `cwd` is the folder that the model chose to run it in. If that passed for the project,
    deleting any folder would be ordinary work.
    """
    return Notes(settings.home_path(), "projects")


def _as_patch(arguments: Object) -> Object | None:
    """Codex applies a command that is nothing but a patch itself, though it tells the hook of a shell."""
    if not (found := _PATCH_IN_SHELL.fullmatch(str(arguments.get("command")))):
        return None
    patch = found["patch"]
    if found["end"] in patch.split("\n") or (not found["quote"] and re.search(r"[$`\\]", patch)):
        return None  # a shell would run more than the patch
    if found["folder"]:
        arguments = arguments | {"workdir": os.path.join(arguments.get("workdir") or "", found["folder"])}
    return arguments | {"command": patch}


def result(event: Object) -> Result:
    value = event.get("tool_response")
    return Result(value, isinstance(value, dict) and bool(value.get("isError")))


def prompt(event: Object) -> str:
    if isinstance(cwd := event.get("cwd"), str) and not event.get("agent_id"):
        _projects().remember(event.get("session_id"), cwd)
    return claude_code.prompt(event)


def change(event: Object, change: Change) -> Object:
    if change.value is not None:  # the reason takes the result's place
        return {"decision": "block", "reason": change.text}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": change.words}}
