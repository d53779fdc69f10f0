"""Works out what `install` or `uninstall` would do to one file. Making a plan writes nothing."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from gatewright.gateway.install.clients import (
    codex_trust,
    entries,
    files,
    gemini_extension,
    hooks,
    originals,
)
from gatewright.gateway.install.clients.discovery import SettingsFile, Use, codex_hooks
from gatewright.gateway.install.clients.document import Document, Table, read_bytes, table_at, with_value
from gatewright.gateway.install.clients.errors import EntryError, FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS, Client
from gatewright.gateway.install.clients.listing import Keys, servers_in
from gatewright.gateway.install.clients.originals import Original
from gatewright.gateway.install.clients.restoring import readable_wrapper, restored
from gatewright.gateway.install.clients.wrapping import (
    Gatewright,
    looks_installed,
    wrapped,
    wrapper_in,
)

Command = Literal["install", "uninstall"]


class ServerStatus(NamedTuple):
    """One enabled server, and whether it is or can be wrapped."""

    keys: Keys
    program: str | None  # that wraps it now
    changes: bool
    why_unwrappable: str | None = None  # why it cannot be wrapped
    looks_installed: bool = False  # its wrapper is such as `install` writes
    flags: tuple[str, ...] = ()  # that a person added to its wrapper

    @property
    def name(self) -> str:
        match self.keys:
            case "projects", folder, _, name:
                return f"{name} (in {folder})"
        return self.keys[-1]


@dataclass
class Plan:
    place: SettingsFile
    command: Command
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
    return _planned(Plan(place, "install"), lambda plan, document: _install(plan, document, ours))


def to_uninstall(place: SettingsFile) -> Plan:
    return _planned(Plan(place, "uninstall"), _uninstall)


def _planned(plan: Plan, fill: Callable[[Plan, Document], None]) -> Plan:
    place = plan.place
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
    for keys, client, entry in servers_in(plan.place, plan.old):
        if not entries.is_disabled(entry):
            plan.servers.append(_wrap(plan, keys, entry, client, ours))
    servers_only = plan.new
    for hook in hook_names(plan.place):
        plan.new = hooks.with_hooks(plan.new, hook, ours)
    if plan.place.has_role("trust"):
        hook_plan = to_install(codex_hooks(plan.place), ours)
        plan.new = codex_trust.with_trust(plan.new, hook_plan.place.path, hook_plan.outcome, ours)
    if plan.place.has_role("extension"):
        plan.new = _extension(plan.place.path, ours)
    plan.adds_hooks = plan.new != servers_only
    if plan.new != plan.old:
        plan.after = document.edited_to(plan.new)
        plan.original = _original(plan, document, originals.digest(plan.after))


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
    return ServerStatus(keys, program, new != entry, flags=wrapper.flags if wrapper else ())


def _original(plan: Plan, document: Document, installed: str) -> Original:
    place = plan.place
    known = originals.load(place.path)
    if known:
        content = restored(place, plan.before, document, known)
        uses = tuple(dict.fromkeys([*known.uses, *place.uses]))
        return Original(1, str(place.path), uses, content, installed, known.made_folder, known.made_above)
    made = len(files.missing_folders(place.path))
    return Original(1, str(place.path), place.uses, plan.before, installed, made > 0, max(made - 1, 0))


def _uninstall(plan: Plan, document: Document) -> None:
    plan.after = restored(plan.place, plan.before, document, originals.load(plan.place.path))
    plan.new = Document(plan.place.path, plan.after or b"").value
    for keys, client, entry in servers_in(plan.place, plan.old):
        wrapper = readable_wrapper(entry, client)
        if wrapper:
            is_gone = not readable_wrapper(table_at(plan.new, keys), client)
            is_usual = looks_installed(wrapper, keys[-1])
            plan.servers.append(ServerStatus(keys, wrapper.program[0], is_gone, looks_installed=is_usual))


def hook_names(place: SettingsFile) -> list[str]:
    return [hook for use in place.uses if use.role == "hooks" and (hook := CLIENTS[use.client].hook)]
