"""The controls that stay read-only in a sandbox, even beneath a folder that it may write."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.gate.live_policy import default_reference
from gatewright.gateway.system.terminal import visible
from gatewright.policies import (
    OPENCLAW_PLUGIN,
    PACKAGE,
    PACKS,
    PolicyError,
    Sources,
    load_rulebook,
    settings_globs,
)

MAX_FOLDERS = 1000
"""Searched for projects' settings beneath each writable folder, the nearest first."""

_NO_PROJECTS = ("node_modules", "__pycache__")


def policy_files(reference: str | None, home: Path) -> list[Path]:
    """Lists the files of a policy. Those of a built-in pack are already in `own_code`."""
    reference = default_reference(home) if reference is None else reference
    if reference.lower() in PACKS:
        return []
    sources = Sources()
    try:
        load_rulebook(reference, sources)
    except PolicyError as error:
        raise UsageError(str(error)) from None
    return sources.paths


def own_code() -> list[Path]:
    """Gatewright's code, with the interpreter and the libraries that it runs on."""
    # In a checkout, the package holds links to the five top-level folders.
    linked = [entry.resolve() for entry in PACKAGE.iterdir() if entry.is_symlink()]
    return [PACKAGE, *linked, OPENCLAW_PLUGIN, Path(sys.prefix), Path(sys.base_prefix)]


def client_settings(writable: tuple[Path, ...]) -> list[Path]:
    """Lists the clients' settings files that exist, the user's and those of projects under `writable`."""
    patterns = settings_globs()
    local = [pattern.removeprefix("**/") for pattern in patterns if pattern.startswith("**/")]
    found = [Path(path) for pattern in patterns if pattern.startswith("/") for path in glob.glob(pattern)]
    for root in writable:
        found += [root.parent / name for name in local]  # the root may itself be `.cursor`
        for folder, names in islice(_folders(root), MAX_FOLDERS):
            found += [Path(folder, name) for name in local if name.partition("/")[0] in names]
    return [path for path in found if os.path.exists(path)]


def name_new_settings(writable: tuple[Path, ...], known: tuple[Path, ...]) -> None:
    """Warns of clients' settings files that appeared while the sandbox ran.

    A missing file cannot be frozen without a placeholder, which the client would fail to parse.
    """
    for path in dict.fromkeys(client_settings(writable) if writable else ()):
        if path not in known and any(path.is_relative_to(root) for root in writable):
            with suppress(OSError):  # the client has gone, and our stderr with it
                print(
                    f"gatewright: {visible(str(path))} appeared while the sandbox ran. "
                    "It can make a client run commands, so read it if you did not write it.",
                    file=sys.stderr,
                )


def _folders(root: Path) -> Iterator[tuple[str, set[str]]]:
    """Breadth first, each with the names in it."""
    waiting = [str(root)]
    for folder in waiting:
        entries = []
        with suppress(OSError), os.scandir(folder) as listing:
            entries = list(listing)
        yield folder, {entry.name for entry in entries}
        waiting += [
            entry.path
            for entry in entries
            if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _NO_PROJECTS
        ]
