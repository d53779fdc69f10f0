"""Finds the folders in which a client is likely to be started: this one, and those that it remembers."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gatewright.gateway.install.clients.document import read_table, table_at
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations


def projects_of(client: str) -> list[Path]:
    folders = [*_here(), *_REMEMBERED.get(client, tuple)()]
    existing = [Path(folder) for folder in folders if os.path.isabs(folder) and os.path.isdir(folder)]
    return list(dict.fromkeys(each for folder in existing for each in _up_to_repository(folder)))


def _here() -> Iterator[str]:
    with suppress(FileNotFoundError):
        yield os.getcwd()


def _up_to_repository(folder: Path) -> list[Path]:
    """Clients also read the settings at the top of the repository, and some those on the way there."""
    chain = [folder, *folder.parents]
    tops = [depth for depth, each in enumerate(chain) if os.path.lexists(each / ".git")]
    return chain[: min(tops, default=0) + 1]


def _project_keys(pattern: str) -> Iterator[str]:
    for path in locations(pattern):
        yield from table_at(read_table(path), ["projects"])


def _copilot() -> Iterator[str]:
    for path in locations("$COPILOT_HOME/config.json"):
        trusted = read_table(path).get("trustedFolders")
        if isinstance(trusted, list):
            yield from map(str, trusted)


def _vscode() -> Iterator[str]:
    for folder in CLIENTS["vscode"].folders:
        for path in locations(f"{folder}/workspaceStorage/*/workspace.json"):
            address = str(read_table(path).get("folder"))
            if address.startswith("file:///"):
                yield unquote(urlsplit(address).path)


_REMEMBERED: dict[str, Callable[[], Iterable[str]]] = {
    "claude-code": lambda: _project_keys("$CLAUDE_STATE/.claude.json"),
    "codex": lambda: _project_keys("$CODEX_HOME/config.toml"),
    "gemini": lambda: _project_keys("$GEMINI_CLI_HOME/.gemini/projects.json"),
    "copilot": _copilot,
    "vscode": _vscode,
}
