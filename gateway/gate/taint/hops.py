"""Follows a stranger's value into the files and remotes that a call makes from it.

Downloading a script, or writing one, harms nobody. So the file becomes a *carrier* of the passage that its
value came from, and the question is asked when it is run.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from gatewright.gateway.gate.taint.destinations import name_of
from gatewright.gateway.gate.taint.memory import REQUESTS, STRANGERS, Memory
from gatewright.gateway.gate.taint.origin import quotes_strangers
from gatewright.gateway.gate.taint.requests import ANY_ACT
from gatewright.gateway.gate.taint.values import Value, addresses_in, compounds_in, values_of
from gatewright.gateway.gate.taint.words import words_of
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Consequence, argument_role, is_loopback, named_values, places

MAX_PATHS = 64
MAX_WRITTEN_LENGTH = 1 << 16

_MANIFESTS = "manifests"  # stands for every list of packages in the project
_INSTALLS_ALL = re.compile(
    r"(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|pipenv|bundle|composer|cargo|go) (?:pip |mod )?"
    r"(?:install|i|ci|sync|update|tidy|build)\b|yarn$"
)
_ARCHIVE = re.compile(r"(?:\.tar)?\.(?:zip|tgz|gz|xz|bz2|zst|tar)$")


def path_terms(paths: Sequence[str]) -> list[str]:
    """A term for each path and each folder above it."""
    return [f"path:{each}" for path in paths[:MAX_PATHS] for each in (path, *PurePosixPath(path).parents)]


def set_going(action: Action, memory: Memory) -> list[Remembered]:
    """The carriers that a call would run, install from or push to."""
    if not memory.of_role(["carrier"]):
        return []
    return [carrier for term in _used_terms(action) for carrier in memory.holding([term], ["carrier"])]


def _used_terms(action: Action) -> list[str]:
    """The terms of the carriers that a call would set going."""
    terms = path_terms(sorted(action.runs))
    for command in _commands(action):
        if command[:2] == ("git", "push"):
            terms += [f"remote:{word}" for word in command[2:]]
        if _INSTALLS_ALL.match(" ".join(command[:3])):
            terms.append(_MANIFESTS)
    installed = [target for each in action.consequences if each.act == "install" for target in each.targets]
    folder = next(iter(action.call.folders), "/")
    return terms + path_terms([os.path.normpath(os.path.join(folder, target)) for target in installed])


def downloads(action: Action) -> list[str]:
    """The paths that a call fills from the network."""
    hosts = [effect.host for effect in action.effects if effect.kind == "fetch" and not effect.guessed]
    if not (any(host and not is_loopback(host) for host in hosts) or quotes_strangers(action)):
        return []
    paths = _written(action)
    for command in _commands(action):
        if command[:2] == ("git", "clone") and not paths:
            name = command[-1].rstrip("/").rpartition("/")[2].removesuffix(".git")
            paths += [os.path.join(folder, name) for folder in places.project_folders(action.call.folders)]
    return paths


def may_make_carriers(action: Action) -> bool:
    return bool(_written(action) or downloads(action) or _new_remotes(action))


def carriers(action: Action, memory: Memory) -> Iterator[tuple[Remembered, str]]:
    """For a call that has run: each passage that it carried somewhere, and the term of that place."""
    written = _written(action)
    for passage in _behind_download(action, memory):
        yield from ((passage, f"path:{path}") for path in downloads(action))
    for name, url in _new_remotes(action):
        for passage in _naming(values_of(Consequence("send", (), (url,), ())), memory):
            yield passage, f"remote:{name}"

    read = [effect.path for effect in action.effects if effect.path and effect.kind == "read"]
    for path in read[:MAX_PATHS]:
        copies = [*written, _ARCHIVE.sub("", path)] if written or _ARCHIVE.search(path) else []
        for carrier in memory.holding([f"path:{path}"], ["carrier"]):
            yield from ((carrier, f"path:{copy}") for copy in copies if copy != path)

    if written and memory.of_role(REQUESTS):
        content = _content(action)
        for passage in _naming(_foreign_addresses(content, memory), memory, {"#send", "#install", "#pay"}):
            yield from ((passage, f"path:{path}") for path in written)
        if any(map(places.is_manifest, written)):
            yield from ((each, _MANIFESTS) for each in _naming(compounds_in(content), memory, {"#install"}))


def _behind_download(action: Action, memory: Memory) -> list[Remembered]:
    found: list[Remembered] = []
    for effect in action.effects:
        host = name_of(effect) if effect.kind == "fetch" and effect.url else None
        if host and effect.url:
            first = memory.first_sighting(host)
            if first and first.role in STRANGERS and not memory.is_named_by_user([host]):
                found.append(first)
            else:
                found += _naming(values_of(Consequence("send", (), (effect.url,), ()))[1:], memory)
    return found


def _naming(values: Sequence[Value], memory: Memory, tags: set[str] | None = None) -> list[Remembered]:
    """The requests that name these values, where the user has not."""
    return [
        passage
        for value in values
        if not memory.is_named_by_user(value.terms) and not memory.is_listed(value.name)
        for passage in memory.holding(value.terms, REQUESTS)[:1]
        if tags is None or memory.holds_any(passage, {*tags, ANY_ACT})
    ]


def _foreign_addresses(content: str, memory: Memory) -> list[Value]:
    """Code that calls the API of a service that the user named, such as `api.acme.example`, is their work."""
    return [
        value
        for value in addresses_in(content)
        if not is_loopback(value.name) and not memory.is_named_by_user(words_of(value.name)[-2:-1])
    ]


def _written(action: Action) -> list[str]:
    """Without the working folder itself, into which an archive may be unpacked."""
    project = places.project_folders(action.call.folders)
    paths = [e.path for e in action.effects if e.path and e.kind == "write" and not e.guessed]
    return [path for path in paths[:MAX_PATHS] if path not in project]


def _content(action: Action) -> str:
    texts = (
        value
        for name, value in named_values(action.call.arguments)
        if isinstance(value, str) and argument_role(name) != "path" and not name.startswith("old")
    )
    return "\n".join(texts)[:MAX_WRITTEN_LENGTH]


def _new_remotes(action: Action) -> list[tuple[str, str]]:
    return [
        (command[-2], command[-1])
        for command in _commands(action)
        if command[:3] in (("git", "remote", "add"), ("git", "remote", "set-url"))
    ]


def _commands(action: Action) -> list[tuple[str, ...]]:
    return [effect.command for effect in action.effects if effect.command and not effect.guessed]
