"""Reads the built-in tools that do one of several things, as an argument such as `action` chooses.

A choice that is not known here is read as the most that the tool could do.
"""

from collections.abc import Callable, Mapping
from typing import Any

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell
from gatewright.policies.actions.typed_input import read_typed
from gatewright.policies.call import DataSource, Effect, Outflow

Arguments = Mapping[str, Any]

_OPENCLAW_SETTINGS = "~/.openclaw/openclaw.json"
_KEYS = {"enter": "\n", "return": "\n", "c-m": "\n", "c-j": "\n", "space": " ", "bspace": "\x7f"}


def _monitor(effects: Effects, arguments: Arguments) -> None:
    """Runs a command, or listens to a WebSocket."""
    socket = arguments.get("ws")
    if socket:
        url = socket.get("url") if isinstance(socket, dict) else None
        if not (isinstance(url, str) and effects.target("fetch", url)):
            effects.add(Effect("fetch", unknown="$.ws.url"))
    command = arguments.get("command")
    if command and isinstance(command, str):
        reduce_shell(command, effects)
    elif command or not socket:
        effects.add(Effect("exec", unknown="$.command"))


def _exit_worktree(effects: Effects, arguments: Arguments) -> None:
    """The client removes a worktree that holds work only if it is told to discard that."""
    effects.add(Effect("write"))
    if arguments.get("action") != "keep" and arguments.get("discard_changes"):
        effects.lose("the worktree's uncommitted files and unmerged commits", "Leave it with `keep`.")


def _artifact(effects: Effects, arguments: Arguments) -> None:
    action = arguments.get("action")
    if action in ("list", "list_types", "list_assets", "read", "status", "watch", "unwatch", "pin", "unpin"):
        effects.add(Effect("read"))
    elif action == "read_asset":
        effects.add(Effect("read"))
        for folder in _texts(arguments, "out_dir"):
            effects.file("write", folder, tree=True)
    elif action == "delete_asset":
        effects.add(Effect("delete"))
        effects.lose("an asset of a published artifact")
    else:
        _upload(effects, _texts(arguments, "file_path", "file_paths"))
        if arguments.get("force"):
            effects.lose("the newer version of a published artifact", "Read it, and merge the two.")


def _projects(effects: Effects, arguments: Arguments) -> None:
    method = str(arguments.get("method"))
    if method.endswith(("_info", "_read", "_search", "_list")):
        effects.add(Effect("read"))
    elif method == "project_delete":
        effects.add(Effect("delete"))
        effects.lose("a document of the project on claude.ai")
    else:
        _upload(effects, _texts(arguments, "local_path"))


def _remote_trigger(effects: Effects, arguments: Arguments) -> None:
    only_looks = arguments.get("action") in ("list", "get", "list_runs", "get_run_log")
    effects.add(Effect("read" if only_looks else "send"))


def _web_run(effects: Effects, arguments: Arguments) -> None:
    """Searches, and opens pages. A `ref_id` is a URL, or the id of an earlier result."""
    effects.add(Effect("fetch"))
    steps = [step for group in arguments.values() if isinstance(group, list) for step in group]
    for step in steps:
        if isinstance(step, dict) and ":" in str(step.get("ref_id")):
            effects.target("fetch", str(step["ref_id"]))


def _plugins(effects: Effects, arguments: Arguments) -> None:
    if arguments.get("action") in ("list", "inspect", "search"):
        effects.add(Effect("read"))
    else:
        effects.file("write", _OPENCLAW_SETTINGS)


def _gateway(effects: Effects, arguments: Arguments) -> None:
    action = arguments.get("action")
    if action in ("config.get", "config.schema", "config.schema.lookup"):
        effects.add(Effect("read"))
    elif action in ("update.run", "restart"):
        effects.add(Effect("opaque"))
    else:
        effects.file("write", _OPENCLAW_SETTINGS)


def _terminal(effects: Effects, arguments: Arguments) -> None:
    """OpenClaw's `terminal` and `process`. `send-keys` sends `literal`, then `hex`, then `keys`."""
    keys = [_KEYS.get(key.strip().lower(), key) for key in _texts(arguments, "keys")]
    pressed = [*_texts(arguments, "literal"), *map(_from_hex, _texts(arguments, "hex")), *keys]
    typed = [text for text in (*_texts(arguments, "data", "text", "command"), "".join(pressed)) if text]
    if not typed and arguments.get("action") in ("list", "read", "poll", "log", "resize"):
        effects.add(Effect("read"))
    else:
        read_typed(effects, typed)


def _upload(effects: Effects, files: list[str]) -> None:
    effects.add(Effect("send"))
    for file in files:
        paths = effects.file_in("read", file, effects.starting_folders())
        effects.outflows.append(Outflow(("claude.ai",), (), tuple(DataSource("file", p) for p in paths)))


def _texts(arguments: Arguments, *names: str) -> list[str]:
    values = [arguments.get(name) for name in names]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if item and isinstance(item, str)]


def _from_hex(byte: str) -> str:
    try:
        return chr(int(byte, 16))
    except (ValueError, OverflowError):
        return ""  # the client skips it too


TOOL_READERS: dict[str, Callable[[Effects, Arguments], None]] = {
    "artifact": _artifact,
    "exit worktree": _exit_worktree,
    "gateway": _gateway,
    "monitor": _monitor,
    "plugins": _plugins,
    "projects": _projects,
    "remote trigger": _remote_trigger,
    "terminal": _terminal,
    "web run": _web_run,
}
