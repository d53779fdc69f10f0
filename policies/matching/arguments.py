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
from gatewright.policies.matching.comparisons import (
    Above,
    Below,
    Comparison,
    Matching,
    OneOf,
    as_number,
    comparable,
)
from gatewright.policies.matching.patterns import searcher

# Runs many tests of one kind on a value. Returns the bits of those that pass, and of those that fail.
_Batch = Callable[[Any], tuple[int, int]]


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
        self._batches = [
            (_union(bit for bit, _ in tests), _BATCHES[kind](tests)) for (kind, _), tests in by_kind.items()
        ]

    def truths(self, arguments: Mapping[str, Any]) -> tuple[int, int]:
        """The comparisons that are true of every value, and those that are false of every value."""
        values = self.selector.find_with_gaps(arguments)
        true = false = self.members if values else 0
        for value in values:
            failing = 0
            for members, batch in self._batches:
                passed, failed = batch(value)
                true &= passed | ~members
                failing |= failed
            false &= failing
        return true, false


def _choices(tests: Sequence[tuple[int, OneOf]]) -> _Batch:
    by_type: dict[type, int] = collections.defaultdict(int)
    by_choice: dict[tuple[type, object], int] = collections.defaultdict(int)
    for bit, test in tests:
        for choice in test.choices:
            by_type[choice[0]] |= bit
            by_choice[choice] |= bit

    def batch(value: Any) -> tuple[int, int]:
        value = comparable(value)
        typed = by_type.get(type(value))
        if not typed:
            return 0, 0
        passed = by_choice.get((type(value), value), 0)
        return passed, typed ^ passed

    return batch


def _bounds(tests: Sequence[tuple[int, Above | Below]]) -> _Batch:
    ordered = sorted(tests, key=lambda entry: entry[1].bound)
    bounds = [test.bound for _, test in ordered]
    # `lowest[n]` has the bits of the tests with the n lowest bounds.
    lowest = list(itertools.accumulate((bit for bit, _ in ordered), operator.or_, initial=0))
    members = lowest[-1]
    above = isinstance(tests[0][1], Above)

    def batch(value: Any) -> tuple[int, int]:
        number = as_number(value)
        if number is None:
            return 0, 0
        if above:
            passed = lowest[bisect.bisect_left(bounds, number)]
            return passed, members ^ passed
        failed = lowest[bisect.bisect_right(bounds, number)]
        return members ^ failed, failed

    return batch


def _regexes(tests: Sequence[tuple[int, Matching]]) -> _Batch:
    by_test: dict[Matching, int] = collections.defaultdict(int)
    for bit, test in tests:
        by_test[test] |= bit
    search = searcher([test.regex for test in by_test])
    bits = list(by_test.values())
    members = _union(bits)

    def batch(value: Any) -> tuple[int, int]:
        if not isinstance(value, str):
            return 0, 0
        found = search(value)
        if found is None:  # too many for one pass
            found = [index for index, test in enumerate(by_test) if test(value)]
        passed = _union(map(bits.__getitem__, found))
        return passed, members ^ passed

    return batch


_BATCHES: dict[type, Callable[[Any], _Batch]] = {
    OneOf: _choices,
    Above: _bounds,
    Below: _bounds,
    Matching: _regexes,
}


def _numbered(items: Iterable[Any], key: Callable[[Any], object]) -> Iterable[tuple[tuple[Any, int], Any]]:
    """Numbers the items that share a key, such as `glob` and `regex`, as a match has only one bit."""
    seen: list[object] = []
    for item in items:
        yield (key(item), seen.count(key(item))), item
        seen.append(key(item))


def _union(masks: Iterable[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)
