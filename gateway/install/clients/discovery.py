"""Finds the clients' files on this machine."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatewright.gateway.install.clients import gemini_extension
from gatewright.gateway.install.clients.document import read_table, table_at
from gatewright.gateway.install.clients.known_clients import CLIENTS, Client, locations


class Use(Struct, frozen=True):
    """What one client keeps in a file. Codex's "trust" and Gemini CLI's "extension" make the hooks run."""

    client: str
    role: Literal["servers", "project", "hooks", "trust", "extension"]


class SettingsFile(Struct, frozen=True):
    path: Path
    uses: tuple[Use, ...]

    @property
    def clients(self) -> str:
        return " and ".join(dict.fromkeys(CLIENTS[use.client].name for use in self.uses))

    def has_role(self, role: str) -> bool:
        return any(use.role == role for use in self.uses)

    @property
    def may_be_shared(self) -> bool:
        """A project's file in a git repository. Git is not asked: a repository can make it run code."""
        in_project = all(use.role == "project" for use in self.uses)
        return in_project and any(os.path.lexists(folder / ".git") for folder in self.path.parents)


def find_settings_files() -> list[SettingsFile]:
    """Each file once, however many links lead to it. A hook file is listed even if it is yet to be made."""
    return merged([*_user_files(), *_project_files()])


def merged(uses: Iterable[tuple[Path, Use]]) -> list[SettingsFile]:
    places: dict[str, SettingsFile] = {}
    for path, use in uses:
        place = places.setdefault(real := os.path.realpath(path), SettingsFile(path, ()))
        if use not in place.uses:
            places[real] = SettingsFile(place.path, (*place.uses, use))
    return list(places.values())


def codex_hooks(config: SettingsFile) -> SettingsFile:
    """The hook file that a `config.toml` of Codex's vouches for."""
    return SettingsFile(config.path.with_name("hooks.json"), (Use("codex", "hooks"),))


def _user_files() -> Iterator[tuple[Path, Use]]:
    for key, client in CLIENTS.items():
        for pattern in client.files:
            yield from ((path, Use(key, "servers")) for path in locations(pattern) if os.path.lexists(path))
        for path in _hook_files(client):
            yield from _hook_uses(key, path)


def _hook_files(client: Client) -> Iterator[Path]:
    """Where a client that has been run looks for hooks. It has made its folder, or its list of servers."""
    if not client.hook_file:
        return
    if client.folders:
        if any(os.path.isdir(folder) for pattern in client.folders for folder in locations(pattern)):
            yield from locations(client.hook_file)
        return
    for hooks, servers in zip(locations(client.hook_file), locations(client.files[0]), strict=True):
        folder = hooks.parent
        if folder.parent == servers.parent and folder.name in ("hooks", "plugins"):
            folder = folder.parent
        if os.path.lexists(servers) or (os.path.isdir(folder) and not _is_made_for_vscode(folder)):
            yield hooks


def _is_made_for_vscode(folder: Path) -> bool:
    """Installing for VS Code makes Copilot CLI's folder, which is then no sign of Copilot CLI."""
    names = {str(path.relative_to(folder)) for path in [*folder.glob("*"), *folder.glob("hooks/gatewright*")]}
    return names == {"hooks", "hooks/gatewright-vscode.json"}


def _hook_uses(key: str, path: Path) -> Iterator[tuple[Path, Use]]:
    yield path, Use(key, "hooks")
    if key == "codex":
        yield path.with_name("config.toml"), Use(key, "trust")
    if key == "gemini":
        yield from ((file, Use(key, "extension")) for file in gemini_extension.files(path))


def _project_files() -> Iterator[tuple[Path, Use]]:
    for folder in dict.fromkeys(_projects()):
        for key, client in CLIENTS.items():
            paths = (folder / name for name in client.project_files)
            yield from ((path, Use(key, "project")) for path in paths if os.path.lexists(path))


def _projects() -> Iterator[Path]:
    with suppress(FileNotFoundError):
        yield from _up_to_repository(Path.cwd())
    for path in locations(CLIENTS["claude-code"].files[0]):
        yield from map(Path, filter(os.path.isabs, table_at(read_table(path), ["projects"])))


def _up_to_repository(folder: Path) -> list[Path]:
    """A client that starts in a repository also reads the folders above, as far as its root."""
    folders = [folder, *folder.parents]
    depth = next((at for at, each in enumerate(folders) if os.path.lexists(each / ".git")), 0)
    return folders[: depth + 1]
