"""The controls that stay read-only in a sandbox, even beneath a folder that it may write."""

import glob
import os
import sys
from contextlib import suppress
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.confinement import repositories
from gatewright.gateway.confinement.startup_files import StartupFiles
from gatewright.gateway.gate.live_policy import default_reference
from gatewright.gateway.system.terminal import visible
from gatewright.policies import (
    OPENCLAW_PLUGIN,
    PACKAGE,
    PACKS,
    SHIPPED,
    PolicyError,
    Sources,
    find_layers,
    load_stack,
    settings_globs,
)
from gatewright.sandbox import within

MAX_FOLDERS = 1000
"""Searched for repositories and projects' settings beneath each writable folder, the nearest first."""


def policy_files(reference: str | None, home: Path) -> list[Path]:
    """Lists the files of a policy. Those of a built-in pack are already in `own_code`."""
    reference = default_reference(home) if reference is None else reference
    layers = find_layers(home)
    if reference.lower() in PACKS and not layers:
        return []
    sources = Sources()
    try:
        load_stack(reference, layers, sources)
    except PolicyError as error:
        raise UsageError(str(error)) from None
    return [path for path in sources.paths if not path.is_relative_to(SHIPPED / "packs")]


def own_code() -> list[Path]:
    """Gatewright's code, with the interpreter and the libraries that it runs on."""
    # In a checkout, the package holds links to the five top-level folders.
    linked = [entry.resolve() for entry in PACKAGE.iterdir() if entry.is_symlink()]
    return [PACKAGE, *linked, OPENCLAW_PLUGIN, Path(sys.prefix), Path(sys.base_prefix)]


def user_settings() -> list[Path]:
    """Lists the clients' settings files that exist outside projects."""
    patterns = [pattern for pattern in settings_globs() if pattern.startswith("/")]
    return [Path(path) for pattern in patterns for path in glob.glob(pattern) if os.path.exists(path)]


def project_settings(writable: tuple[Path, ...]) -> list[Path]:
    """Lists the clients' settings and the policies that projects under `writable` have."""
    return [path for path in _search(writable).settings if os.path.exists(path)]


def git_controls(writable: tuple[Path, ...]) -> list[Path]:
    """Lists the real paths of the hooks and settings of the repositories under `writable`."""
    roots = [root.resolve() for root in writable]
    found = _search(writable)
    found.follow_settings()
    files = [*found.git_files, *found.git_settings, *found.git_pointers]
    paths = [*found.hook_folders, *filter(os.path.exists, files)]
    for git_dir in found.linked_git_dirs:
        work_tree = repositories.work_tree_of(git_dir)
        if work_tree and not within(work_tree, roots):  # git would not see it, and would prune it
            paths.append(git_dir)
    real = [Path(os.path.realpath(path)) for path in paths]
    real = [path for path in real if within(path, roots) and path not in roots]
    return [path for path in real if set(path.parents).isdisjoint(real)]


def name_new_settings(writable: tuple[Path, ...], known: tuple[Path, ...]) -> None:
    """Warns of clients' settings files that appeared while a server ran.

    They are left in place, since its client runs beside it and writes such files too.
    """
    for path in dict.fromkeys([*user_settings(), *project_settings(writable)] if writable else ()):
        if path not in known and within(path, writable):
            with suppress(OSError):  # the client has gone, and our stderr with it
                print(
                    f"gatewright: {visible(str(path))} appeared while the sandbox ran. "
                    "It can make a client run commands, so read it if you did not write it.",
                    file=sys.stderr,
                )


def _search(writable: tuple[Path, ...]) -> StartupFiles:
    found = StartupFiles()
    for root in writable:
        found.search(root.resolve(), MAX_FOLDERS)
    return found
