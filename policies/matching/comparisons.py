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
        value = value if (number := as_number(value)) is None else number
        return (type(value), value) in self.choices if type(value) in self.types else None


class Matching(Struct, frozen=True):
    regex: str

    def __call__(self, value: Any) -> Truth:
        return (
            _compiled(self.regex).search(encode_for_regex(value)) is not None
            if isinstance(value, str)
            else None
        )


class Above(Struct, frozen=True):
    bound: Decimal

    def __call__(self, value: Any) -> Truth:
        return None if (number := as_number(value)) is None else number > self.bound


class Below(Struct, frozen=True):
    bound: Decimal

    def __call__(self, value: Any) -> Truth:
        return None if (number := as_number(value)) is None else number < self.bound


Test = OneOf | Matching | Above | Below

_compiled = functools.lru_cache(maxsize=16_384)(compile_regex)


class Comparison(Struct, frozen=True):
    selector: Selector
    tests: tuple[Test, ...]

    def truth(self, arguments: Mapping[str, Any]) -> Truth:
        """Of several values, all must agree: a rule that refuses then fires, and one that allows does not."""
        values = self.selector.find_with_gaps(arguments)
        truths = {every(test(value) for test in self.tests) for value in values}
        return truths.pop() if len(truths) == 1 else None


def every(truths: Iterable[Truth]) -> Truth:
    found = set(truths)
    return False if False in found else None if None in found else True


def one_of(choices: Sequence[str | Decimal | bool | None]) -> OneOf:
    return OneOf(frozenset((type(choice), choice) for choice in choices), frozenset(map(type, choices)))


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    number = Decimal(value if isinstance(value, int) else repr(value))
    return number if number.is_finite() else None
