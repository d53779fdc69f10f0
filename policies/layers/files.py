"""Finds the layers that apply on this machine and in a folder."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gatewright.policies.language.rules import LayerName

ORGANISATION_FILE = Path("/etc/gatewright/policy.yaml")
PROJECT_FILE = ".gatewright/policy.yaml"


class Layer(NamedTuple):
    name: LayerName
    path: Path


def team_file(home: Path) -> Path:
    """Where an enrolled laptop keeps its team's policy, once the signature has been checked."""
    return home / "team" / "policy.yaml"


def find_layers(home: Path, folders: Iterable[str] = ()) -> tuple[Layer, ...]:
    """From the bottom up. `folders` are those in which the agent works."""
    beneath = [Layer("organisation", ORGANISATION_FILE), Layer("team", team_file(home))]
    files = dict.fromkeys(file for folder in folders for file in _project_files(folder))
    return (
        *(layer for layer in beneath if _may_exist(layer.path)),
        *(Layer("project", file) for file in files if is_project_file(file, home)),
    )


def is_project_file(path: Path, home: Path) -> bool:
    """A user may have chosen `.gatewright` as the gateway's own home."""
    return path.match(PROJECT_FILE) and os.path.realpath(path.parent) != os.path.realpath(home)


def _may_exist(path: Path) -> bool:
    """A file in a folder that cannot be searched must fail the load, and not pass for no file."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
    return True


def _project_files(folder: str) -> Iterator[Path]:
    """The search goes on above a repository's top, or `git init` in a subfolder would be a way out."""
    if "\0" in folder:
        return
    real = Path(os.path.realpath(folder))
    for each in (*reversed(real.parents), real):
        if os.path.lexists(each / PROJECT_FILE) and not _is_shared(each):
            yield each / PROJECT_FILE


def _is_shared(folder: Path) -> bool:
    """As /tmp is, where any user could leave a policy that refuses everything."""
    shared = stat.S_ISVTX | stat.S_IWOTH
    return os.stat(folder).st_mode & shared == shared
