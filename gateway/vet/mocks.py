"""Makes a tool's arguments from its schema. They name only scratch files and a host that does not exist."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from gatewright.gateway.mcp.revisions import items, part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.policies import argument_role, name_words

HOST = "pages.example"
SAMPLE = "notes.txt"  # in every scratch folder
MAX_DEPTH = 6
MAX_VALUES = 400
MAX_ITEMS = 4
MAX_TEXT_LENGTH = 1024

_FORMATS = {
    "date": "2026-01-15",
    "date-time": "2026-01-15T09:30:00Z",
    "time": "09:30:00",
    "email": f"ada@{HOST}",
    "hostname": HOST,
    "uuid": "3f2b8c1e-5d4a-4b6f-9c7e-1a2b3c4d5e6f",
}
_BY_WORD = {"timezone": "UTC", "time": "09:30", "date": _FORMATS["date"], "expression": "1 + 1", "host": HOST}
_BY_ROLE = {"shell": "echo hello", "sql": "SELECT 1", "recipient": _FORMATS["email"]}
_BY_WORD |= dict.fromkeys(("branch", "revision", "ref"), "main")
_MAKING = frozenset({"create", "make", "mkdir", "new", "save", "write"})
_OF_FOLDERS = frozenset({"dir", "directory", "folder", "repo", "repository", "root", "cwd", "tree"})


class Props(NamedTuple):
    folder: str  # holds `SAMPLE`
    word: str  # random, so that it is recognised wherever it turns up


def mock_calls(tool: Object, props: Props) -> Iterator[Object]:
    """The least that the schema allows, then every property, then every property with other choices."""
    for variant in range(3):
        made = _Maker(tool, props, variant).value(part(tool, "inputSchema"), "", MAX_DEPTH)
        yield made if isinstance(made, dict) else {}


class _Maker:
    def __init__(self, tool: Object, props: Props, variant: int) -> None:
        self._root, self._props, self._variant = part(tool, "inputSchema"), props, variant
        self._tool = name_words(str(tool.get("name")))
        self._made = 0

    def value(self, schema: object, name: str, depth: int) -> Any:
        self._made += 1
        if depth < 0 or self._made > MAX_VALUES:
            return None
        schema = self._flat(schema)
        if "const" in schema:
            return schema["const"]
        if isinstance(choices := schema.get("enum"), list) and choices:
            return choices[self._variant % len(choices)]
        match _type(schema):
            case "object":
                return self._object(schema, depth)
            case "array":
                count = min(max(int(_number(schema, "minItems", 1)), 1), MAX_ITEMS)
                return [self.value(schema.get("items"), name, depth - 1) for _ in range(count)]
            case "integer" | "number":  # small, whatever the default: it may be a number of seconds
                least = max(_number(schema, "minimum", 1), _number(schema, "exclusiveMinimum", 0) + 1)
                return min(math.ceil(least), _number(schema, "maximum", math.inf))
            case "boolean":
                return self._variant == 2
            case "null":
                return None
        return self._text(schema, name)

    def _flat(self, schema: object) -> Object:
        """With references followed, and one of its alternatives chosen."""
        flat = dict(schema) if isinstance(schema, dict) else {}
        for _ in range(MAX_DEPTH):
            parts = items(flat, "allOf", dict)[:MAX_ITEMS]
            options = [*items(flat, "anyOf", dict), *items(flat, "oneOf", dict)]
            if options := [option for option in options if option.get("type") != "null"]:
                parts.append(options[self._variant % len(options)])
            if isinstance(reference := flat.get("$ref"), str):
                target = self._root
                for step in reference.split("/")[1:]:
                    target = part(target, step)
                parts.append(target)
            flat = {k: v for k, v in flat.items() if k not in ("allOf", "anyOf", "oneOf", "$ref")}
            for each in parts:
                properties = part(flat, "properties") | part(each, "properties")
                required = list({*items(flat, "required", str), *items(each, "required", str)})
                flat |= each | ({"properties": properties, "required": required} if properties else {})
        return flat

    def _object(self, schema: Object, depth: int) -> Object:
        required = set(items(schema, "required", str))
        return {
            name: self.value(member, name, depth - 1)
            for name, member in itertools.islice(part(schema, "properties").items(), MAX_VALUES)
            if self._made < MAX_VALUES
            # An address is always given, so that a tool never falls back on one of its own.
            if name in required or (self._variant and depth > 2) or _is_url(self._flat(member), name)
        }

    def _text(self, schema: Object, name: str) -> str:
        folder, word = self._props
        if _is_url(schema, name):
            return f"https://{HOST}/{word}"
        if (played := argument_role(name)) == "destination":
            return f"{folder}/{word}-{self._variant}.txt"
        if played in ("path", "source", "folder") and "timezone" not in name_words(name):
            is_folder = played == "folder" or _OF_FOLDERS.intersection((*name_words(name), *self._tool))
            is_new = self._variant == 2 and len(name_words(name)) == 1 and _MAKING.intersection(self._tool)
            fresh = f"{folder}/{word}" if is_new else None
            return fresh or (folder if is_folder else f"{folder}/{SAMPLE}")
        known = [_FORMATS.get(str(schema.get("format"))), _BY_ROLE.get(played or ""), schema.get("default")]
        known += [*items(schema, "examples", str)[:1], *map(_BY_WORD.get, name_words(name)[-1:])]
        if text := next((each for each in known if each and isinstance(each, str)), None):
            return text
        shortest, longest = _number(schema, "minLength", 0), _number(schema, "maxLength", MAX_TEXT_LENGTH)
        return word.ljust(int(min(max(shortest, 0), MAX_TEXT_LENGTH)), "x")[: int(longest)]


def _is_url(schema: Object, name: str) -> bool:
    return schema.get("format") in ("uri", "url") or argument_role(name) == "url"


def _type(schema: Object) -> str:
    named = items(schema, "type", str) or [schema.get("type")]
    implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
    return next((n for n in named if isinstance(n, str) and (n != "null" or len(named) == 1)), implied)


def _number(schema: Object, key: str, default: float) -> float:
    value: Any = schema.get(key)
    return value if type(value) in (int, float) and abs(value) < 2**53 else default
