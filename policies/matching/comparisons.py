"""Tests on a call's arguments. Each is true, false, or None for unknown."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.matching.patterns import compile_regex, encode_for_regex

Truth = bool | None


class OneOf(Struct, frozen=True):
    choices: frozenset[tuple[type, object]]  # each with its type, since True == 1
    types: frozenset[type]

    def __call__(self, value: Any) -> Truth:
        value = comparable(value)
        if type(value) not in self.types:
            return None
        return (type(value), value) in self.choices


class Matching(Struct, frozen=True):
    regex: str

    def __call__(self, value: Any) -> Truth:
        if not isinstance(value, str):
            return None
        return _compiled(self.regex).search(encode_for_regex(value)) is not None


class Above(Struct, frozen=True):
    bound: Decimal

    def __call__(self, value: Any) -> Truth:
        number = as_number(value)
        if number is None:
            return None
        return number > self.bound


class Below(Struct, frozen=True):
    bound: Decimal

    def __call__(self, value: Any) -> Truth:
        number = as_number(value)
        if number is None:
            return None
        return number < self.bound


Test = OneOf | Matching | Above | Below

_compiled = functools.lru_cache(maxsize=16_384)(compile_regex)


class Comparison(Struct, frozen=True):
    selector: Selector
    tests: tuple[Test, ...]

    def truth(self, arguments: Mapping[str, Any]) -> Truth:
        """Tests the selected values. If they disagree it is unknown, which fires a deny and no allow."""
        values = self.selector.find_with_gaps(arguments)
        truths = {every(test(value) for test in self.tests) for value in values}
        return truths.pop() if len(truths) == 1 else None


def every(truths: Iterable[Truth]) -> Truth:
    """Three-valued AND."""
    found = set(truths)
    if False in found:
        return False
    if None in found:
        return None
    return True


def one_of(choices: Sequence[str | Decimal | bool | None]) -> OneOf:
    return OneOf(frozenset((type(choice), choice) for choice in choices), frozenset(map(type, choices)))


def comparable(value: Any) -> Any:
    """A number as a `Decimal`, so that 1 equals 1.0. Any other value as it is."""
    number = as_number(value)
    return value if number is None else number


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    number = Decimal(value if isinstance(value, int) else repr(value))
    return number if number.is_finite() else None
