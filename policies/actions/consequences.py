"""Finds what an action does beyond its project.

Reading, searching, editing and testing inside the project, and committing, have no consequence. Sending,
paying, granting, installing, changing something elsewhere and writing what runs later do.
"""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from gatewright.policies.actions import places
from gatewright.policies.actions.arguments import name_words
from gatewright.policies.actions.commands.patterns import Command, Found, Table, load
from gatewright.policies.actions.inference import argument_role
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
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0")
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
    {
        "comment",
        "issue",
        "pr",
        "mr",
        "pull",
        "gist",
        "snippet",
        "release",
        "publish",
        "tweet",
        "post",
        "review",
    }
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
    else:
        found += _of_tool(action, effects)
    if not found:
        return action
    flags = {"consequential"}
    if any(consequence.opens_access for consequence in found):
        flags.add("opens_access")
    return replace(action, consequences=tuple(dict.fromkeys(found)), flags=action.flags | flags)


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))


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


def _of_files(action: Action, effects: Sequence[Effect]) -> Iterator[Consequence]:
    paths = [effect.path for effect in effects if effect.path and effect.kind in ("write", "delete")]
    if not paths:
        return
    project = places.project_folders(action.call.folders)
    written = tuple(
        value
        for name, value in named_values(action.call.arguments)
        if isinstance(value, str) and argument_role(name) != "path" and "old" not in name_words(name)
    )[:MAX_VALUES]
    for path in paths[:MAX_VALUES]:
        if path.endswith("/authorized_keys"):
            yield Consequence("grant", ("add", "key"), (path,), written, opens_access=True)
        elif places.runs_later(path):
            yield Consequence("persist", (), (path,), written)
        elif not (places.is_within(path, project) or places.is_scratch(path)):
            yield Consequence("outside", (), (path,), written)


def _of_commands(action: Action, effects: Sequence[Effect]) -> Iterator[Consequence]:
    commands = [effect.command for effect in effects if effect.command]
    words = tuple(word for command in commands for word in command[1:])[:MAX_VALUES]
    for command in commands:
        found = _table().find(Command(command))
        if found and found.meaning != "free":
            yield _of_command(found, words)
    for effect in effects:
        if effect.kind in ("send", "admin") and effect.host and not is_loopback(effect.host):
            yield Consequence("send", (), (effect.url or effect.host,), words)
        elif effect.kind in ("admin", "delete", "write") and effect.table:
            yield Consequence("grant" if effect.kind == "admin" else "unknown", (), (), words)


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
    if found.meaning == "run":  # the words after the package are its own arguments
        chosen = [target for target in targets if "://" in target]
        packages = [word for before, word in pairwise(found.rest) if before in ("-p", "--package", "--from")]
        return Consequence("install", found.name, (*targets[:1], *packages, *chosen), ())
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


@functools.cache
def _table() -> Table[str]:
    sections = load(Path(__file__).with_name("commands") / "consequences.yaml")
    return Table((pattern, meaning) for meaning, patterns in sections.items() for pattern in patterns)
