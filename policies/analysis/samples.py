"""Makes sample values that pass the checks that a proof ignores: schemas, `done_when` and limits."""

import contextlib
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from gatewright.policies.analysis.automata import TooIntricateError, automaton, shortest
from gatewright.policies.analysis.places import MAX_DEPTH, MAX_PLACES, listed, properties, put, types
from gatewright.policies.call import Call, Session
from gatewright.policies.contracts import Contracts
from gatewright.policies.matching.comparisons import Above, Below, Matching, OneOf, Test
from gatewright.policies.policy import Policy

MAX_TEXT_LENGTH = 4096

_CONSTANTS = {"boolean": False, "null": None}


def least(schema: object, depth: int = 0) -> Any:
    """The least value that fits a JSON Schema."""
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return "example"
    if choices := listed(schema, "enum") or ([schema["const"]] if "const" in schema else []):
        return choices[0]
    kind = next(iter(types(schema)), None)
    branches = listed(schema, "anyOf") or listed(schema, "oneOf") or listed(schema, "allOf")
    if branches and not properties(schema):
        return least(branches[0], depth + 1)
    if kind == "object":
        names = [name for name in listed(schema, "required") if isinstance(name, str)]
        return {name: least(properties(schema).get(name), depth + 1) for name in names}
    if kind == "array":
        count = min(int(_number(schema, "minItems") or 0), MAX_PLACES if depth < 2 else 2)
        return [least(schema.get("items"), depth + 1)] * count
    if kind in ("integer", "number"):
        return _number_for(schema)
    return _CONSTANTS[kind] if kind in _CONSTANTS else _text_for(schema)


def with_amounts(policy: Policy, call: Call) -> Mapping[str, Any]:
    """Its arguments. A limit refuses a call that does not say how much it takes."""
    arguments = call.arguments
    for limit in (charge.limit for charge in policy.charges(policy.reduce(call), Session())):
        if limit.sum and not limit.sum.find(arguments):
            arguments = put(arguments, limit.sum.steps, 1 if limit.max >= 1 else 0)
    return arguments


def success(policy: Policy, call: Call) -> dict[str, Any] | None:
    """A result that meets the tool's `done_when`, if it has one."""
    contract = Contracts(policy.loaded.whole).of(call.server, call.tool or "")
    parts: dict[str, Any] = {}
    for comparison in contract.done_when:
        parts = put(parts, comparison.selector.steps, _passing(comparison.tests))
    if not parts:
        return None
    result = {"content": [{"type": "text", "text": parts.pop("text", "ok")}]}
    return result | {"structuredContent" if name == "json" else name: part for name, part in parts.items()}


def _passing(tests: Sequence[Test]) -> Any:
    choices = [choice for test in tests if isinstance(test, OneOf) for _, choice in test.choices]
    bounds = [test.bound for test in tests if isinstance(test, Above | Below)]
    values = [*sorted(choices, key=repr), *(bound + step for bound in bounds for step in (1, -1))]
    values += [sum(bounds) / len(bounds)] if bounds else []
    values = [_plain(value) if isinstance(value, Decimal) else value for value in values]
    values.append(_matching([f".*(?:{test.regex}).*" for test in tests if isinstance(test, Matching)]))
    return next((value for value in values if all(test(value) for test in tests)), None)


def _number_for(schema: Mapping[str, Any]) -> float:
    low, high = _number(schema, "minimum"), _number(schema, "maximum")
    above, below = _number(schema, "exclusiveMinimum"), _number(schema, "exclusiveMaximum")
    floor = max((bound for bound in (low, above) if bound is not None), default=None)
    ceiling = min((bound for bound in (high, below) if bound is not None), default=None)
    value = 1 if floor is None or floor < 1 else floor + (floor == above)
    if ceiling is None or value < ceiling or value == high:
        return value
    return ceiling - (ceiling == below) if floor is None or ceiling != below else (floor + ceiling) / 2


def _text_for(schema: Mapping[str, Any]) -> str:
    shortest_length = max(0, min(int(_number(schema, "minLength") or 0), MAX_TEXT_LENGTH))
    if isinstance(pattern := schema.get("pattern"), str) and len(pattern) <= MAX_TEXT_LENGTH:
        return _matching([f".*(?:{pattern}).*", f".{{{max(shortest_length, 1)},}}"]) or "example"
    return "example".ljust(shortest_length, "s")[: int(_number(schema, "maxLength") or MAX_TEXT_LENGTH)]


def _matching(patterns: Sequence[str]) -> str | None:
    with contextlib.suppress(TooIntricateError, ValueError):  # a server's pattern need not be a regex at all
        return shortest([machine for pattern in patterns if (machine := automaton(pattern))], [])
    return None


def _number(schema: Mapping[str, Any], key: str) -> float | None:
    value = schema.get(key)
    return (
        value
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18
        else None
    )


def _plain(number: Decimal) -> float:
    return int(number) if number == int(number) else float(number)
