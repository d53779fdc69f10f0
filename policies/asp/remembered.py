"""Caches verdicts on disk, so that a process that finds them there never loads clingo."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gatewright.policies import cache
from gatewright.policies.asp.program import compile_rules
from gatewright.policies.call import Verdict
from gatewright.policies.language.rules import Rulebook

if TYPE_CHECKING:
    from gatewright.policies.asp import grounding
    from gatewright.policies.asp.extensions import Extensions


class Answer(NamedTuple):
    """`grounding.Answer`, whose module brings clingo with it."""

    verdict: Verdict
    rules: tuple[str, ...]
    against: tuple[str, ...]
    hits: tuple[tuple[str, int], ...]
    wanting: tuple[int, ...]


class Solving(Protocol):
    @property
    def solve(self) -> "Callable[[tuple[str, ...], int], Answer | grounding.Answer]": ...


def solver(rulebook: Rulebook, extensions: "Extensions | None" = None) -> Solving:
    """Users' own ASP rules are checked at every load, so their answers are not kept."""
    if extensions is None and cache.is_in_use():
        return _Remembered(rulebook)
    return _grounded(rulebook, extensions)


class _Remembered:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook

    def solve(self, facts: tuple[str, ...], parts: int) -> Answer:
        def fields() -> Sequence[object]:
            return tuple(self._solver.solve(facts, parts))

        return Answer._make(cache.remembered(("answer", *self._program, facts, parts), fields))

    @functools.cached_property
    def _program(self) -> tuple[object, ...]:
        open_ended = [match.name for match in self._rulebook.every_match() if match.args]
        return compile_rules(self._rulebook, ()), open_ended

    @functools.cached_property
    def _solver(self) -> Solving:
        return _grounded(self._rulebook, None)


def _grounded(rulebook: Rulebook, extensions: "Extensions | None") -> Solving:
    from gatewright.policies.asp.extensions import Extensions
    from gatewright.policies.asp.solver import Solver

    return Solver(rulebook, extensions or Extensions())
