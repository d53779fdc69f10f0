"""The events of our own plugin for OpenCode, `opencode_plugin.js`. A plugin can refuse, but cannot ask."""

import re

from gatewright.gateway.doors.hooks import events
from gatewright.gateway.doors.hooks.events import Change, Object, Result, Use

# The built-in tools whose names could be taken for a server's and a tool's.
_BUILT_IN = re.compile(r"apply_patch|plan_(enter|exit)|(list|read)_mcp_resource(s|_templates)?")


def use(event: Object) -> Use:
    name = events.text(event, "tool_name")
    folders = events.folders(event.get("cwd"), event.get("worktree"))
    built_in = Use("opencode", name, events.arguments(event), folders, event.get("tool_use_id"))
    if "_" not in name.strip("_") or _BUILT_IN.fullmatch(name):
        return built_in
    server, tool = _mcp_names(name, event.get("mcp_servers") or [])
    return built_in._replace(
        server=server, tool=tool, is_mcp=True, may_be=lambda server, tool: _spelt(f"{server}_{tool}") == name
    )


def result(event: Object) -> Result:
    status = event.get("exit_status") if event["tool_name"] == "bash" else None
    return Result(event.get("tool_response"), bool(event.get("is_error") or status), status == 0)


def prompt(event: Object) -> str:
    return str(event.get("prompt") or "")


def objection(event: Object, verdict: str, words: str) -> Object:
    return {"refusal": words}


def change(event: Object, change: Change) -> Object:
    return {"warning": change.words} if change.value is None else {"replacement": change.text}


def _mcp_names(name: str, servers: list[str]) -> tuple[str, str]:
    """The server and the tool are joined by `_`, which either may hold."""
    for server in sorted(servers, key=len, reverse=True):
        prefix = _spelt(server) + "_"
        if name.startswith(prefix):
            return server, name.removeprefix(prefix)
    server, _, tool = name.lstrip("_").partition("_")
    return server, tool


def _spelt(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
