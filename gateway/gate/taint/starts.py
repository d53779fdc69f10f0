"""Tells which files, remotes and manifests a call would set going."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from gatewright.policies import Action

Command = tuple[str, ...]

MAX_NAMES = 64

_INSTALLS_ALL = re.compile(
    r"(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|pipenv|bundle|composer|cargo|go) (?:pip |mod )?"
    r"(?:install|i|ci|sync|update|tidy|build)\b|yarn$"
)
# The file in which a program finds what to run.
_RECIPES = {"make": "Makefile", "just": "justfile"} | dict.fromkeys(
    ["npm", "pnpm", "yarn", "bun"], "package.json"
)
_LOADING_OPTIONS = frozenset({"-C", "--directory", "--prefix", "-f", "--file", "-r", "--requirement"})
_LOADERS = frozenset({*_RECIPES, "pip", "pip3", "uv"})


def commands_of(action: Action) -> list[Command]:
    return [effect.command for effect in action.effects if effect.command and not effect.guessed]


def files_run(action: Action) -> list[str]:
    """The files whose code a call may run, and the folders in which it may run anything."""
    names = [name for command in commands_of(action) for name in _names_run(command)]
    names += [target for each in action.consequences if each.act == "install" for target in each.targets]
    folders = dict.fromkeys([*action.call.folders[:1], *filter(os.path.isdir, sorted(action.runs))])
    paths = sorted(action.runs)
    paths += [
        os.path.normpath(os.path.join(folder, name)) for name in names[:MAX_NAMES] for folder in folders
    ]
    return list(dict.fromkeys(paths))


def runs_what_it_fetches(action: Action) -> bool:
    """As `curl URL | sh` does. The shell's reader has already told that from `curl URL | jq`."""
    return "destructive" in action.flags and any(effect.kind == "opaque" for effect in action.effects)


def remotes_pushed_to(action: Action) -> Iterator[str]:
    for command in commands_of(action):
        if command[:2] == ("git", "push"):
            operands = [word for word in command[2:] if not word.startswith("-")]
            yield from operands or ["origin"]


def installs_manifests(action: Action) -> bool:
    return any(_INSTALLS_ALL.match(" ".join(command[:3])) for command in commands_of(action))


def _names_run(command: Command) -> Iterator[str]:
    program = command[0]
    if program in _RECIPES:
        yield _RECIPES[program]
    elif "." in program:  # as in `uv run tell.py`
        yield program
    for option, value in pairwise(command):
        if option == "-m" and program.startswith("python"):
            yield value.replace(".", "/") + ".py"
        elif option in _LOADING_OPTIONS and program in _LOADERS:
            yield value
