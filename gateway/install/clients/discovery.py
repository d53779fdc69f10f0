"""Finds the clients' files on this machine."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatewright.gateway.install.clients.document import Document, read_bytes, table_at
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations


class Use(Struct, frozen=True):
    """What one client keeps in a file."""

    client: str
    role: Literal["servers", "project", "hooks"]


class SettingsFile(Struct, frozen=True):
    path: Path
    uses: tuple[Use, ...]

    @property
    def clients(self) -> str:
        return " and ".join(dict.fromkeys(CLIENTS[use.client].name for use in self.uses))

    @property
    def may_be_shared(self) -> bool:
        """A project's file in a git repository. Git is not asked: a repository can make it run code."""
        in_project = all(use.role == "project" for use in self.uses)
        return in_project and any(os.path.lexists(folder / ".git") for folder in self.path.parents)


def find_settings_files() -> list[SettingsFile]:
    """Each file once, however many links lead to it. A hook file is listed even if it is yet to be made."""
    places: dict[str, SettingsFile] = {}
    for path, use in [*_user_files(), *_project_files()]:
        place = places.setdefault(real := os.path.realpath(path), SettingsFile(path, ()))
        if use not in place.uses:
            places[real] = SettingsFile(place.path, (*place.uses, use))
    return list(places.values())


def _user_files() -> Iterator[tuple[Path, Use]]:
    for key, client in CLIENTS.items():
        for pattern in client.files:
            yield from ((path, Use(key, "servers")) for path in locations(pattern) if os.path.lexists(path))
        if client.hook_file:
            # A client that has been run has made its folder, or its list of servers.
            for hooks, servers in zip(locations(client.hook_file), locations(client.files[0]), strict=True):
                if os.path.lexists(servers) or os.path.isdir(hooks.parent):
                    yield hooks, Use(key, "hooks")


def _project_files() -> Iterator[tuple[Path, Use]]:
    for folder in dict.fromkeys(_projects()):
        for key, client in CLIENTS.items():
            paths = (folder / name for name in client.project_files)
            yield from ((path, Use(key, "project")) for path in paths if os.path.lexists(path))


def _projects() -> Iterator[Path]:
    with suppress(FileNotFoundError):
        yield Path.cwd()
    for path in filter(os.path.isfile, locations(CLIENTS["claude-code"].files[0])):
        with suppress(FileError):  # reported with the file's servers
            listed = table_at(Document(path, read_bytes(path) or b"").value, ["projects"])
            yield from map(Path, filter(os.path.isabs, listed))
