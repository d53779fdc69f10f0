"""A sort of value, such as paths or amounts, and the sets of it that rules test for.

The solver only chooses which sets a value is in. Here a choice is given a value, or shown to have none.
"""

import contextlib
import functools
import itertools
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from gatewright.policies.analysis.automata import Automaton, TooIntricateError, automaton, shortest
from gatewright.policies.matching.comparisons import Above, Below, OneOf
from gatewright.policies.matching.patterns import Patterns

Sets = frozenset[int]


class Clash(NamedTuple):
    """No value is in all of the first sets and in none of the second."""

    inside: Sets
    outside: Sets


class Sort(Protocol):
    sets: dict[Any, int]

    def holding(self, value: Any) -> Sets:
        """The sets that `value` is in."""

    def find(self, inside: Sets, outside: Sets, *, pleasant: bool = False) -> Any:
        """A value, or a `Clash`. Raises `TooIntricateError`."""


class Texts:
    """Sets are patterns for the whole text. One that cannot be read constrains nothing, and may be wrong."""

    def __init__(self, *spellings: str) -> None:
        """What such a text looks like: the most readable form first, and last one that covers them all."""
        self.sets: dict[str, int] = {}
        self.spellings = spellings

    @functools.cached_property
    def _patterns(self) -> Patterns[int]:
        return Patterns(self.sets.items())

    @functools.cached_property
    def _by_number(self) -> list[str]:
        return list(self.sets)

    def holding(self, value: str) -> Sets:
        return frozenset(self._patterns.match(value))

    def find(self, inside: Sets, outside: Sets, *, pleasant: bool = False) -> str | Clash:
        for spelling in self.spellings[:-1] if pleasant else ():
            with contextlib.suppress(TooIntricateError):
                if isinstance(text := self._find(spelling, inside, outside), str):
                    return text
        return self._find(self.spellings[-1], inside, outside)

    def _find(self, spelling: str, inside: Sets, outside: Sets) -> str | Clash:
        """Of the many sets to stay out of, only those that get in the way are ever looked at."""
        wanted = [m for p in (spelling, *(self._by_number[n] for n in inside)) if (m := automaton(p))]
        avoided: dict[int, Automaton] = {}
        while (text := shortest(wanted, list(avoided.values()))) is not None:
            hit = {n: m for n in self.holding(text) & outside if (m := automaton(self._by_number[n]))}
            if not hit:
                return text
            if not (news := hit.keys() - avoided.keys()):
                raise TooIntricateError  # RE2 reads a pattern otherwise than we do
            avoided[min(news)] = hit[min(news)]
        return Clash(inside, frozenset(avoided))


class Numbers:
    def __init__(self) -> None:
        self.sets: dict[Above | Below | OneOf, int] = {}

    def holding(self, value: float) -> Sets:
        return frozenset(number for test, number in self.sets.items() if test(value))

    def find(self, inside: Sets, outside: Sets, *, pleasant: bool = False) -> float | Clash:
        tests, avoided = list(self.sets), set[int]()
        while True:
            wanted = [(tests[number], number in inside) for number in (*inside, *avoided)]
            points = _around([_bound(test) for test, _ in wanted])
            point = next((p for p in points if all(_has(test, p) == is_in for test, is_in in wanted)), None)
            if point is None:
                return Clash(inside, frozenset(avoided))
            if (hit := next((number for number in outside if _has(tests[number], point)), None)) is None:
                return int(point) if point == int(point) else float(point)
            avoided.add(hit)


def numbered(sort: Sort, values: object) -> int:
    return sort.sets.setdefault(values, len(sort.sets))


def clash(sort: Sort, inside: Sets) -> Clash | None:
    """The smallest reason, if there is one, why no value is in exactly these sets."""
    if (found := _clash(sort, inside, _rest(sort, inside))) is None:
        return None
    for number in sorted(found.inside | found.outside):
        found = _clash(sort, found.inside - {number}, found.outside - {number}) or found
    return found


def example(sort: Sort, inside: Sets, ignoring: Sets = frozenset()) -> Any:
    """A readable value that is in exactly these sets, or None."""
    with contextlib.suppress(TooIntricateError):
        if not isinstance(
            value := sort.find(inside - ignoring, _rest(sort, inside | ignoring), pleasant=True), Clash
        ):
            return value
    return None


def classes(sort: Sort) -> Iterator[Sets]:
    """Every choice of sets that may have a value."""
    pending = [(frozenset[int](), 0)]
    while pending:
        inside, decided = pending.pop()
        if _clash(sort, inside, frozenset(range(decided)) - inside):
            continue
        if decided == len(sort.sets):
            yield inside
        else:
            pending += [(inside | {decided}, decided + 1), (inside, decided + 1)]


def _clash(sort: Sort, inside: Sets, outside: Sets) -> Clash | None:
    with contextlib.suppress(TooIntricateError):
        if isinstance(found := sort.find(inside, outside), Clash):
            return found
    return None


def _rest(sort: Sort, inside: Collection[int]) -> Sets:
    return frozenset(range(len(sort.sets))).difference(inside)


def _bound(test: Above | Below | OneOf) -> Fraction:
    if not isinstance(test, OneOf):
        return Fraction(test.bound)
    [(_, number)] = test.choices
    assert isinstance(number, Decimal)
    return Fraction(number)


def _has(test: Above | Below | OneOf, point: Fraction) -> bool:
    bound = _bound(test)
    return {Above: point > bound, Below: point < bound, OneOf: point == bound}[type(test)]


def _around(bounds: Sequence[Fraction]) -> list[Fraction]:
    """A point at each bound and in each gap, the roundest first."""
    ordered = sorted(set(bounds))
    near = [bound + step for step in (1, 0, -1) for bound in ordered]
    return [Fraction(1), *near, *((low + high) / 2 for low, high in itertools.pairwise(ordered))]
