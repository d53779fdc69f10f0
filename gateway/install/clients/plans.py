"""Works out what `install` or `uninstall` would do to one file. Making a plan writes nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gatewright.gateway.install.clients import (
    codex_trust,
    dialects,
    entries,
    files,
    gemini_extension,
    hooks,
    json_edit,
    originals,
)
from gatewright.gateway.install.clients.discovery import SettingsFile, Use
from gatewright.gateway.install.clients.document import Document, Table, read_bytes, table_at, with_value
from gatewright.gateway.install.clients.errors import EntryError, FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS, Client
from gatewright.gateway.install.clients.originals import Original
from gatewright.gateway.install.clients.wrapper import Wrapper
from gatewright.gateway.install.clients.wrapping import (
    HOME,
    Gatewright,
    looks_installed,
    unwrapped,
    wrapped,
    wrapper_in,
)

Keys = tuple[str, ...]


class ServerStatus(NamedTuple):
    """One enabled server, and whether it is or can be wrapped."""

    keys: Keys
    program: str | None  # that wraps it now
    changes: bool
    why_unwrappable: str | None = None  # why it cannot be wrapped
    looks_installed: bool = False  # its wrapper is such as `install` writes

    @property
    def name(self) -> str:
        match self.keys:
            case "projects", folder, _, name:
                return f"{name} (in {folder})"
        return self.keys[-1]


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

    @property
    def changes_hooks(self) -> bool:
        """Whether it changes anything but servers."""
        old = self.old
        for server in self.servers:
            if server.changes:
                old = with_value(old, server.keys, table_at(self.new, server.keys))
        return old != self.new

    @property
    def outcome(self) -> Table:
        """What the file holds once the plan is carried out, or has been given up."""
        return self.old if self.fault else self.new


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
    if plan.place.has_role("trust"):
        hook_plan = to_install(_codex_hooks(plan.place), ours)
        plan.new = codex_trust.with_trust(plan.new, hook_plan.place.path, hook_plan.outcome, ours)
    if plan.place.has_role("extension"):
        plan.new = _extension(plan.place.path, ours)
    plan.adds_hooks = plan.new != servers_only
    if plan.new != plan.old:
        plan.after = document.edited_to(plan.new)
        plan.original = _original(plan, document, originals.digest(plan.after))


def _codex_hooks(config: SettingsFile) -> SettingsFile:
    return SettingsFile(config.path.with_name("hooks.json"), (Use("codex", "hooks"),))


def _extension(path: Path, ours: Gatewright) -> Table:
    """Has our hooks even if the user's settings cannot be edited."""
    place = SettingsFile(gemini_extension.settings_file_of(path), (Use("gemini", "hooks"),))
    settings = to_install(place, ours).outcome
    if not any(hooks.our_hooks(settings)):
        settings = hooks.with_hooks({}, "gemini", ours)
    return gemini_extension.content(path, settings)


def _wrap(plan: Plan, keys: Keys, entry: object, client: Client, ours: Gatewright) -> ServerStatus:
    program = None
    try:
        if not isinstance(entry, dict):
            raise EntryError("its entry is not an object")
        program = wrapper.program[0] if (wrapper := wrapper_in(entry, client)) else None
        new = wrapped(entry, keys[-1], client, ours)
    except EntryError as error:
        return ServerStatus(keys, program, False, str(error))
    plan.new = with_value(plan.new, keys, new)
    return ServerStatus(keys, program, new != entry)


def _original(plan: Plan, document: Document, installed: str) -> Original:
    place = plan.place
    known = originals.load(place.path)
    if known:
        content = _restored(place, plan.before, document, known)
        uses = tuple(dict.fromkeys([*known.uses, *place.uses]))
        return Original(1, str(place.path), uses, content, installed, known.made_folder, known.made_above)
    made = len(files.missing_folders(place.path))
    return Original(1, str(place.path), place.uses, plan.before, installed, made > 0, max(made - 1, 0))


def _uninstall(plan: Plan, document: Document) -> None:
    plan.after = _restored(plan.place, plan.before, document, originals.load(plan.place.path))
    plan.new = Document(plan.place.path, plan.after or b"").value
    for keys, client, entry in _servers(plan.place, plan.old):
        wrapper = _wrapper(entry, client)
        if wrapper:
            is_gone = not _wrapper(table_at(plan.new, keys), client)
            is_usual = looks_installed(wrapper, keys[-1])
            plan.servers.append(ServerStatus(keys, wrapper.program[0], is_gone, looks_installed=is_usual))


def _restored(
    place: SettingsFile, content: bytes | None, document: Document, known: Original | None
) -> bytes | None:
    """The file without Gatewright: as it was, or else as it is now with our part taken out."""
    if known and (known.is_unedited(content) or place.has_role("extension")):
        return known.content
    if place.has_role("extension"):
        return None
    earlier = Document(place.path, known.content or b"").value if known else {}
    value = document.value
    for keys, client, entry in _servers(place, value):
        with suppress(EntryError):
            if isinstance(entry, dict) and _is_installed(entry, keys, client, earlier if known else None):
                value = with_value(value, keys, _unwrap(entry, table_at(earlier, keys), keys[-1], client))
    for hook in hook_names(place):
        value = hooks.without_hooks(value, hook, earlier)
    if place.has_role("trust"):
        hook_plan = to_uninstall(_codex_hooks(place))
        path = hook_plan.place.path
        value = codex_trust.without_trust(value, path, hook_plan.old, hook_plan.outcome, earlier)
    if value == document.value:
        return content
    if _was_made(place, known) and _is_bare(place, value) and not _has_comments(document):
        return None
    return document.edited_to(value)


def _is_installed(entry: Table, keys: Keys, client: Client, earlier: Table | None) -> bool:
    """Whether `install` wrote this entry's wrapper, and no person has added to it.

    `earlier` is the file before `install`, if that is on record.
    """
    wrapper = _wrapper(entry, client)
    if not wrapper:
        return False
    if earlier is None:
        # While other files are on record, one that is not was never edited. Otherwise only the look can tell.
        return looks_installed(wrapper, keys[-1]) and not any(originals.uses())
    servers = table_at(earlier, keys[:-1])
    # Under any key, since a person may have renamed the server.
    return any(looks_installed(wrapper, key) and not _wrapper(old, client) for key, old in servers.items())


def _wrapper(entry: object, client: Client) -> Wrapper | None:
    with suppress(EntryError):
        if isinstance(entry, dict):
            return wrapper_in(entry, client)
    return None


def _unwrap(entry: Table, earlier: Table, name: str, client: Client) -> Table:
    """An entry that is as `install` left it gets its old spelling back."""
    with suppress(EntryError):
        common = dialects.to_common(entry, client)
        then = Gatewright(common["command"], entries.strings(common, "env").get(HOME))
        if earlier and wrapped(earlier, name, client, then) == entry:
            return earlier
    return unwrapped(entry, client)


def _was_made(place: SettingsFile, known: Original | None) -> bool:
    if known:
        return known.content is None
    return all(use.role == "hooks" for use in place.uses)


def _is_bare(place: SettingsFile, value: Table) -> bool:
    return not value or any(hooks.holds_only_scaffolding(value, hook) for hook in hook_names(place))


def _has_comments(document: Document) -> bool:
    if document.is_toml:
        return "#" in document.text
    return not document.is_script and bool(json_edit.comments(document.text))


def hook_names(place: SettingsFile) -> list[str]:
    return [hook for use in place.uses if use.role == "hooks" and (hook := CLIENTS[use.client].hook)]


def _servers(place: SettingsFile, settings: Table) -> Iterator[tuple[Keys, Client, object]]:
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
