"""Works out what `install` or `uninstall` would do to one file. Making a plan writes nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from gatewright.gateway.install.clients import entries, files, hooks, json_edit, originals
from gatewright.gateway.install.clients.discovery import SettingsFile
from gatewright.gateway.install.clients.document import Document, Table, read_bytes, table_at, with_value
from gatewright.gateway.install.clients.errors import EntryError, FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS, Client
from gatewright.gateway.install.clients.originals import Original
from gatewright.gateway.install.clients.wrapping import HOME, Gatewright, unwrapped, wrapped, wrapper_in

Keys = tuple[str, ...]


class ServerStatus(NamedTuple):
    """One enabled server, and whether it is or can be wrapped."""

    keys: Keys
    program: str | None  # that wraps it now
    changes: bool
    why_unwrappable: str | None = None  # why it cannot be wrapped

    @property
    def name(self) -> str:
        return self.keys[-1] + (f" (in {self.keys[1]})" if self.keys[0] == "projects" else "")


@dataclass
class Plan:
    place: SettingsFile
    before: bytes | None = None  # None stands for no file
    after: bytes | None = None
    old: Table = field(default_factory=dict)
    new: Table = field(default_factory=dict)
    servers: list[ServerStatus] = field(default_factory=list)
    adds_hooks: bool = False
    original: Original | None = None  # what is on record once the plan is carried out
    fault: str | None = None  # why the file is left as it is

    @property
    def changes(self) -> bool:
        return self.fault is None and self.before != self.after


def to_install(place: SettingsFile, ours: Gatewright) -> Plan:
    return _planned(place, lambda plan, document: _install(plan, document, ours))


def to_uninstall(place: SettingsFile) -> Plan:
    return _planned(place, _uninstall)


def _planned(place: SettingsFile, fill: Callable[[Plan, Document], None]) -> Plan:
    plan = Plan(place)
    try:
        if os.path.lexists(place.path) and not os.path.isfile(place.path):
            raise FileError("it is not a file, nor a link to one")
        plan.before = plan.after = read_bytes(place.path)
        document = Document(place.path, plan.before or b"")
        plan.old = plan.new = document.value
        fill(plan, document)
        if plan.changes:
            files.check_writable(place.path)
    except FileError as error:
        plan.fault = str(error)
    return plan


def _install(plan: Plan, document: Document, ours: Gatewright) -> None:
    for keys, client, entry in _servers(plan.place, plan.old):
        if not entries.is_disabled(entry):
            plan.servers.append(_wrap(plan, keys, entry, client, ours))
    servers_only = plan.new
    for hook in hook_names(plan.place):
        plan.new = hooks.with_hooks(plan.new, hook, ours)
    plan.adds_hooks = plan.new != servers_only
    if plan.new != plan.old:
        plan.after = document.edited_to(plan.new)
        plan.original = _original(plan, document, originals.digest(plan.after))


def _wrap(plan: Plan, keys: Keys, entry: object, client: Client, ours: Gatewright) -> ServerStatus:
    program = None
    try:
        if not isinstance(entry, dict):
            raise EntryError("its entry is not an object")
        program = wrapper.program[0] if (wrapper := wrapper_in(entry)) else None
        new = wrapped(entry, keys[-1], client, ours)
    except EntryError as error:
        return ServerStatus(keys, program, False, str(error))
    plan.new = with_value(plan.new, keys, new)
    return ServerStatus(keys, program, new != entry)


def _original(plan: Plan, document: Document, installed: str) -> Original:
    place = plan.place
    if known := originals.load(place.path):
        content, made_folder = _restored(place, plan.before, document, known), known.made_folder
    else:
        content, made_folder = plan.before, not os.path.isdir(place.path.parent)
    return Original(1, str(place.path), place.uses, content, installed, made_folder)


def _uninstall(plan: Plan, document: Document) -> None:
    plan.after = _restored(plan.place, plan.before, document, originals.load(plan.place.path))
    plan.new = Document(plan.place.path, plan.after or b"").value
    for keys, _, entry in _servers(plan.place, plan.old):
        with suppress(EntryError):
            if isinstance(entry, dict) and (wrapper := wrapper_in(entry)):
                is_gone = wrapper_in(table_at(plan.new, keys)) is None
                plan.servers.append(ServerStatus(keys, wrapper.program[0], is_gone))


def _restored(
    place: SettingsFile, content: bytes | None, document: Document, known: Original | None
) -> bytes | None:
    """The file without Gatewright: as it was, or else as it is now with our part taken out."""
    if known and known.is_unedited(content):
        return known.content
    earlier = Document(place.path, known.content or b"").value if known else {}
    value = document.value
    for keys, client, entry in _servers(place, value):
        with suppress(EntryError):
            if isinstance(entry, dict):
                value = with_value(value, keys, _unwrap(entry, table_at(earlier, keys), keys[-1], client))
    for hook in hook_names(place):
        value = hooks.without_hooks(value, hook, earlier)
    if value == document.value:
        return content
    is_ours = (known.content is None) if known else all(use.role == "hooks" for use in place.uses)
    is_bare = any(hooks.holds_only_scaffolding(value, hook) for hook in hook_names(place))
    return (
        None if is_ours and is_bare and not json_edit.comments(document.text) else document.edited_to(value)
    )


def _unwrap(entry: Table, earlier: Table, name: str, client: Client) -> Table:
    """An entry that is as `install` left it gets its old spelling back."""
    with suppress(EntryError):
        if earlier and wrapper_in(entry) and not wrapper_in(earlier):
            then = Gatewright(entry["command"], entries.strings(entry, "env").get(HOME))
            if wrapped(earlier, name, client, then) == entry:
                return earlier
    return unwrapped(entry, client)


def hook_names(place: SettingsFile) -> list[str]:
    return [hook for use in place.uses if use.role == "hooks" and (hook := CLIENTS[use.client].hook)]


def _servers(place: SettingsFile, settings: Table) -> Iterator[tuple[Keys, Client, object]]:
    clients: dict[str, Client] = {}
    for client in (CLIENTS[use.client] for use in place.uses if use.role != "hooks"):
        clients = dict.fromkeys(client.tables, client) | clients
    for pattern, client in clients.items():
        for keys, entry in _members(settings, [*pattern.split("."), "*"], ()):
            yield keys, client, entry


def _members(value: object, pattern: list[str], keys: Keys) -> Iterator[tuple[Keys, object]]:
    if not pattern:
        yield keys, value
    elif isinstance(value, dict):
        for key in value if pattern[0] == "*" else value.keys() & {pattern[0]}:
            yield from _members(value[key], pattern[1:], (*keys, key))
    elif value and pattern == ["*"]:
        raise FileError(f"`{keys[-1]}` should be an object, with a key for each server")
