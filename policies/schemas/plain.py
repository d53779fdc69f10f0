"""Clears arguments that plainly fit a plain schema, with no trip to the worker. It never finds a fault."""

from collections.abc import Callable
from typing import Any

MAX_STEPS = 512

_TYPES = {
    str: ("string",),
    int: ("integer", "number"),
    float: ("number",),
    bool: ("boolean",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}
_NOTES = frozenset({"title", "description", "default", "examples", "format", "$comment", "deprecated"})
_DRAFTS = (
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
)
_BOUNDS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], bool]]] = {
    "minimum": ((int, float), lambda value, bound: value >= bound),
    "maximum": ((int, float), lambda value, bound: value <= bound),
    "minLength": ((str,), lambda value, bound: len(value) >= bound),
    "maxLength": ((str,), lambda value, bound: len(value) <= bound),
    "minItems": ((list,), lambda value, bound: len(value) >= bound),
    "maxItems": ((list,), lambda value, bound: len(value) <= bound),
}


def plainly_fits(schema: object, value: object) -> bool:
    """False means only that it takes the worker to tell."""
    try:
        return _Walk().fits(schema, value)
    except RecursionError:
        return False


class _Walk:
    def __init__(self) -> None:
        self._steps = MAX_STEPS

    def fits(self, schema: object, value: object) -> bool:
        if not isinstance(schema, dict):
            return schema is True and self._spend(1)
        return self._spend(1 + len(schema)) and all(self._keeps(key, schema, value) for key in schema)

    def _spend(self, steps: int) -> bool:
        self._steps -= steps
        return self._steps >= 0

    def _keeps(self, keyword: str, schema: dict[str, Any], value: Any) -> bool:
        rule, kind = schema[keyword], type(value)
        if keyword in _NOTES:
            return True
        if isinstance(rule, list) and not self._spend(len(rule) // 8):
            return False
        match keyword, rule:
            case "type", str() | list():
                return any(
                    name in ([rule] if isinstance(rule, str) else rule) for name in _TYPES.get(kind, ())
                )
            case "properties", dict():
                return kind is not dict or all(self.fits(rule.get(name, True), value[name]) for name in value)
            case "additionalProperties", _ if isinstance(named := schema.get("properties", {}), dict):
                return kind is not dict or all(self.fits(rule, value[n]) for n in value if n not in named)
            case "required", list():
                return kind is not dict or all(isinstance(name, str) and name in value for name in rule)
            case "items", dict():
                return kind is not list or all(self.fits(rule, item) for item in value)
            case "enum", list():
                return kind not in (list, dict) and any(type(one) is kind and one == value for one in rule)
            case "anyOf", list():
                return any(self.fits(one, value) for one in rule)
            case "$schema", str():
                return rule in _DRAFTS
            case _, int() | float() if keyword in _BOUNDS:
                kinds, within = _BOUNDS[keyword]
                return kind not in kinds or within(value, rule)
        return False
