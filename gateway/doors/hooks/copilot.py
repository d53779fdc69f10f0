"""GitHub Copilot CLI's hook events, in the form that it gives to hooks named like Claude Code's."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks import events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use

# In that form some tools have Claude Code's names, but keep their own arguments.
_OWN_NAMES = {
    "Bash": "bash",
    "Read": "view",
    "Write": "create",
    "Edit": "edit",
    "Grep": "grep",
    "Glob": "glob",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "Agent": "task",
    "AskUserQuestion": "ask_user",
    "TodoWrite": "update_todo",
}
_EXIT_STATUS = re.compile(r"<shellId: \S+ completed with exit code (-?\d+)>\s*\Z")
_FROM_MACHINES = re.compile(r"<system_notification|\[Scheduled prompt #|\[Message from ")


def use(event: Object) -> Use:
    name = events.text(event, "tool_name")
    folders = events.folders(event.get("cwd"))
    if name == "Edit" and isinstance(event.get("tool_input"), str):
        return Use("copilot", "apply_patch", {"input": event["tool_input"]}, folders, client_asks=True)
    arguments = events.arguments(event)
    if "-" in name:
        server, tool = _mcp_names(name, folders[0])
        return Use(
            server,
            tool,
            arguments,
            folders,
            is_mcp=True,
            client_asks=True,
            may_be=lambda server, tool: _spelt(f"{server}-{tool}") == name,
        )
    if name == "Edit" and arguments.keys() & {"input", "patch"}:
        if "path" in arguments:
            raise UsageError("the call could be a patch or an edit. Give it the arguments of only one")
        name = "apply_patch"
    return Use("copilot", _OWN_NAMES.get(name, name), arguments, folders, client_asks=True)


def result(event: Object) -> Result:
    if event["hook_event_name"] == "PostToolUseFailure":
        return Result(event.get("error"), failed=True, can_hide=False)
    value = event.get("tool_result")
    if not isinstance(value, dict) or not isinstance(value.get("text_result_for_llm"), str):
        raise UsageError("the event has no text_result_for_llm")
    text = value["text_result_for_llm"]
    status = _EXIT_STATUS.search(text[-256:])
    if event["tool_name"] != "Bash" or not status:
        return Result(text)
    return Result(text, failed=status[1] != "0", exited_zero=status[1] == "0")


def prompt(event: Object) -> str:
    return "" if event.get("agent_id") else events.typed(event, until=_FROM_MACHINES)


def objection(event: Object, verdict: str, words: str) -> Object:
    return {"permissionDecision": verdict, "permissionDecisionReason": words}


def change(event: Object, change: Change) -> Object:
    if change.value is None:
        return {"additionalContext": change.words}
    if event["hook_event_name"] == "PostToolUseFailure":
        return {"additionalContext": events.NOT_HIDDEN}
    return replacement(change.text)


def replacement(text: str) -> Object:
    return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}


def _mcp_names(name: str, folder: str) -> tuple[str, str]:
    """The server and the tool are joined by `-`, which either may hold."""
    for server in sorted(_configured_servers(folder), key=len, reverse=True):
        prefix = _spelt(server) + "-"
        if name.startswith(prefix):
            return server, name.removeprefix(prefix)
    server, _, tool = name.rpartition("-")
    if "_" not in tool:
        server, _, tool = name.partition("-")
    return server, tool


def _configured_servers(folder: str) -> list[str]:
    home = os.environ.get("COPILOT_HOME") or Path.home() / ".copilot"
    project = os.environ.get("COPILOT_PROJECT_DIR") or folder
    servers = ["github-mcp-server"]  # built in
    for file in (
        Path(home, "mcp-config.json"),
        Path(project, ".mcp.json"),
        Path(project, ".github/mcp.json"),
    ):
        with suppress(OSError, ValueError, LookupError, AttributeError, TypeError, RecursionError):
            if file.is_file():
                servers += json.loads(file.read_bytes())["mcpServers"].keys()
    return servers


def _spelt(name: str) -> str:
    return re.sub(r"[^\w-]", "-", name, flags=re.ASCII)
