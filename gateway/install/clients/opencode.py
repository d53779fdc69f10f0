"""Adds our plugin to OpenCode's settings, and takes it out again."""

from typing import Any

from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients.document import Table, list_at, pruned, with_value
from gatewright.gateway.install.clients.wrapper import program_length
from gatewright.gateway.install.clients.wrapping import Gatewright, is_stale

_PLUGINS = ("plugin",)


def with_plugin(settings: Table, command: str, ours: Gatewright) -> Table:
    """An entry that is there already keeps its place and its command's options."""
    path, options = registration.opencode_plugin(command)
    words = plugin_command(settings)
    length = program_length(words, "hook")
    if length and is_stale(words[:length], ours):
        options = {"command": [ours.program, *words[length:]]}
    elif length:
        options = {"command": words}
    listed = list_at(settings, _PLUGINS)
    place = next((at for at, entry in enumerate(listed) if _is_ours(entry)), len(listed))
    plugins = [entry for entry in listed if not _is_ours(entry)]
    plugins.insert(place, [path, options])
    return with_value(settings, _PLUGINS, plugins)


def without_plugin(settings: Table, earlier: Table) -> Table:
    listed = list_at(settings, _PLUGINS)
    others = [entry for entry in listed if not _is_ours(entry) or entry in list_at(earlier, _PLUGINS)]
    if others == listed:
        return settings
    return pruned(with_value(settings, _PLUGINS, others), _PLUGINS, earlier)


def plugin_command(settings: Table) -> list[str]:
    listed = settings.get("plugin")
    for entry in filter(_is_ours, listed if isinstance(listed, list) else ()):
        match entry:
            case [_, {"command": list(words)}]:
                return list(map(str, words))
    return []


def _is_ours(entry: Any) -> bool:
    """An entry is a path, or a path and its options."""
    path = entry[0] if isinstance(entry, list) and entry else entry
    return str(path).endswith("/".join(registration.OPENCODE_PLUGIN.parts[-2:]))
