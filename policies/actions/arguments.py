"""Every string in a call's arguments, wherever it sits."""

import functools
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from policies.actions.selectors import Place
from policies.call import UndecidableError

MOST_STRINGS = 100_000

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")


class Argument(NamedTuple):
    place: Place
    name: str  # the nearest key above it; empty for a string that is itself a key
    text: str


def strings(arguments: Mapping[str, Any]) -> list[Argument]:
    """Values, nested keys, and the insides of JSON in a string, which some servers unpack."""
    found: list[Argument] = []
    pending: list[tuple[Place, str, Any]] = [((key,), key, value) for key, value in arguments.items()]
    for place, name, value in pending:
        if isinstance(value, str):
            found.append(Argument(place, name, value))
            if (unpacked := _unpack(value)) is not None:
                pending.append((place, name, unpacked))
        elif isinstance(value, Mapping):
            # Keys can be data, as in {"files": {"a/b.txt": "…"}}, but plain words are field names.
            found += [Argument(place, "", key) for key in value if not key.isidentifier()]
            pending += [((*place, k), k, v) for k, v in value.items() if isinstance(v, str | dict | list)]
        elif isinstance(value, list):
            pending += [
                ((*place, i), name, v) for i, v in enumerate(value) if isinstance(v, str | dict | list)
            ]
        if len(pending) + len(found) > 2 * MOST_STRINGS:
            raise UndecidableError(
                f"the arguments hold more than {MOST_STRINGS:,} strings, lists and objects"
            )
    return found


def words(name: str) -> tuple[str, ...]:
    """`sendEmail`, `send_email` and `SEND-EMAIL` are the same two words."""
    return _words(name[:128])


@functools.lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _unpack(text: str) -> Any:
    if len(text) > 65_536 or not text.lstrip().startswith(("[", "{")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
