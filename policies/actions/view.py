"""Limits what the gate reads for a caller in a sandbox to the files that the caller could read itself.

A refusal quotes scripts and names files, so a call that merely names a path could otherwise learn of it.
"""

import json
import os
from collections.abc import Iterable

from gatewright.policies.actions.places import is_within

_VARIABLE = "_GATEWRIGHT_VIEW"


def variables(folders: Iterable[os.PathLike[str]]) -> dict[str, str]:
    """The environment of a gate that may read only beneath these folders. The first is the project."""
    return {_VARIABLE: json.dumps([os.path.realpath(folder) for folder in folders])}


def project() -> str | None:
    """None if the caller is in no sandbox."""
    return _folders()[0] if _VARIABLE in os.environ else None


def is_visible(path: str) -> bool:
    return _VARIABLE not in os.environ or is_within(os.path.realpath(path), _folders())


def _folders() -> list[str]:
    folders: list[str] = json.loads(os.environ[_VARIABLE])
    return folders
