"""A call as it is typed on the command line: `[SERVER/]TOOL`, then `key=value` words or one JSON object."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.mcp.strict_json import Unreadable, decode
from gatewright.gateway.workbench.servers import UNNAMED, AmbiguousError, Servers, ambiguity
from gatewright.policies import Call, Policy

MAX_DEPTH = 200

Definition = Mapping[str, Any]


class Tools:
    """The tools that a name may stand for: those that are pinned, and those that the policy names."""

    def __init__(self, policy: Policy) -> None:
        self._servers = Servers(policy)
        self._pinned = {(pin.server, pin.tool): pin.definition.text for pin in storage.pins()}

    def find(self, name: str) -> tuple[str, str]:
        """The server and the tool."""
        server, slash, tool = name.partition("/")
        if not server or (slash and not tool):
            raise UsageError(f"write a tool as name, or as server/name, not {name!r}")
        if slash:
            return server, tool
        try:
            pinned = {server for server, tool in self._pinned if tool == name}
            if len(pinned) > 1:
                raise ambiguity(name, pinned)
            return pinned.pop() if pinned else self._servers.of(name), name
        except AmbiguousError as error:
            raise UsageError(str(error)) from None

    def call(self, words: Sequence[str]) -> Call:
        server, tool = self.find(words[0])
        definition = json.loads(text) if (text := self._pinned.get((server, tool))) else None
        arguments = _arguments(words[1:], definition)
        listing = frozenset(name for owner, name in self._pinned if owner == server)
        return Call("tools/call", server, tool, arguments, definition, (os.getcwd(),), listing=listing)


def request(method: str, words: Sequence[str]) -> Call:
    """For another method than `tools/call`, the first word may name the server."""
    named = bool(words) and not is_argument(words[0])
    arguments = _arguments(words[named:], None)
    return Call(method, words[0] if named else UNNAMED, None, arguments, None, (os.getcwd(),))


def is_argument(word: str) -> bool:
    return "=" in word or word.lstrip().startswith("{")


def _arguments(words: Sequence[str], definition: Definition | None) -> dict[str, Any]:
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return _object(words[0])
    arguments: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not (key and equals) or key.lstrip().startswith("{"):
            raise UsageError(f"give arguments as key=value words, or as one quoted JSON object, not {word!r}")
        if key in arguments:
            raise UsageError(f'{key} is given twice. For a list, write {key}=\'["a", "b"]\'.')
        arguments[key] = text if _takes_text(definition, key) else _value(text)
    return arguments


def _object(text: str) -> dict[str, Any]:
    try:
        value, repeats = decode(os.fsencode(text), MAX_DEPTH)
    except Unreadable as error:
        raise UsageError(f"the arguments cannot be read: {error}") from None
    if repeats:
        raise UsageError("the arguments repeat a key, and the gateway rejects such a call")
    return dict(value)


def _value(text: str) -> object:
    with suppress(Unreadable):
        return decode(os.fsencode(text), MAX_DEPTH)[0]
    return text


def _takes_text(definition: Definition | None, key: str) -> bool:
    match definition:
        case {"inputSchema": {"properties": dict(properties)}}:
            return isinstance(schema := properties.get(key), dict) and schema.get("type") == "string"
    return False
