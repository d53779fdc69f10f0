"""The files that a policy is made of, exactly as they were read."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from gatewright.errors import GatewrightError
from gatewright.policies.language.encoding import NotTextError, read_text

MAX_BYTES = 4 << 20
SHIPPED = Path(__file__).parent.parent
PACKS = ("observe", "balanced", "cautious", "strict")


class PolicyError(GatewrightError):
    """A policy that cannot be loaded. The message gives the file, the line and a way out."""


class Sources:
    """Remembers every file that a load read or failed to read, so that an edit can be noticed."""

    def __init__(self) -> None:
        self._read: dict[Path, bytes | str] = {}  # the contents, or why there were none
        self._real: dict[Path, str] = {}  # a link may be turned to another file of the same contents

    @classmethod
    def awaiting(cls, path: Path) -> "Sources":
        """For a file that has yet to be read: whatever it holds counts as an edit."""
        sources = cls()
        sources._read[path] = "it has not been read"
        return sources

    @property
    def paths(self) -> list[Path]:
        return list(self._read)

    @property
    def found_any(self) -> bool:
        return any(isinstance(data, bytes) for data in self._read.values())

    def text(self, path: Path) -> str:
        return _decode(self.data(path), path)

    def data(self, path: Path) -> bytes:
        data = self._read.setdefault(path, _contents(path))
        self._real.setdefault(path, _real(path))
        if isinstance(data, str):
            raise PolicyError(f"cannot read {path}: {data}")
        return data

    def contents(self, paths: Collection[Path] | None = None) -> Iterator[tuple[bytes, str | None]]:
        """Each file, or each of `paths`, in the order that it was read, with its text if it has any."""
        for path, data in self._read.items():
            if isinstance(data, bytes) and (paths is None or path in paths):
                try:
                    yield data, _decode(data, path)
                except PolicyError:  # a Rego bundle
                    yield data, None

    def reread(self) -> "Sources":
        """The same files, as they are now."""
        now = Sources()
        now._read = {path: _contents(path) for path in self._read}
        now._real = {path: _real(path) for path in self._read}
        return now

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sources) and (self._read, self._real) == (other._read, other._real)


def locate_policy(reference: str, folder: Path) -> Path:
    """A pack's name always means the pack, whatever lies in `folder`."""
    if reference.lower() in PACKS:
        return SHIPPED / "packs" / f"{reference.lower()}.yaml"
    return folder / (reference if "\0" in reference else os.path.expanduser(reference))


def _real(path: Path) -> str:
    return "" if "\0" in str(path) else os.path.realpath(path)


def _contents(path: Path) -> bytes | str:
    try:
        if not stat.S_ISREG(mode := path.stat().st_mode):
            return "it is not a regular file" + (", but a folder" if stat.S_ISDIR(mode) else "")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        return error.strerror or str(error)
    except ValueError:
        return "no file can have that name"
    return data if len(data) <= MAX_BYTES else f"it is larger than {MAX_BYTES >> 20} MiB"


def _decode(data: bytes, path: Path) -> str:
    try:
        return read_text(data)
    except NotTextError as error:
        raise PolicyError(f"{path}:{error.line}: {error}.") from None
