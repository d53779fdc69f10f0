"""Reads the settings files that a client merges: the user's, a project's and an administrator's."""

import os
import plistlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from gatewright.errors import GatewrightError
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.document import Document, Table, read_bytes, table_at
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.coverage.gap import Gap

ROOT = Path("/")


class UnreadableLayer(GatewrightError):
    """The client may make more of the file than we can, so its hook cannot be vouched for."""

    def __init__(self, path: Path, why: str) -> None:
        super().__init__(f"{short(path)} may turn hooks off, and cannot be checked ({why})")
        self.gap = Gap(str(self), f"Correct {short(path)}.")


class Layer(NamedTuple):
    path: Path
    settings: Table
    is_managed: bool = False

    def get(self, key: str) -> Any:
        """The value of a dotted key, which VS Code writes as one name and the others as nested tables."""
        *tables, last = key.split(".")
        return self.settings.get(key, table_at(self.settings, tables).get(last))

    def lists(self, key: str, item: str) -> bool:
        listed = self.get(key)
        return isinstance(listed, list) and item in listed

    def gap(self, key: str, item: str | None = None) -> Gap:
        """Blames a key of this file, or one item of its list."""
        setting = f'"{item}" in `{key}`' if item else f"`{key}`"
        who = "Ask your administrator to remove" if self.is_managed else "Remove"
        return Gap(f"the hook is switched off by {setting}", f"{who} {setting} from {short(self.path)}.")


class Layers:
    """Reads each file once. `planned` holds, by real path, what a dry run would have written."""

    def __init__(self, planned: Mapping[str, Table]) -> None:
        self._known = dict(planned)

    def read(self, *paths: Path) -> list[Layer]:
        """Raises `UnreadableLayer`. A file that does not exist is an empty layer."""
        return [Layer(path, self._settings(path)) for path in paths]

    def in_project(self, project: Path | None, *names: str) -> list[Layer]:
        return self.read(*(project / name for name in names)) if project else []

    def managed(self, *patterns: str) -> list[Layer]:
        """An administrator's files. A pattern is an absolute path, whose last name may hold `*`."""
        paths = [ROOT / pattern.lstrip("/") for pattern in patterns]
        found = [file for path in paths for file in _matches(path)]
        return [Layer(path, self._settings(path), is_managed=True) for path in found]

    def _settings(self, path: Path) -> Table:
        real = os.path.realpath(path)
        if real not in self._known:
            self._known[real] = _parse(path)
        return self._known[real]


def deciding(layers: Iterable[Layer], key: str) -> Layer | None:
    """The last layer that sets a key."""
    setting = [layer for layer in layers if layer.get(key) is not None]
    return setting[-1] if setting else None


def switched(layers: Iterable[Layer], key: str, *, to: bool) -> list[Gap]:
    """A gap if the last layer that sets `key` gives it that value."""
    layer = deciding(layers, key)
    return [layer.gap(key)] if layer and layer.get(key) is to else []


def _matches(path: Path) -> list[Path]:
    if "*" not in path.name:
        return [path]
    return sorted(file for file in path.parent.glob(path.name) if not file.name.startswith("."))


def _parse(path: Path) -> Table:
    if not os.path.isfile(path):
        return {}
    try:
        content = read_bytes(path) or b""
        if path.suffix == ".plist":
            return dict(plistlib.loads(content))
        return Document(path, content).value
    except (FileError, ExpatError, TypeError, ValueError) as error:
        raise UnreadableLayer(path, str(error)) from None
