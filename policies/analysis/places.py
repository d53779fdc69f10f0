"""Finds where a tool takes its arguments, by its input schema."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

MAX_DEPTH = 6
MAX_PLACES = 64
MAX_REFERENCES = 200

Steps = tuple[str | int | None, ...]  # as a selector's

_STORES = ("$defs", "definitions")
_STRUCTURE = frozenset({"type", "properties", "items", "anyOf", "oneOf", "allOf"})


class Layout(NamedTuple):
    texts: list[Steps]  # the places that take any string
    is_open: bool  # there may be others


def layout(definition: Mapping[str, Any] | None) -> Layout:
    found = list(_texts(input_schema(definition), ()))
    texts = list(dict.fromkeys(steps for steps in found if steps))
    return Layout(texts[:MAX_PLACES], None in found or () in found or len(texts) > MAX_PLACES)


def input_schema(definition: Mapping[str, Any] | None) -> object:
    """With references into its own `$defs` written out. Those that recur, or are too many, stay."""
    root, budget = (definition or {}).get("inputSchema"), iter(range(MAX_REFERENCES))
    if not isinstance(root, dict):
        return root
    named = {
        f"#/{key}/{name}": member
        for key in _STORES
        if isinstance(root.get(key), dict)
        for name, member in root[key].items()
        if isinstance(member, dict)
    }

    def inline(node: object, within: tuple[str, ...], depth: int) -> object:
        if isinstance(node, list) and depth < 4 * MAX_DEPTH:
            return [inline(item, within, depth + 1) for item in node]
        if not isinstance(node, dict) or depth >= 4 * MAX_DEPTH:
            return node
        reference = node.get("$ref")
        if isinstance(reference, str) and reference in named and reference not in within:
            is_alone = not node.keys() & _STRUCTURE
            if is_alone and next(budget, None) is not None:
                return inline(named[reference], (*within, reference), depth + 1)
        return {key: inline(member, within, depth + 1) for key, member in node.items()}

    return (
        inline({key: member for key, member in root.items() if key not in _STORES}, (), 0) if named else root
    )


def put(holder: Any, steps: Steps, value: object, position: int = 0) -> Any:
    """A copy of `holder` with `value` in that place. A wildcard is the item at `position`."""
    if not steps:
        return value
    step = position if steps[0] is None else steps[0]
    if isinstance(step, str):
        members = holder if isinstance(holder, dict) else {}
        return {**members, step: put(members.get(step), steps[1:], value, position)}
    items = [*holder] if isinstance(holder, list) else []
    items += [None] * (min(step, MAX_PLACES) + 1 - len(items))
    items[min(step, MAX_PLACES)] = put(items[min(step, MAX_PLACES)], steps[1:], value, position)
    return items


def _texts(schema: object, steps: Steps) -> Iterator[Steps | None]:
    """None stands for places that the schema leaves open."""
    if not isinstance(schema, dict) or len(steps) > MAX_DEPTH:
        yield None
        return
    if "$ref" in schema:
        yield None
    if branches := listed(schema, "anyOf") + listed(schema, "oneOf") + listed(schema, "allOf"):
        yield from (place for branch in branches for place in _texts(branch, steps))
    elif not types(schema):
        yield from (steps, None)
    if "string" in types(schema):
        yield steps
    if "array" in types(schema):
        yield from _texts(schema.get("items"), (*steps, None))
    if "object" in types(schema):
        others = schema.get("additionalProperties", False if "properties" in schema or branches else None)
        if others is not False or "patternProperties" in schema:
            yield None
        for name, member in properties(schema).items():
            yield from _texts(member, (*steps, name))


def types(schema: Mapping[str, Any]) -> list[str]:
    named = schema.get("type", "object" if "properties" in schema else [])
    return [kind for kind in (named if isinstance(named, list) else [named]) if isinstance(kind, str)]


def listed(schema: Mapping[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []


def properties(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    return value if isinstance(value := schema.get("properties"), dict) else {}
