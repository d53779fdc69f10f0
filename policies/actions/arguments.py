"""Lists every string in a call's arguments, however deeply it is nested."""

import functools
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gatewright.policies.actions.selectors import Place
from gatewright.policies.call import UndecidableError

MAX_STRINGS = 100_000
MAX_PLACE_DEPTH = 32  # no selector needs more, and JSON in a string can nest without limit

# The arguments by which one tool offers several operations.
CHOOSERS = ("method", "action", "operation", "op", "verb", "subcommand", "subCommand", "http_method")

_TEXTUAL = (str, dict, list)  # what is, or can hold, a string
_JSON = re.compile(r"\s*[\[{]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")


class Argument(NamedTuple):
    place: Place
    name: str  # the nearest key above it; empty for a string that is itself a key
    text: str


def strings(arguments: Mapping[str, Any], is_content: Callable[[Argument], bool]) -> list[Argument]:
    """Lists values and keys. JSON inside a string is searched too, since some servers unpack it."""
    found: list[Argument] = []
    pending: list[tuple[Place, str, Any]] = [((), "", arguments)]
    for place, name, value in pending:
        above = place[:MAX_PLACE_DEPTH]
        if isinstance(value, str):
            argument = Argument(place, name, value)
            found.append(argument)
            if _JSON.match(value) and not is_content(argument):
                pending.append((place, name, _unpack(value)))
        elif isinstance(value, list):
            pending += [((*above, i), name, v) for i, v in enumerate(value) if isinstance(v, _TEXTUAL)]
        elif isinstance(value, (dict, Mapping)):
            # Keys can be data, as in {"files": {"a/b.txt": "…"}}, but plain words are field names.
            found += [Argument(place, "", key) for key in value if not key.isidentifier()]
            pending += [((*above, k), k, v) for k, v in value.items() if isinstance(v, _TEXTUAL)]
        if len(pending) + len(found) > 2 * MAX_STRINGS:
            raise UndecidableError(f"the arguments hold more than {MAX_STRINGS:,} strings, lists and objects")
    return found


def chosen_operations(arguments: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(arguments[key]) for key in CHOOSERS if arguments.get(key)}


def schema_properties(definition: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """The arguments that a tool's definition offers, each with its schema."""
    return member(member(definition, "inputSchema"), "properties")


def member(value: object, key: str) -> Mapping[str, Any]:
    """`value[key]` if both are objects, and otherwise an empty one."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def name_words(name: str) -> tuple[str, ...]:
    """`sendEmail`, `send_email` and `SEND-EMAIL` are the same two words."""
    return _words(name[:128])


@functools.lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _unpack(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
