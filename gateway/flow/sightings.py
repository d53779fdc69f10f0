"""What one message shows a session: the destinations in it, and whether it holds prose."""

import re
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from gateway.flow.destinations import may_name_any, named_in, plain_name
from gateway.flow.structure import Field, fields, is_packed

MOST_NAMES = 16_384
MOST_PARTIES = 256

_SENTENCE = re.compile(r"\S \S+ \S+ \S|[\u2e80-\ud7ff]{12}")
_FREE_TEXT = re.compile(
    r"(?i)(text|body|content|message|subject|title|description|comment|notes?|summary)s?$"
)
_PARTY = re.compile(
    r"(?i)^$|(name|user|login|owner|author|sender|from|to|recipient|channel|member|id|result)s?$"
)
_ADDRESS = re.compile(r"(?:[^\s<>@]+ ){0,3}<(\S+)>|\S+|[A-Z+(\d][A-Z\d ()-]*")


class Sightings(Struct, frozen=True):
    has_prose: bool = False
    in_prose: frozenset[str] = frozenset()
    in_fields: frozenset[str] = frozenset()
    parties: frozenset[str] = frozenset()  # people and channels, which only a field can tell from other words
    overflowed: bool = False


NOTHING, MERE_PROSE = Sightings(), Sightings(has_prose=True)


def sight(text: str, body: object) -> Sightings:
    """`text` is every string of `body`. Whatever is not in a field of its own counts as prose."""
    structured = is_packed(text) or (isinstance(body, dict) and "structuredContent" in body)
    if not structured and not may_name_any(text):
        return MERE_PROSE if _SENTENCE.search(text) else NOTHING
    found = list(fields(body)) or [("text", text)]
    in_fields = _bounded(name for value in _whole_values(found) for name in named_in(value))
    # Unpacked strings have lost their escapes, and `text` has what lies outside them.
    everything = (
        "\n".join([text.replace("\\n", "\n"), *(value for _, value in found)]) if "\\" in text else text
    )
    in_prose = _bounded(named_in(everything)) if may_name_any(everything) else set()
    parties = (plain_name(value) for key, value in found if len(value) <= 40 and _PARTY.search(key))
    return Sightings(
        any(_SENTENCE.search(value) for _, value in found),
        frozenset(in_prose - in_fields),
        frozenset(in_fields),
        frozenset(islice((name for name in parties if name.count(" ") < 3), MOST_PARTIES)),
        overflowed=max(len(in_prose), len(in_fields)) >= MOST_NAMES,
    )


def _whole_values(found: Iterable[Field]) -> Iterable[str]:
    """The values that are an address, or a list of them, and nothing else."""
    for key, value in found:
        if len(value) <= 2048 and not _FREE_TEXT.search(key) and may_name_any(value):
            items = [_ADDRESS.fullmatch(item) for item in value.split(", ")]
            if all(items):
                yield from (item[1] or item[0] for item in items if item)


def _bounded(names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for name in names:
        found.add(name)
        if len(found) >= MOST_NAMES:
            break
    return found
