"""The variables that the client gets inside, and those that the gate gets outside."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gatewright.detectors import is_secret_name
from gatewright.errors import UsageError
from gatewright.policies import places

_HARMLESS = (
    r"LANG(UAGE)?|LC_\w+|TZ|USER|LOGNAME|CI|EDITOR|VISUAL"
    r"|TERM|TERM_PROGRAM(_VERSION)?|COLORTERM|COLORFGBG|(NO|FORCE)_COLOR"
)
_OF_THE_GATE = re.compile(
    r"(?i)(GATEWRIGHT_|OTEL_|SSL_CERT_|PYTHON|PG|XDG_)\w+|HOME|PATH|LD_LIBRARY_PATH|(https?|all|no)_proxy"
)
_SEARCH_PATHS = ("PATH", "PYTHONPATH")


def passed_on(own: str) -> list[str]:
    """The names of the user's variables that go inside. `own` matches the client's."""
    names = filter(re.compile(f"{_HARMLESS}|{own}").fullmatch, os.environ)
    return sorted(name for name in names if not is_secret_name(name))


def shell() -> str:
    """One whose start-up files the sandbox freezes, since clients run hooks through it."""
    chosen = os.environ.get("SHELL", "")
    if os.path.basename(chosen) in ("bash", "zsh"):
        return chosen
    return shutil.which("bash") or "/bin/sh"


def search_path(first: Path, users: str) -> str:
    folders = [str(first), *users.split(os.pathsep), *os.defpath.split(os.pathsep)]
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))


def distrust(writable: Sequence[Path]) -> None:
    """Keeps this process and its children from running a `git`, or a module, that the agent has put there."""
    for name in filter(os.environ.get, _SEARCH_PATHS):
        os.environ[name] = os.pathsep.join(_outside(os.environ[name].split(os.pathsep), writable))
        if not os.environ[name]:  # which would mean the working folder
            del os.environ[name]


def check_temporary_folders(writable: Sequence[Path]) -> None:
    """Raises `UsageError` if the agent could write a temporary folder, where the gate keeps git's settings.

    `/tmp` always counts, since the gate may be started without the user's `TMPDIR`.
    """
    for folder in (tempfile.gettempdir(), "/tmp"):
        if not _outside([folder], writable):
            raise UsageError(
                f"the agent could write all of {folder}, where the gate keeps files that it trusts. "
                "Start from a folder beneath it, and list no more than such a folder in a profile."
            )


def of_gate(inside: Mapping[str, str]) -> dict[str, str]:
    """The gate fills in the variables that a call names, so it must not have the user's secrets."""
    own = {name: value for name, value in os.environ.items() if _OF_THE_GATE.fullmatch(name)}
    return {name: value for name, value in inside.items() if not _OF_THE_GATE.fullmatch(name)} | own


def _outside(folders: Iterable[str], writable: Sequence[Path]) -> list[str]:
    tops = [os.path.realpath(path) for path in writable]

    def leads_through_one(folder: Path) -> bool:
        return any(places.is_within(os.path.realpath(part), tops) for part in (folder, *folder.parents))

    return [folder for folder in folders if os.path.isabs(folder) and not leads_through_one(Path(folder))]
