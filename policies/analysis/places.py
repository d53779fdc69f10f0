"""Where a tool takes its arguments, by its schema."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

DEEPEST = 6
MOST_PLACES = 64

Steps = tuple[str | int | None, ...]  # as a selector's

_SAMPLES = {"string": "example", "integer": 1, "number": 1, "boolean": False, "null": None}


class Layout(NamedTuple):
    texts: list[Steps]  # the places that take any string
    is_open: bool  # there may be others


def layout(definition: Mapping[str, Any] | None) -> Layout:
    found = list(_texts((definition or {}).get("inputSchema"), ()))
    texts = list(dict.fromkeys(steps for steps in found if steps))
    return Layout(texts[:MOST_PLACES], None in found or () in found or len(texts) > MOST_PLACES)


def required(schema: object, depth: int = 0) -> Any:
    """The least value that fits."""
    if not isinstance(schema, dict) or depth > DEEPEST:
        return "example"
    if choices := _list(schema, "enum") or ([schema["const"]] if "const" in schema else []):
        return choices[0]
    if branches := _list(schema, "anyOf") or _list(schema, "oneOf"):
        return required(branches[0], depth + 1)
    kind = next(iter(_types(schema)), "string")
    if kind == "object":
        names = [name for name in _list(schema, "required") if isinstance(name, str)]
        return {name: required(_properties(schema).get(name), depth + 1) for name in names}
    if kind == "array":
        return [required(schema.get("items"), depth + 1)] if schema.get("minItems") else []
    least = schema.get("minimum")
    return least if isinstance(least, int | float) and least > 1 else _SAMPLES.get(kind)


def put(holder: Any, steps: Steps, value: object, position: int = 0) -> Any:
    """A copy of `holder` with `value` in that place. A wildcard is the item at `position`."""
    if not steps:
        return value
    step = position if steps[0] is None else steps[0]
    if isinstance(step, str):
        members = holder if isinstance(holder, dict) else {}
        return {**members, step: put(members.get(step), steps[1:], value, position)}
    items = [*holder] if isinstance(holder, list) else []
    items += [None] * (min(step, MOST_PLACES) + 1 - len(items))
    items[min(step, MOST_PLACES)] = put(items[min(step, MOST_PLACES)], steps[1:], value, position)
    return items


def _texts(schema: object, steps: Steps) -> Iterator[Steps | None]:
    """None stands for places that the schema leaves open."""
    if not isinstance(schema, dict) or len(steps) > DEEPEST:
        yield None
        return
    if branches := _list(schema, "anyOf") + _list(schema, "oneOf") + _list(schema, "allOf"):
        yield from (place for branch in branches for place in _texts(branch, steps))
    elif not _types(schema):
        yield from (steps, None)
    if "string" in _types(schema):
        yield steps
    if "array" in _types(schema):
        yield from _texts(schema.get("items"), (*steps, None))
    if "object" in _types(schema):
        others = schema.get("additionalProperties", False if "properties" in schema or branches else None)
        if others is not False or "patternProperties" in schema:
            yield None
        for name, member in _properties(schema).items():
            yield from _texts(member, (*steps, name))


def _types(schema: Mapping[str, Any]) -> list[str]:
    named = schema.get("type", "object" if "properties" in schema else [])
    return [kind for kind in (named if isinstance(named, list) else [named]) if isinstance(kind, str)]


def _list(schema: Mapping[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []


def _properties(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    return value if isinstance(value := schema.get("properties"), dict) else {}
