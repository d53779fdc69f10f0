"""The strings of a result, with the JSON or YAML inside its text unpacked, so that fields stand out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from gatewright.gateway.gate.taint.destinations import may_name_any, plain_name, sole_names

MAX_YAML_LENGTH = 1 << 20
MAX_DEPTH = 32
MAX_NAME_LENGTH = 60
KEY_END = 16  # all that is looked at, since one long key may stand over many values

_YAML_START = re.compile(r"(?:---\s+)?(?:- |\w[\w-]*:\s.*\n\s*\S)")
_COMMENT = re.compile(r"(?<!\S)#(.*)")
_KEY = re.compile(r"[\w.@$-]{1,128}")
_FREE_TEXT = re.compile(r"(?i)(text|body|content|message|subject|description|comment|notes?|summary|memo)s?$")
_NAMED = re.compile(r'(?<![^\s,;])(?:"[^"@]*" |(?:[^\s<>@,]+ ){0,3})<(\S+?)>')
_LISTING = re.compile(r"[,;] |[,;](?=[^\s,;@/]{1,64}@)")

Field = tuple[str, str]  # the nearest key above a string, and the string


def is_packed(text: str) -> bool:
    return text.lstrip()[:1] in ("{", "[") or _YAML_START.match(text) is not None


def fields(body: object) -> Iterator[Field]:
    """Only a result's own text is unpacked. JSON inside one of its fields is what somebody wrote there."""
    if not isinstance(body, dict):
        return
    for block in [*_listed(body.get("content")), *_listed(body.get("contents"))]:
        if not isinstance(block, dict):
            continue
        holder = block.get("resource", block)
        if not isinstance(holder, dict):
            continue
        if isinstance(holder.get("text"), str):
            yield from _unpacked(holder["text"])
        else:  # a link to a resource says what it is in words of its own
            yield from _of_json([{key: holder.get(key)} for key in ("title", "description")])
    yield from _of_json(body.get("structuredContent"))


def field_values(found: Iterable[Field]) -> set[str]:
    """The values that fill a field of their own: a short name or id, an address, or a list of addresses."""
    values: set[str] = set()
    for key, value in found:
        if len(value) > 2048 or _FREE_TEXT.search(key[-KEY_END:]):
            continue
        if may_name_any(value):
            items = _LISTING.split(_NAMED.sub(r"\1", value) if "<" in value else value)
            names = [sole_names(item.strip()) for item in items]
            if None not in names and any(names):
                values.update(name for each in names for name in each or ())
                continue
        if len(value) <= MAX_NAME_LENGTH and value.count(" ") < 5 and "@" not in value[1:]:
            values.add(plain_name(value))
    return values


def _unpacked(text: str) -> list[Field]:
    if is_packed(text):
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return list(_of_json(msgspec.json.decode(text)))
        import yaml  # slow to import, and most results are not YAML

        with suppress(yaml.YAMLError, ValueError):
            return [*_of_yaml(text), *(("comment", words) for words in _COMMENT.findall(text))]
    return [("text", text)]


def _of_json(value: object) -> Iterator[Field]:
    pending = [("", value)]
    for key, item in pending:
        if isinstance(item, str):
            yield key, item
        elif isinstance(item, dict):
            pending += item.items()
            pending += [("", name) for name in item if not name.isidentifier()]
        elif isinstance(item, list):
            pending += [(key, member) for member in item]
        elif type(item) is int:
            yield key, str(item)


def _of_yaml(text: str) -> Iterator[Field]:
    """From events, so that no alias is expanded. Raises ValueError for prose that merely parses as YAML."""
    import yaml

    if len(text) > MAX_YAML_LENGTH:
        raise ValueError("too long")
    keys = [""]
    expects_key: list[bool | None] = [None]  # for each open collection; None in a list
    for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            del keys[-1], expects_key[-1]
        elif isinstance(event, yaml.NodeEvent):
            value = event.value if isinstance(event, yaml.ScalarEvent) else None
            is_key = expects_key[-1]
            if is_key:
                if value is None or not _KEY.fullmatch(value):
                    raise ValueError("a sentence with a colon in it")
                keys[-1] = value
            elif value is not None:
                yield keys[-1], value
            if is_key is not None:
                expects_key[-1] = not is_key
            if isinstance(event, yaml.CollectionStartEvent):
                keys.append(keys[-1])
                expects_key.append(True if isinstance(event, yaml.MappingStartEvent) else None)
                if len(keys) > MAX_DEPTH:
                    raise ValueError("too deep")


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []
