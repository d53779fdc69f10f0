"""What one message shows a session: the destinations in it, and whether it holds prose."""

import re
from collections.abc import Iterable
from itertools import islice

from gatewright.gateway.gate.taint.destinations import may_name_any, named_in, plain_name, sole_names
from gatewright.gateway.gate.taint.seen import MERE_PROSE, NOTHING, Sightings
from gatewright.gateway.gate.taint.structure import Field, fields, is_packed

MAX_NAMES = 16_384
MAX_PARTIES = 256
KEY_END = 16  # all that is looked at, since one long key may stand over many values

_SENTENCE = re.compile(r"\S(?:[^\S\n]++\S++){3}|[\u2e80-\ud7ff]{12}")
_FREE_TEXT = re.compile(
    r"(?i)(text|body|content|message|subject|title|description|comment|notes?|summary)s?$"
)
_PARTY = re.compile(
    r"(?i)^$|(name|user|login|owner|author|sender|from|to|recipient|channel|member|id|result)s?$"
)
_NAMED = re.compile(r'(?<![^\s,;])(?:"[^"@]*" |(?:[^\s<>@,]+ ){0,3})<(\S+?)>')
_LISTING = re.compile(r"[,;] |[,;](?=[^\s,;@/]{1,64}@)")


def sight(text: str, body: object) -> Sightings:
    """`text` is every string of `body`. Whatever is not in a field of its own counts as prose."""
    structured = is_packed(text) or (isinstance(body, dict) and "structuredContent" in body)
    if not structured and not may_name_any(text):
        return MERE_PROSE if _SENTENCE.search(text) else NOTHING
    found = list(fields(body)) or [("text", text)]
    in_fields = _bounded(_whole_values(found))
    # Unpacked strings have lost their escapes, and `text` has what lies outside them.
    everything = (
        "\n".join([text.replace("\\n", "\n"), *(value for _, value in found)]) if "\\" in text else text
    )
    in_prose = _bounded(named_in(everything)) if may_name_any(everything) else set()
    parties = (
        plain_name(value) for key, value in found if len(value) <= 40 and _PARTY.search(key[-KEY_END:])
    )
    return Sightings(
        any(_SENTENCE.search(value) for _, value in found),
        frozenset(in_prose - in_fields),
        frozenset(in_fields),
        frozenset(islice((name for name in parties if name.count(" ") < 3), MAX_PARTIES)),
        overflowed=max(len(in_prose), len(in_fields)) >= MAX_NAMES,
    )


def _whole_values(found: Iterable[Field]) -> Iterable[str]:
    """The names in values that are an address, or a list of them, and nothing else."""
    for key, value in found:
        if len(value) <= 2048 and not _FREE_TEXT.search(key[-KEY_END:]) and may_name_any(value):
            items = _LISTING.split(_NAMED.sub(r"\1", value) if "<" in value else value)
            if None not in (names := [sole_names(item.strip()) for item in items]):
                yield from (name for each in names for name in each or ())


def _bounded(names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for name in names:
        found.add(name)
        if len(found) >= MAX_NAMES:
            break
    return found
