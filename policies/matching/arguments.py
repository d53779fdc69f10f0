"""Tests a call's arguments for many matches at once.

Each match is one bit of an integer, so an argument is looked at once, however many matches test it. The
meaning is that of `Comparison.truth`.
"""

import bisect
import collections
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.matching.comparisons import Above, Below, Comparison, Matching, OneOf, as_number
from gatewright.policies.matching.patterns import searcher

_Bank = Callable[[Any], tuple[int, int]]  # of the tests of one kind, those that a value passes, and fails


class ArgumentIndex:
    def __init__(self, matches: Sequence[Sequence[Comparison]]) -> None:
        by_place: dict[object, list[tuple[int, Comparison]]] = collections.defaultdict(list)
        for number, comparisons in enumerate(matches):
            for place, comparison in _numbered(comparisons, lambda each: each.selector.steps):
                by_place[place].append((1 << number, comparison))
        self._columns = [_Column(comparisons) for comparisons in by_place.values()]
        self._names = frozenset(column.selector.steps[0] for column in self._columns)
        self._all = (1 << len(matches)) - 1
        self._given = functools.lru_cache(maxsize=256)(self._columns_for)

    def truths(self, arguments: Mapping[str, Any]) -> tuple[int, int]:
        """The matches that are not false, and those of them that are unknown."""
        columns, unknown = self._given(self._names.intersection(arguments))
        alive = self._all
        for column in columns:
            true, false = column.truths(arguments)
            alive &= ~false
            unknown |= column.members & ~true
        return alive, unknown & alive

    def _columns_for(self, names: frozenset[object]) -> "tuple[list[_Column], int]":
        """The columns that start from one of these arguments, and the matches that need some other."""
        starts = names | {None}
        absent = _union(c.members for c in self._columns if c.selector.steps[0] not in starts)
        return [column for column in self._columns if column.selector.steps[0] in starts], absent


class _Column:
    """The comparisons that share a selector."""

    def __init__(self, comparisons: Sequence[tuple[int, Comparison]]) -> None:
        self.selector: Selector = comparisons[0][1].selector
        self.members = _union(bit for bit, _ in comparisons)
        by_kind: dict[tuple[Any, int], list[tuple[int, Any]]] = collections.defaultdict(list)
        for bit, comparison in comparisons:
            for kind, test in _numbered(comparison.tests, type):
                by_kind[kind].append((bit, test))
        self._banks = [
            (_union(bit for bit, _ in tests), _BANKS[kind](tests)) for (kind, _), tests in by_kind.items()
        ]

    def truths(self, arguments: Mapping[str, Any]) -> tuple[int, int]:
        """The comparisons that are true of every value, and those that are false of every value."""
        values = self.selector.find_with_gaps(arguments)
        true = false = self.members if values else 0
        for value in values:
            failing = 0
            for members, bank in self._banks:
                passed, failed = bank(value)
                true &= passed | ~members
                failing |= failed
            false &= failing
        return true, false


def _choices(tests: Sequence[tuple[int, OneOf]]) -> _Bank:
    by_type: dict[type, int] = collections.defaultdict(int)
    by_choice: dict[tuple[type, object], int] = collections.defaultdict(int)
    for bit, test in tests:
        for choice in test.choices:
            by_type[choice[0]] |= bit
            by_choice[choice] |= bit

    def bank(value: Any) -> tuple[int, int]:
        value = value if (number := as_number(value)) is None else number
        if not (typed := by_type.get(type(value))):
            return 0, 0
        passed = by_choice.get((type(value), value), 0)
        return passed, typed ^ passed

    return bank


def _bounds(tests: Sequence[tuple[int, Above | Below]]) -> _Bank:
    ordered = sorted(tests, key=lambda entry: entry[1].bound)
    bounds = [test.bound for _, test in ordered]
    lowest = list(itertools.accumulate((bit for bit, _ in ordered), operator.or_, initial=0))
    above = isinstance(tests[0][1], Above)

    def bank(value: Any) -> tuple[int, int]:
        if (number := as_number(value)) is None:
            return 0, 0
        under = lowest[(bisect.bisect_left if above else bisect.bisect_right)(bounds, number)]
        return (under, lowest[-1] ^ under) if above else (lowest[-1] ^ under, under)

    return bank


def _regexes(tests: Sequence[tuple[int, Matching]]) -> _Bank:
    by_test: dict[Matching, int] = collections.defaultdict(int)
    for bit, test in tests:
        by_test[test] |= bit
    search, bits = searcher([test.regex for test in by_test]), list(by_test.values())
    members = _union(bits)

    def bank(value: Any) -> tuple[int, int]:
        if not isinstance(value, str):
            return 0, 0
        if (found := search(value)) is None:
            found = [index for index, test in enumerate(by_test) if test(value)]
        passed = _union(map(bits.__getitem__, found))
        return passed, members ^ passed

    return bank


_BANKS: dict[type, Callable[[Any], _Bank]] = {
    OneOf: _choices,
    Above: _bounds,
    Below: _bounds,
    Matching: _regexes,
}


def _numbered(items: Iterable[Any], key: Callable[[Any], object]) -> Iterable[tuple[tuple[Any, int], Any]]:
    """Sets apart the items with one key, such as `glob` and `regex` together: a match has only one bit."""
    seen: list[object] = []
    for item in items:
        yield (key(item), seen.count(key(item))), item
        seen.append(key(item))


def _union(masks: Iterable[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)
