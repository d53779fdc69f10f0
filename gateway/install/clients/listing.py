"""Finds the servers' entries in a client's file."""

from collections.abc import Iterator

from gatewright.gateway.install.clients.discovery import SettingsFile
from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS, Client

Keys = tuple[str, ...]


def servers_in(place: SettingsFile, settings: Table) -> Iterator[tuple[Keys, Client, object]]:
    clients: dict[str, Client] = {}
    for client in (CLIENTS[use.client] for use in place.uses if use.role in ("servers", "project")):
        clients = dict.fromkeys(client.tables, client) | clients
    for pattern, client in clients.items():
        for keys, entry in _members(settings, [*pattern.split("."), "*"], ()):
            yield keys, client, entry
    if place.has_role("project") and not clients.keys() & settings.keys():
        for client in (CLIENTS[use.client] for use in place.uses if CLIENTS[use.client].reads_bare_lists):
            yield from (((key,), client, entry) for key, entry in settings.items() if _is_server(entry))


def _is_server(entry: object) -> bool:
    return isinstance(entry, dict) and ("command" in entry or "url" in entry)


def _members(value: object, pattern: list[str], keys: Keys) -> Iterator[tuple[Keys, object]]:
    if not pattern:
        yield keys, value
    elif isinstance(value, dict):
        for key in value if pattern[0] == "*" else value.keys() & {pattern[0]}:
            yield from _members(value[key], pattern[1:], (*keys, key))
    elif value and pattern == ["*"]:
        raise FileError(f"`{keys[-1]}` should be an object, with a key for each server")
