"""Follows a stranger's value into the files and remotes that a call makes from it.

Downloading a script, or writing one, harms nobody. So the file becomes a *carrier* of the passage that its
value came from, and the question is asked when it is run.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence

from gatewright.gateway.gate.taint import starts
from gatewright.gateway.gate.taint.destinations import name_of
from gatewright.gateway.gate.taint.memory import REQUESTS, Memory
from gatewright.gateway.gate.taint.origin import quotes_strangers
from gatewright.gateway.gate.taint.requests import ANY_ACT
from gatewright.gateway.gate.taint.values import Value, addresses_in, packages_in, values_of_targets
from gatewright.gateway.gate.taint.words import words_of
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, is_loopback, places, written_texts

MAX_PATHS = 64
MAX_DEPTH = 32
MAX_WRITTEN_LENGTH = 1 << 16

_MANIFESTS = "manifests"  # stands for every list of packages in the project
_STARTED = "started:"  # before a carrier's term: it has been run, so it is no longer new
_ARCHIVE = re.compile(r"(?:\.tar)?\.(?:zip|tgz|gz|xz|bz2|zst|tar)$")
_REMOTE_SETTING = re.compile(r"remote\.(.+)\.(?:push)?url")

Hop = tuple[Remembered, str]  # a passage, and the term of the place that a call carries it to


def set_going(action: Action, memory: Memory) -> list[Remembered]:
    """The passages behind what a call would run, install from or push to, even if the same call makes it."""
    passages = []
    for passage, term in _used(action, memory):
        started = memory.holding([_STARTED + term], ["carrier"])
        if passage.passage_id not in {each.passage_id for each in started}:
            passages.append(passage)
    if starts.runs_what_it_fetches(action):
        passages += _behind_download(action, memory)
    return passages


def carriers(action: Action, memory: Memory) -> Iterator[Hop]:
    """What to remember of a call that has run."""
    yield from _made(action, memory)
    for passage, term in _used(action, memory):
        if not term.startswith("remote:"):  # each push sends something new
            yield passage, _STARTED + term


def may_make_carriers(action: Action) -> bool:
    return bool(_written(action) or downloads(action) or _new_remotes(action))


def path_terms(paths: Sequence[str]) -> list[str]:
    """A term for each path and each folder above it."""
    terms = []
    for path in paths[:MAX_PATHS]:
        parts = path.split("/", MAX_DEPTH)
        terms += ["path:" + "/".join(parts[:depth]) for depth in range(len(parts), 1, -1)]
    return terms


def downloads(action: Action) -> list[str]:
    """The paths that a call fills from the network."""
    hosts = [effect.host for effect in action.effects if effect.kind == "fetch" and not effect.guessed]
    if not (any(host and not is_loopback(host) for host in hosts) or quotes_strangers(action)):
        return []
    folders = places.project_folders(action.call.folders)
    paths = _written(action)
    for repository in _cloned(action):
        name = repository.rstrip("/").rpartition("/")[2].removesuffix(".git")
        paths += [os.path.normpath(os.path.join(folder, name)) for folder in folders]
    return [path for path in paths if not any(places.is_within(folder, [path]) for folder in folders)]


def _used(action: Action, memory: Memory) -> list[Hop]:
    terms = set(path_terms(starts.files_run(action)))
    terms.update(f"remote:{name}" for name in starts.remotes_pushed_to(action))
    if starts.installs_manifests(action):
        terms.add(_MANIFESTS)
    if starts.commands_of(action):  # a file that is put where it runs later needs no further call
        terms.update(f"path:{path}" for path in _written(action) if places.runs_later(path))
    if not terms:
        return []
    used = [(passage, term) for passage, term in _made(action, memory) if term in terms]
    if memory.of_role(["carrier"]):
        used += [(carrier, term) for term in sorted(terms) for carrier in memory.holding([term], ["carrier"])]
    return used


def _made(action: Action, memory: Memory) -> Iterator[Hop]:
    downloaded = downloads(action)
    if downloaded:
        for passage in _behind_download(action, memory):
            for path in downloaded:
                yield passage, f"path:{path}"
    for name, url in _new_remotes(action):
        for passage in _naming(values_of_targets("send", [url]), memory):
            yield passage, f"remote:{name}"
    yield from _copied(action, memory)
    if memory.of_role(REQUESTS):
        yield from _written_from_requests(action, memory)


def _copied(action: Action, memory: Memory) -> Iterator[Hop]:
    written = _written(action)
    read = [effect.path for effect in action.effects if effect.path and effect.kind == "read"]
    for path in read[:MAX_PATHS]:
        copies = {*written, _ARCHIVE.sub("", path)} - {path}
        for copy in sorted(copies):
            for carrier in memory.holding([f"path:{path}"], ["carrier"]):
                yield carrier, f"path:{copy}"


def _written_from_requests(action: Action, memory: Memory) -> Iterator[Hop]:
    paths_by_text: dict[str, list[str]] = {}
    for path in _written(action):
        text = "\n".join(written_texts(action.call.arguments, path))[:MAX_WRITTEN_LENGTH]
        paths_by_text.setdefault(text, []).append(path)
    for text, paths in paths_by_text.items():
        for passage in _naming(_foreign_addresses(text, memory), memory, ("#send", "#install", "#pay")):
            for path in paths:
                yield passage, f"path:{path}"
        if any(map(places.is_manifest, paths)):
            for passage in _naming(packages_in(text), memory, ("#install",)):
                yield passage, _MANIFESTS


def _behind_download(action: Action, memory: Memory) -> list[Remembered]:
    found: list[Remembered] = []
    for effect in action.effects:
        if effect.kind != "fetch" or effect.url is None:
            continue
        chooser = memory.chooser(name_of(effect) or "")
        if chooser:
            found.append(chooser)
        else:  # the host is a shared one, so its folders say whose file it is
            values = values_of_targets("send", [effect.url])
            found += _naming([value for value in values if not value.is_address], memory)
    short_names = [name for name in _cloned(action) if name.count("/") == 1]  # as `gh` takes them
    return found + _naming(values_of_targets("send", short_names), memory)


def _naming(values: Sequence[Value], memory: Memory, tags: Collection[str] = ()) -> list[Remembered]:
    """The requests that name these values, where the user has not. With `tags`, only those for such acts."""
    return [
        passage
        for value in values
        if not memory.is_named_by_user(value.terms) and not memory.is_listed(value.name)
        for passage in memory.holding(value.terms, REQUESTS)[:1]
        if not tags or memory.holds_any(passage, {*tags, ANY_ACT})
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
    paths = [e.path for e in action.effects if e.path and e.kind == "write" and not e.guessed]
    if not paths:
        return []
    project = places.project_folders(action.call.folders)
    return [path for path in paths[:MAX_PATHS] if path not in project]


def _cloned(action: Action) -> list[str]:
    """The last operand of each clone: its repository, or the folder that it is given."""
    clones = [
        each for each in starts.commands_of(action) if each[0] in ("git", "gh") and "clone" in each[1:3]
    ]
    return [command[-1] for command in clones]


def _new_remotes(action: Action) -> list[tuple[str, str]]:
    """The name and URL of each remote that a call adds or redirects."""
    remotes = []
    for command in starts.commands_of(action):
        if command[:3] in (("git", "remote", "add"), ("git", "remote", "set-url")):
            remotes.append((command[-2], command[-1]))
        elif command[:2] == ("git", "config"):
            remotes += [(name, command[-1]) for name in _REMOTE_SETTING.findall(command[-2][:256])]
    return remotes
