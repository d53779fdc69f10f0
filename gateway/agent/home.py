"""The home that a confined client has for one run.

It is filled before anything has run in it, and thrown away afterwards, so nothing that the agent writes there
is ever taken for the user's settings.
"""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.sandbox import Placement


class Home:
    """Its methods take a path as the client sees it, which is also where the user's own file is."""

    def __init__(
        self, scratch: Path, listed: Collection[Path], hidden: Iterable[Path], *, has_mounts: bool = True
    ) -> None:
        """`listed` are the user's own folders that the sandbox shows: the project, and a profile's."""
        self._listed = listed
        self.has_mounts = has_mounts
        self.path = Path.home()
        self.folder = scratch / "home"
        self.folder.mkdir()
        self._scratch = scratch
        self._hidden = {path.resolve() for path in hidden}
        self._stand_ins = {self.path: self.folder}
        if not has_mounts:  # the sandbox then knows each file by that name too
            self._stand_ins[self.folder] = self.folder
        self._placed: dict[Path, Placement] = {}

    @property
    def placed(self) -> tuple[Placement, ...]:
        return tuple(self._placed.values())

    def outside(self, path: Path) -> Path:
        """Where the sandbox's file of that name is kept."""
        top = next(each for each in (path, *path.parents) if each in self._stand_ins)
        return self._stand_ins[top] / path.relative_to(top)

    def inside(self, path: Path) -> Path:
        """The name by which the sandbox opens that file. Without mounts, it is where the file is kept."""
        return path if self.has_mounts else self.outside(path)

    def make_folder(self, path: Path) -> None:
        """An empty folder that the client may fill, but not rename."""
        if path in self._stand_ins or path in self._placed:
            return
        if path in self._listed:
            raise UsageError(f"{path} holds the client's own settings, so its sandbox cannot be given it")
        above = next((each for each in path.parents if each in self._stand_ins or each in self._listed), None)
        if above not in self._stand_ins:
            self._stand_ins[path] = self._scratch / f"folder-{len(self._stand_ins)}"
        else:
            self.make_folder(path.parent)
        self.outside(path).mkdir(exist_ok=True)
        self._placed[path] = Placement(self.outside(path), path, writable=not self._is_frozen(path.parent))

    def write(self, path: Path, content: bytes, *, writable: bool = False) -> Path:
        self.make_folder(path.parent)
        file = self.outside(path)
        file.write_bytes(content)
        self._placed.pop(path, None)
        if not writable:
            self._placed[path] = Placement(file, path)
        return file

    def show(self, *paths: Path) -> None:
        """Shows, read-only, those of the user's files and folders that exist and have no copy here."""
        for path in paths:
            if path in self._placed or not path.exists() or path.resolve() in self._hidden:
                continue
            self.make_folder(path.parent)
            if path.is_dir():
                self.outside(path).mkdir(exist_ok=True)
            else:
                self.outside(path).touch()
            self._placed[path] = Placement(path.resolve(), path)

    def freeze(self, *folders: Path) -> None:
        """Shows folders of the user's so that nothing can be added, even to one that they do not have."""
        for folder in folders:
            self.show(folder)
            self.make_folder(folder)
            self._placed[folder] = Placement(self._placed[folder].source, folder)

    def rebuild(self, folder: Path, without: Collection[str] = ()) -> None:
        """Like `freeze`, but keeps what has been written in the folder, and what is rebuilt there."""
        self.make_folder(folder)
        self._placed[folder] = Placement(self.outside(folder), folder)
        if not folder.is_dir():
            return
        for path in (folder / name for name in os.listdir(folder) if name not in without):
            real = path.resolve()
            if not any(real in hidden.parents for hidden in self._hidden):
                self.show(path)
            elif not folder.resolve().is_relative_to(real):  # or it is a link that leads back here
                self.rebuild(path)

    def has_copy(self, path: Path) -> bool:
        return path in self._placed

    def hide(self, path: Path) -> None:
        """Leaves a file out of what is shown or rebuilt from now on."""
        self._hidden.add(path.resolve())

    def keep(self, path: Path, source: Path) -> None:
        """Shows a folder of Gatewright's, writable. Place nothing beneath it: it may hold any link."""
        source.mkdir(mode=0o700, exist_ok=True)
        self.make_folder(path)
        self._placed[path] = Placement(source, path, writable=True)

    def _is_frozen(self, folder: Path) -> bool:
        return folder in self._placed and not self._placed[folder].writable
