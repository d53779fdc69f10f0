"""Adds `gatewright hook` to a client's settings, and takes it out again."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients import openclaw, opencode
from gatewright.gateway.install.clients.document import Table, list_at, pruned, table_at, value_at, with_value
from gatewright.gateway.install.clients.wrapper import program_length
from gatewright.gateway.install.clients.wrapping import Gatewright, is_stale

_GEMINI_DISABLED = ("hooksConfig", "disabled")
_FROM_HOOK = re.compile(rf"\shook\s+(?:{'|'.join(registration.SETTINGS)})\b.*", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[;&|<>`()#\n]")


def with_hooks(settings: Table, client: str, ours: Gatewright, options: str = "") -> Table:
    """Adds our hooks. One that is there already keeps its options, and has only a stale path repaired."""
    command = shlex.join([ours.program, "hook", client])
    if client == "openclaw":
        return openclaw.with_plugin(settings, command, ours)
    if client == "opencode":
        return opencode.with_plugin(settings, ours)
    if client == "gemini":
        settings = _switched_on(settings)
    command += _options(settings, client) or options
    for keys, value in registration.SCALARS.get(client, {}).items():
        if value_at(settings, keys) is None:
            settings = with_value(settings, keys, value)
    for keys, entry in registration.registrations(client, command):
        listed = [_repaired(each, ours) for each in list_at(settings, keys)]
        is_there = any(program_of(hook) for each in listed for hook in _hooks_in(each))
        settings = with_value(settings, keys, listed if is_there else [*listed, entry])
    return settings


def without_hooks(settings: Table, client: str, earlier: Table) -> Table:
    """Removes our hooks, and any table or list that this empties, except for what was there `earlier`."""
    if client == "openclaw":
        return openclaw.without_plugin(settings, earlier)
    if client == "opencode":
        return earlier if opencode.plugin_command(settings) else settings
    by_hand = [hook for _, hook in our_hooks(earlier)]
    for event, listed in table_at(settings, ["hooks"]).items():
        if isinstance(listed, list) and (others := list(_others(listed, by_hand))) != listed:
            settings = pruned(with_value(settings, ("hooks", event), others), ("hooks", event), earlier)
    return settings


def programs(settings: Table) -> Iterator[str]:
    """The program that each of our entries starts."""
    yield from (program_of(hook)[0] for _, hook in our_hooks(settings))
    yield from openclaw.plugin_command(settings)[:1]
    yield from opencode.plugin_command(settings)[:1]


def our_hooks(settings: Table) -> Iterator[tuple[str, Table]]:
    """Each of our hooks, with its event."""
    for event, listed in table_at(settings, ["hooks"]).items():
        for entry in listed if isinstance(listed, list) else ():
            yield from ((event, hook) for hook in _hooks_in(entry) if program_of(hook))


def runs_only(hook: Table, ours: Gatewright) -> bool:
    """Whether one of our hooks starts this Gatewright and nothing else."""
    rest = _FROM_HOOK.search(hook["command"])
    if not rest or _SHELL_SYNTAX.search(rest[0].removesuffix(" || true")):
        return False
    return hook["command"][: rest.start()] in (shlex.quote(ours.program), "gatewright")


def holds_only_scaffolding(settings: Table, client: str) -> bool:
    return settings.keys() <= {keys[0] for keys in registration.SCALARS.get(client, {})}


def _options(settings: Table, client: str) -> str:
    """What a person has added to our command, such as a policy. A new event gets it too."""
    for _, hook in our_hooks(settings):
        options = hook["command"].partition(f" hook {client}")[2].partition(" ||")[0]
        if not _SHELL_SYNTAX.search(options):
            return str(options)
    return ""


def _switched_on(settings: Table) -> Table:
    disabled = list_at(settings, _GEMINI_DISABLED)
    if "gatewright" not in disabled:
        return settings
    return with_value(settings, _GEMINI_DISABLED, [name for name in disabled if name != "gatewright"])


def _hooks_in(entry: Any) -> list[Any]:
    """Cursor lists hooks. The others list groups of them."""
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]


def program_of(hook: Any) -> list[str]:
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
    if not (program := program_of(entry)) or not is_stale(program, ours):
        return entry
    rest = _FROM_HOOK.search(entry["command"])
    return {**entry, "command": shlex.quote(ours.program) + rest[0]} if rest else entry


def _others(listed: list[Any], by_hand: list[Table]) -> Iterator[Any]:
    for entry in listed:
        hooks = _hooks_in(entry)
        if (others := [hook for hook in hooks if hook in by_hand or not program_of(hook)]) == hooks:
            yield entry
        elif others:
            yield {**entry, "hooks": others}
