"""VS Code's hook events. They have Claude Code's shape, but a hook can only add to a result."""

import re
import shlex

from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks import claude_code, events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use

objection = claude_code.objection

MAX_SERVER_LENGTH = 13  # in the name of a tool

_UNSHOWN = ("fetch_webpage", "github_repo")  # their results are not plain text, so a hook gets none of them
_SKIPPED = "The user chose to skip the tool call, they want to proceed without running it"
_FROM_MACHINES = re.compile(r"\[Terminal \S+ notification")


def use(event: Object) -> Use:
    name = events.text(event, "tool_name")
    arguments = events.arguments(event)
    if name == "create_and_run_task":
        arguments = arguments | {"command": _command_line(arguments.get("task"))}
    built_in = Use(
        "vscode",
        name,
        arguments,
        events.folders(event.get("cwd")),
        event.get("tool_use_id"),
        client_asks=True,
        hiding="never",
        shows_result=name not in _UNSHOWN,
    )
    names = _mcp_names(name)
    if names is None:
        return built_in
    return built_in._replace(
        server=names[0], tool=names[1], is_mcp=True, may_be=lambda server, tool: _joined(server, tool) == name
    )


def result(event: Object) -> Result | None:
    value = event.get("tool_response")
    return None if value == _SKIPPED else Result(value, can_hide=False)


def prompt(event: Object) -> str:
    return "" if event.get("agent_id") else events.typed(event, until=_FROM_MACHINES)


def change(event: Object, change: Change) -> Object:
    words = change.words if change.value is None else events.NOT_HIDDEN
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": words}}


def _command_line(task: object) -> str:
    """As VS Code gives it to the shell: only an argument with a space in it is quoted."""
    if not isinstance(task, dict) or not isinstance(task.get("args", []), list):
        raise UsageError("the task is not an object with a list of args")
    words = [shlex.quote(word) if " " in word else word for word in map(str, task.get("args", []))]
    return " ".join([events.text(task, "command"), *words])


def _mcp_names(name: str) -> tuple[str, str] | None:
    """The name holds the start of the server's own title, which is often like "GitHub MCP Server"."""
    server = name.removeprefix("mcp_").partition("_")[0]
    for title in (f"{server}_mcp_server", f"{server}_mcp", server):
        prefix = _joined(title, "")
        if server and name.startswith(prefix) and name != prefix:
            return server, name.removeprefix(prefix)
    return None


def _joined(server: str, tool: str) -> str:
    spelt = re.sub(r"[^a-z0-9_.-]+", "_", server.lower())[:MAX_SERVER_LENGTH]
    return f"mcp_{spelt}_{tool}".replace(".", "_")
