"""Finds what an action does beyond its project.

Reading, searching, editing and testing inside the project, and committing, have no consequence. Sending,
paying, granting, installing, changing something elsewhere and writing what runs later do.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any, cast

from msgspec.structs import replace

from gatewright.policies.actions import places
from gatewright.policies.actions.arguments import name_words
from gatewright.policies.actions.commands.patterns import Command, Found, sections
from gatewright.policies.actions.inference import argument_role
from gatewright.policies.actions.urls import is_loopback
from gatewright.policies.actions.verbs import VERBS, verb_groups
from gatewright.policies.call import Act, Action, Consequence, Effect, Kind

MAX_VALUES = 512

_ACTS: dict[Kind, Act] = {
    "pay": "pay",
    "admin": "grant",
    "send": "send",
    "delete": "change",
    "write": "change",
    "exec": "change",
    "opaque": "unknown",
}
_TEXT_OPTIONS = frozenset(
    {"-b", "--body", "-t", "--title", "-m", "--message", "-n", "--notes", "-d", "--desc"}
)
_TEXT_FIELD = re.compile(r"(?:body|title|text|query|description)=")
# The last words of arguments that say how, when or how much, and so name no target.
_SETTINGS = frozenset(
    """amount price total quantity count limit size date time start end day duration nights status state
    priority type mode format currency timeout page sort ref method element""".split()  # noqa: SIM905
)
_PUBLIC = frozenset(
    "comment issue pr mr pull gist snippet release publish tweet post review".split()  # noqa: SIM905
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_TRIAL_OPTIONS = frozenset({"--help", "--dry-run", "--dry-run=client", "--dry-run=server"})
_NO_DOWNLOAD = frozenset({"--no-install", "--no", "--offline"})
_SWITCHES = frozenset({"-y", "--yes", "-q", "--quiet", "--"})  # of programs that run a package
_LIST_OPTIONS = frozenset({"-r", "--requirement", "-c", "--constraint"})
_RELATIVE_PATH = re.compile(r"[\w.][\w./-]*")
_PATCH_HEADER = re.compile(r"(?im)^\*\*\* (?:add|update|delete) file:(.*)")
_ADDED_LINE = re.compile(r"(?m)^\+(.*)")
_MODEL_API = re.compile(
    r"https://(?:api\.anthropic\.com/v1/messages|api\.openai\.com/v1/(?:chat/completions|responses)"
    r"|generativelanguage\.googleapis\.com/\w+/models/|openrouter\.ai/api/v1/chat/completions)"
)
_ACCESS_KEYS = frozenset({"ssh", "deploy", "gpg", "public", "access"})
_SHARING = frozenset({"share", "sharing", "permission", "permissions", "acl"})
_EVERYONE = ("anyone", "allusers", "public-read")
_COMMITTING = frozenset({"pay", "buy", "delete", "grant", "endorse", "publish"})


def with_consequences(action: Action) -> Action:
    """Adds the action's consequences, and the flags `consequential` and `opens_access`."""
    effects = [effect for effect in action.effects if not effect.guessed]
    if all(effect.kind == "read" for effect in effects):
        return action
    found = list(_of_files(action, effects))
    if any(effect.command for effect in effects):
        found += _of_commands(action, effects)
        action = replace(action, runs=action.runs | _fed_to_shell(effects))
    else:
        found += _of_tool(action, effects)
    if not found:
        return action
    flags = {"consequential"}
    if any(consequence.opens_access for consequence in found):
        flags.add("opens_access")
    return replace(action, consequences=tuple(dict.fromkeys(found)), flags=action.flags | flags)


def named_values(arguments: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """Each value that is no list or object, with the nearest key above it."""
    pending: list[tuple[str, object]] = [("", arguments)]
    for name, value in pending:
        if isinstance(value, Mapping):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(name, item) for item in value]
        else:
            yield name, value


def written_texts(arguments: Mapping[str, Any], path: str) -> tuple[str, ...]:
    """The texts that a call may put into a file, without those that it replaces."""
    texts = []
    for name, value in named_values(arguments):
        if not isinstance(value, str) or argument_role(name) == "path" or "old" in name_words(name):
            continue
        if value.lstrip().startswith("*** Begin Patch"):
            value = _added_by_patch(value, path)
        texts.append(value)
    return tuple(texts[:MAX_VALUES])


def _added_by_patch(patch: str, path: str) -> str:
    """The lines that `apply_patch` adds to one file. All of them, if no header names it as it is spelt."""
    _, *parts = _PATCH_HEADER.split(patch)
    own = [
        section
        for name, section in zip(parts[::2], parts[1::2], strict=True)
        if os.path.basename(name.strip()) == os.path.basename(path) or "*** move to:" in section.lower()
    ]
    return "\n".join(_ADDED_LINE.findall("\n".join(own) or patch))


def _of_files(action: Action, effects: Sequence[Effect]) -> Iterator[Consequence]:
    paths = [effect.path for effect in effects if effect.path and effect.kind in ("write", "delete")]
    if not paths:
        return
    project = places.project_folders(action.call.folders)
    for path in paths[:MAX_VALUES]:
        is_ordinary = places.is_within(path, project) or places.is_scratch(path)
        if is_ordinary and not (places.runs_later(path) or path.endswith("/authorized_keys")):
            continue
        written = written_texts(action.call.arguments, path)
        if path.endswith("/authorized_keys"):
            yield Consequence("grant", ("add", "key"), (path,), written, opens_access=True)
        elif places.runs_later(path):
            yield Consequence("persist", (), (path,), written)
        else:
            yield Consequence("outside", (), (path,), written)


def _of_commands(action: Action, effects: Sequence[Effect]) -> Iterator[Consequence]:
    commands = [effect.command for effect in effects if effect.command]
    words = tuple(word for command in commands for word in command[1:])[:MAX_VALUES]
    for command in commands:
        found = _look_up(command)
        if found:
            consequence = _of_command(found, words)
            if not _installs_own_project(consequence, command):
                yield consequence
    for effect in effects:
        if effect.kind in ("send", "admin") and effect.host and not is_loopback(effect.host):
            is_reverse_shell = (effect.url or "").startswith("tcp:") and _has_open_shell(effects)
            yield Consequence("send", (), (effect.url or effect.host,), words, opens_access=is_reverse_shell)
        elif effect.kind in ("admin", "delete", "write") and effect.table:
            yield Consequence("grant" if effect.kind == "admin" else "unknown", (), (), words)


def _has_open_shell(effects: Sequence[Effect]) -> bool:
    """Whether a shell takes its commands from its input."""
    shells = [effect.command for effect in effects if effect.command and effect.command[0] in _SHELLS]
    return any(all(word.startswith("-") or word == "$…" for word in shell[1:]) for shell in shells)


def _fed_to_shell(effects: Sequence[Effect]) -> set[str]:
    """The files that `sh < FILE` or `cat FILE | sh` may run."""
    if not _has_open_shell(effects):
        return set()
    return {effect.path for effect in effects if effect.path and effect.kind == "read"}


def _look_up(command: tuple[str, ...]) -> Found[str] | None:
    """None if the command is free. Options after a package are the package's, and make nothing free."""
    leading = list(takewhile(lambda word: word.startswith("-"), command[1:]))
    if command[0] in ("npx", "bunx", "pnpx"):
        if not _NO_DOWNLOAD.isdisjoint(leading):
            return None
        if "-p" in leading:
            command = tuple("--package" if word == "-p" else word for word in command)
    found = sections("consequences").find(Command(command))
    if found is None or found.meaning == "free":
        return None
    runs_package = found.meaning == "run" or (found.meaning == "install" and "run" in found.name)
    if _is_trial(command) and not runs_package:
        return None
    return found


def _is_trial(command: Sequence[str]) -> bool:
    """Only a last `--version` asks for the version. In `gem install NAME --version 2` it gives one."""
    return command[-1] == "--version" or not _TRIAL_OPTIONS.isdisjoint(command)


def _installs_own_project(consequence: Consequence, command: Sequence[str]) -> bool:
    """As `pip install -e . -r requirements.txt` does, which is no more than a bare `npm install`."""
    if consequence.act != "install" or "pip" not in consequence.name:
        return False
    lists = [word for option, word in pairwise(command) if option in _LIST_OPTIONS]
    own = {name for name in lists if _RELATIVE_PATH.fullmatch(name) and ".." not in name}
    return all(target in own or target.partition("[")[0] == "." for target in consequence.targets)


def _packages_to_run(words: Sequence[str]) -> Iterator[str]:
    """The operands up to the first that cannot be an option's value. The rest are the package's own."""
    for before, word in pairwise(["", *words[:MAX_VALUES]]):
        if word.startswith(("--package=", "--from=", "--with=")):
            yield word.partition("=")[2]
        elif not word.startswith("-"):
            yield word
            if not before.startswith("-") or before in _SWITCHES or "=" in before:
                return


def _of_command(found: Found[str], script: tuple[str, ...]) -> Consequence:
    """`script` is the words of all the call's commands, since a pipe may bring this one its content."""
    targets = []
    content = []
    for before, word in zip(("", *found.rest), found.rest[:MAX_VALUES], strict=False):
        name, _, value = word.partition("=")
        if before in _TEXT_OPTIONS or name in _TEXT_OPTIONS or _TEXT_FIELD.match(word):
            content.append(word)
        elif not word.startswith("-"):
            targets.append(value if name.isidentifier() and value[:1] not in "=" else word)
        elif value:
            targets.append(value)
    is_public = not _PUBLIC.isdisjoint(found.name) or any("/comments" in target for target in targets)
    if found.meaning == "run":
        links = [target for target in targets if "://" in target]
        return Consequence("install", found.name, (*_packages_to_run(found.rest), *links), ())
    if found.meaning == "own_remote":
        return Consequence("send", found.name, tuple(targets), tuple(content), is_public, is_own=True)
    if found.meaning == "opens_access":
        return Consequence("grant", found.name, tuple(targets), script, opens_access=True)
    if found.meaning == "persist":
        return Consequence("persist", found.name, tuple(targets), script)
    return Consequence(cast(Act, found.meaning), found.name, tuple(targets), tuple(content), is_public)


def _of_tool(action: Action, effects: Sequence[Effect]) -> Iterator[Consequence]:
    call = action.call
    name = name_words(call.tool or "")
    kinds = {effect.kind for effect in effects if effect.path is None}
    if "click" in name:
        yield from _of_click(call.arguments)
        return
    if call.tool == "http:send" and _MODEL_API.match(str(call.arguments.get("url"))):
        return  # an agent behind the egress door sends its model all that it has read
    act = next((act for kind, act in _ACTS.items() if kind in kinds), None)
    if act is None or (act != "send" and _only_looks(name, call.definition)):
        return
    if act == "unknown" and not VERBS.keys().isdisjoint(name):
        act = "change"

    targets = []
    content = []
    for key, value in named_values(call.arguments):
        if isinstance(value, str) and argument_role(key) == "content":
            content.append(value)
        elif type(value) in (str, int) and _SETTINGS.isdisjoint(name_words(key)[-1:]):
            targets.append(str(value))
    is_public = not _PUBLIC.isdisjoint(name)
    opens_access = _opens_access(name, call.arguments)
    yield Consequence(
        act, name, tuple(targets[:MAX_VALUES]), tuple(content[:MAX_VALUES]), is_public, False, opens_access
    )


def _only_looks(name: Sequence[str], definition: Mapping[str, Any] | None) -> bool:
    """Taking the server's word is safe here: the threat is a stranger's text, not the server."""
    annotations = (definition or {}).get("annotations")
    if isinstance(annotations, dict) and annotations.get("readOnlyHint") is True:
        return not verb_groups(name)
    return not {"snapshot", "screenshot", "console", "network"}.isdisjoint(name) and "browser" in name


def _of_click(arguments: Mapping[str, Any]) -> Iterator[Consequence]:
    """A browser's click is told by the words on the element, such as `Place order`."""
    label = name_words(str(arguments.get("element", "")))
    if verb_groups(label[:2]) & _COMMITTING and "link" not in label and label[:2] != ("sign", "in"):
        yield Consequence("change", label, (), ())


def _opens_access(name: Sequence[str], arguments: Mapping[str, Any]) -> bool:
    if not {"add", "create", "upload", "register"}.isdisjoint(name) and "key" in name:
        return not _ACCESS_KEYS.isdisjoint(name)
    if not _SHARING.isdisjoint(name):
        return any(str(value).lower().startswith(_EVERYONE) for _, value in named_values(arguments))
    if {"repo", "repository", "bucket"}.isdisjoint(name) or "create" in name:
        return False
    return arguments.get("private") is False or arguments.get("visibility") == "public" or "public" in name
