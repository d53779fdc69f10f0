"""Tests on a call's arguments. Each is true, false, or None for unknown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from policies.actions.selectors import Selector
from policies.matching.patterns import compile_regex, encode

Truth = bool | None
Test = Callable[[Any], Truth]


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


def one_of(choices: Sequence[str | Decimal | bool | None]) -> Test:
    typed = {(type(choice), choice) for choice in choices}
    types = {type(choice) for choice in choices}

    def test(value: Any) -> Truth:
        value = value if (number := as_number(value)) is None else number
        return (type(value), value) in typed if type(value) in types else None

    return test


def matching(regex: str) -> Test:
    search = compile_regex(regex).search
    return lambda value: search(encode(value)) is not None if isinstance(value, str) else None


def above(bound: Decimal) -> Test:
    return lambda value: None if (number := as_number(value)) is None else number > bound


def below(bound: Decimal) -> Test:
    return lambda value: None if (number := as_number(value)) is None else number < bound


def as_number(value: Any) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    number = Decimal(value if isinstance(value, int) else repr(value))
    return number if number.is_finite() else None
