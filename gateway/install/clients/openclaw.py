"""Adds our plugin to OpenClaw's settings, and takes it out again."""

from typing import Any

from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients.document import Table, list_at, pruned, value_at, with_value
from gatewright.gateway.install.clients.wrapper import program_length
from gatewright.gateway.install.clients.wrapping import Gatewright, is_stale
from gatewright.policies import OPENCLAW_PLUGIN

_PATHS = ("plugins", "load", "paths")
_ALLOW = ("plugins", "allow")
_ENTRY = ("plugins", "entries", "gatewright")


def with_plugin(settings: Table, command: str, ours: Gatewright) -> Table:
    paths = list_at(settings, _PATHS)
    plugin = str(OPENCLAW_PLUGIN)
    if plugin not in paths:
        settings = with_value(settings, _PATHS, [*_other_plugins(paths), plugin])
    if (allowed := list_at(settings, _ALLOW)) and "gatewright" not in allowed:
        settings = with_value(settings, _ALLOW, [*allowed, "gatewright"])
    words = plugin_command(settings)
    if not (length := program_length(words, "hook")):
        return with_value(settings, _ENTRY, registration.plugin_entry(command))
    if is_stale(words[:length], ours):
        return with_value(settings, (*_ENTRY, "config", "command"), [ours.program, *words[length:]])
    return settings


def without_plugin(settings: Table, earlier: Table) -> Table:
    paths, allowed = list_at(settings, _PATHS), list_at(settings, _ALLOW)
    remaining: dict[tuple[str, ...], object] = {
        _PATHS: _other_plugins(paths),
        _ALLOW: [name for name in allowed if name != "gatewright"],
        _ENTRY: {},
    }
    for keys, others in remaining.items():
        if (there := value_at(settings, keys)) and there != others:
            settings = pruned(with_value(settings, keys, others), keys, earlier)
    return settings


def _other_plugins(paths: list[Any]) -> list[Any]:
    ending = "/".join(OPENCLAW_PLUGIN.parts[-3:])
    return [path for path in paths if not str(path).endswith(ending)]


def plugin_command(settings: Table) -> list[str]:
    words = value_at(settings, (*_ENTRY, "config", "command"))
    return list(map(str, words)) if isinstance(words, list) else []
