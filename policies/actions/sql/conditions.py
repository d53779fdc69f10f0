"""Detects a WHERE clause that selects every row, such as `id = id`."""

import operator
from collections.abc import Callable
from typing import Any

from sqlglot import exp

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    exp.EQ: operator.eq,
    exp.NullSafeEQ: operator.eq,
    exp.Is: operator.eq,
    exp.NEQ: operator.ne,
    exp.NullSafeNEQ: operator.ne,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
}


def takes_every_row(condition: exp.Expression | None) -> bool:
    return condition is None or _can_always_be(condition, True)


def _can_always_be(node: Any, truth: bool) -> bool:
    """Whether `node` may come to `truth` whatever the row holds."""
    while isinstance(node, exp.Paren | exp.Where):
        node = node.this
    if isinstance(node, exp.Not):
        return _can_always_be(node.this, not truth)
    if isinstance(node, exp.And | exp.Or):
        parts = list(node.flatten())
        if isinstance(node, exp.Or) != truth:
            return all(_can_always_be(part, truth) for part in parts)
        return any(_can_always_be(part, truth) for part in parts) or _has_opposites(parts)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return _can_always_be(node.this, (node.expression.this == truth) != bool(node.args.get("negate")))
    if (known := _value(node)) is not None:
        return known == truth
    if isinstance(node, exp.DPipe):  # MySQL's OR
        return _can_always_be(node.expression, truth) and not node.this.find(exp.Literal)
    return not node.find(exp.Column)  # with no column, it takes all rows or none


def _value(node: Any) -> bool | None:
    if (number := _number(node)) is not None:
        return bool(number)
    if isinstance(node, exp.Like | exp.ILike) and node.expression.is_string:
        return not node.args.get("negate") if set(node.expression.name) == {"%"} else None
    if isinstance(node, exp.In) and node.this in node.expressions:
        return True
    if compare := _COMPARISONS.get(type(node)):
        left, right = node.this.unnest(), node.expression.unnest()
        numbers = (0.0, 0.0) if left == right else (_number(left), _number(right))
        if None not in numbers:
            return compare(*numbers) != bool(node.args.get("negate"))
    return None


def _number(node: Any) -> float | None:
    if isinstance(node, exp.Boolean):
        return float(node.this)
    if isinstance(node, exp.Literal) and not node.is_string and node.name.isdecimal() and len(node.name) < 16:
        return float(node.name)
    return None


def _has_opposites(parts: list[Any]) -> bool:
    """As in `a IS NULL OR a IS NOT NULL`."""
    seen = set()
    for part in parts:
        negated = isinstance(part, exp.Not)
        part = part.this.unnest() if negated else part
        negated ^= isinstance(part, exp.NEQ) or bool(part.args.get("negate"))
        if isinstance(part, exp.EQ | exp.NEQ | exp.Is):
            part = (isinstance(part, exp.Is), part.this, part.expression)
        if (part, not negated) in seen:
            return True
        seen.add((part, negated))
    return False
