"""Adds `gatewright hook` to a client's settings, and takes it out again."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients.document import Table, table_at, with_value
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.wrapper import program_length
from gatewright.gateway.install.clients.wrapping import Gatewright, is_stale
from gatewright.policies import OPENCLAW_PLUGIN

_PLUGIN_PATHS, _PLUGIN_ALLOW = ("plugins", "load", "paths"), ("plugins", "allow")
_PLUGIN_ENTRY = ("plugins", "entries", "gatewright")
_FROM_HOOK = re.compile(rf"\shook\s+(?:{'|'.join(registration.SETTINGS)})\b.*", re.DOTALL)


def with_hooks(settings: Table, client: str, ours: Gatewright) -> Table:
    """Adds our hooks. One that is there already keeps its options, and has only a stale path repaired."""
    command = shlex.join([ours.program, "hook", client])
    if client == "openclaw":
        return _with_plugin(settings, command, ours)
    for keys, value in registration.SCALARS.get(client, {}).items():
        if _at(settings, keys) is None:
            settings = with_value(settings, keys, value)
    for keys, entry in registration.registrations(client, command):
        listed = [_repaired(each, ours) for each in _list_at(settings, keys)]
        is_there = any(_program(hook) for each in listed for hook in _hooks_in(each))
        settings = with_value(settings, keys, listed if is_there else [*listed, entry])
    return settings


def without_hooks(settings: Table, client: str, earlier: Table) -> Table:
    """Removes our hooks, and any table or list that this empties, unless it was there `earlier`."""
    if client == "openclaw":
        return _without_plugin(settings, earlier)
    for event, listed in table_at(settings, ["hooks"]).items():
        if isinstance(listed, list) and (others := list(_others(listed))) != listed:
            settings = _pruned(with_value(settings, ("hooks", event), others), ("hooks", event), earlier)
    return settings


def programs(settings: Table) -> Iterator[str]:
    """The program that each of our entries starts."""
    for listed in table_at(settings, ["hooks"]).values():
        for each in listed if isinstance(listed, list) else ():
            yield from (program[0] for hook in _hooks_in(each) if (program := _program(hook)))
    yield from _plugin_command(settings)[:1]


def switched_off(settings: Table) -> str | None:
    """The setting, if any, with which the client would ignore our entries."""
    switches = {"disableAllHooks": True, "hooksConfig.enabled": False, "plugins.enabled": False}
    switches["plugins.entries.gatewright.enabled"] = False
    return next((name for name, off in switches.items() if _at(settings, name.split(".")) is off), None)


def holds_only_scaffolding(settings: Table, client: str) -> bool:
    return settings.keys() <= {keys[0] for keys in registration.SCALARS.get(client, {})}


def _hooks_in(entry: Any) -> list[Any]:
    """Cursor lists hooks. The others list groups of them."""
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]


def _program(hook: Any) -> list[str]:
    """The words before `hook`, if this entry is one of ours."""
    command = hook.get("command") if isinstance(hook, dict) else None
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return []
    return words[: program_length(words, "hook")]


def _repaired(entry: Any, ours: Gatewright) -> Any:
    if (hooks := _hooks_in(entry)) != [entry]:
        return {**entry, "hooks": [_repaired(hook, ours) for hook in hooks]}
    if not (program := _program(entry)) or not is_stale(program, ours):
        return entry
    rest = _FROM_HOOK.search(entry["command"])
    return {**entry, "command": shlex.quote(ours.program) + rest[0]} if rest else entry


def _others(listed: list[Any]) -> Iterator[Any]:
    for entry in listed:
        hooks = _hooks_in(entry)
        if (others := [hook for hook in hooks if not _program(hook)]) == hooks:
            yield entry
        elif others:
            yield {**entry, "hooks": others}


def _with_plugin(settings: Table, command: str, ours: Gatewright) -> Table:
    paths = _list_at(settings, _PLUGIN_PATHS)
    plugin = str(OPENCLAW_PLUGIN)
    if plugin not in paths:
        settings = with_value(settings, _PLUGIN_PATHS, [*_other_plugins(paths), plugin])
    if (allowed := _list_at(settings, _PLUGIN_ALLOW)) and "gatewright" not in allowed:
        settings = with_value(settings, _PLUGIN_ALLOW, [*allowed, "gatewright"])
    words = _plugin_command(settings)
    if not (length := program_length(words, "hook")):
        return with_value(settings, _PLUGIN_ENTRY, registration.plugin_entry(command))
    if is_stale(words[:length], ours):
        return with_value(settings, (*_PLUGIN_ENTRY, "config", "command"), [ours.program, *words[length:]])
    return settings


def _without_plugin(settings: Table, earlier: Table) -> Table:
    paths, allowed = _list_at(settings, _PLUGIN_PATHS), _list_at(settings, _PLUGIN_ALLOW)
    remaining: dict[tuple[str, ...], object] = {
        _PLUGIN_PATHS: _other_plugins(paths),
        _PLUGIN_ALLOW: [name for name in allowed if name != "gatewright"],
        _PLUGIN_ENTRY: {},
    }
    for keys, others in remaining.items():
        if (there := _at(settings, keys)) and there != others:
            settings = _pruned(with_value(settings, keys, others), keys, earlier)
    return settings


def _other_plugins(paths: list[Any]) -> list[Any]:
    ending = "/".join(OPENCLAW_PLUGIN.parts[-3:])
    return [path for path in paths if not str(path).endswith(ending)]


def _plugin_command(settings: Table) -> list[str]:
    words = _at(settings, (*_PLUGIN_ENTRY, "config", "command"))
    return list(map(str, words)) if isinstance(words, list) else []


def _pruned(settings: Table, keys: Sequence[str], earlier: Table) -> Table:
    while keys and not _at(settings, keys) and _at(earlier, keys) not in ([], {}):
        *keys, last = keys
        rest = {key: value for key, value in table_at(settings, keys).items() if key != last}
        settings = with_value(settings, keys, rest) if keys else rest
    return settings


def _at(settings: Table, keys: Sequence[str]) -> Any:
    return table_at(settings, keys[:-1]).get(keys[-1])


def _list_at(settings: Table, keys: Sequence[str]) -> list[Any]:
    if not isinstance(listed := _at(settings, keys) or [], list):
        raise FileError(f"`{'.'.join(keys)}` should be a list")
    return listed
