"""The tools that reach the gate on this machine, through any door."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gatewright.audit import LogError, NoLog, Reader
from gatewright.errors import UsageError
from gatewright.gateway.cli.policy.inputs import known_tools
from gatewright.gateway.doors.hooks.heard import last_heard
from gatewright.gateway.install.clients import plans
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.policies import CLIENTS, GOVERNED_METHODS, Call, blank_call, built_in_names

_Name = tuple[str, str, str | None]  # the method, the server and the tool

_EGRESS = ("http:fetch", "http:send")


def by_source(home: Path) -> dict[str, list[Call]]:
    """The tools, under the words for where each is known from. Raises `UsageError`."""
    recorded = _recorded(home)
    servers = {server for _, server, _ in recorded}
    hooked = _installed_hooks() | servers | {client for client in CLIENTS if last_heard(home, client)}
    senders = sorted({server for _, server, tool in recorded if tool in _EGRESS})

    sources = {"pinned tools": known_tools.pinned()}
    for client in sorted(hooked.intersection(CLIENTS)):
        sources[f"{client}'s own tools"] = [blank_call(client, name) for name in built_in_names(client)]
    sources["the egress door's requests"] = [blank_call(name, tool) for name in senders for tool in _EGRESS]
    known = {(call.method, call.server, call.tool) for calls in sources.values() for call in calls}
    sources["others in the log"] = [_call(*name) for name in recorded if name not in known]
    return {source: calls for source, calls in sources.items() if calls}


def _installed_hooks() -> set[str]:
    places = [place for place in find_settings_files() if plans.hook_names(place)]
    return {
        name
        for place in places
        if plans.to_uninstall(place).changes_hooks
        for name in plans.hook_names(place)
    }


def _recorded(home: Path) -> list[_Name]:
    """Calls through the API, and a hook's calls to servers that are not wrapped, leave no other trace."""
    names: dict[_Name, None] = {}
    try:
        with suppress(NoLog):
            for receipt in Reader(home).read():
                names.update(dict.fromkeys(_names_in(receipt.fields)))
    except LogError as error:
        raise UsageError(f"the log cannot be read: {error}\nSee `gatewright audit verify`.") from None
    if len(names) > known_tools.MAX_TOOLS:
        raise UsageError(f"the log names over {known_tools.MAX_TOOLS:,} tools. Give --tools FILE.")
    return list(names)


def _names_in(fields: dict[str, object]) -> Iterator[_Name]:
    match fields:
        case {"kind": "decision", "method": str(method), "server": str(server), "tool": str() | None as tool}:
            if method in GOVERNED_METHODS:
                yield method, server, tool
        case {"kind": "sandbox", "server": str(server), "network": [_, *_]}:
            yield from (("tools/call", server, name) for name in _EGRESS)


def _call(method: str, server: str, tool: str | None) -> Call:
    if tool is None:
        return Call(method, server)
    return blank_call(server, tool)
