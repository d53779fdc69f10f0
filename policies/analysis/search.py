"""Asks clingo for a call, and rules out each answer that no real value can satisfy."""

import collections
import functools
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import clingo

from gatewright.policies.analysis import sorts
from gatewright.policies.analysis.automata import TooIntricateError
from gatewright.policies.analysis.space import Space

MAX_CONFLICTS = 200_000


class Subject(NamedTuple):
    sort: str
    inside: sorts.Sets


class Instance:
    """One answer set: a call and its session, in outline."""

    def __init__(self, symbols: Sequence[clingo.Symbol]) -> None:
        self._rows: dict[str, list[tuple[str, ...]]] = collections.defaultdict(list)
        for symbol in symbols:
            self._rows[symbol.name].append(tuple(map(str, symbol.arguments)))
        inside = collections.defaultdict(set)
        for subject, _, number in self._rows["in"]:
            inside[subject].add(int(number))
        self.subjects = {name: Subject(sort, frozenset(inside[name])) for name, sort in self._rows["open"]}
        self.group, self.shape = (int(self.values(name)[0]) for name in ("chosen", "shape"))

    def rows(self, predicate: str) -> list[tuple[str, ...]]:
        return sorted(self._rows[predicate])

    def values(self, predicate: str) -> list[str]:
        return [row[0] for row in self.rows(predicate)]

    def atoms(self, *predicates: str) -> list[str]:
        return [f"{name}({','.join(row)})" for name in predicates for row in self.rows(name)]

    def because(self, view: str) -> list[str]:
        ids = (clingo.parse_term(rule) for name, rule in self.rows("because") if name == view)
        return [id.string if id.type == clingo.SymbolType.String else str(id) for id in ids]


class Search:
    """Conditions are ground atoms, or `not` and an atom. Raises `TooIntricateError` past its deadline."""

    def __init__(self, space: Space, goals: str, deadline: float) -> None:
        self.space, self._deadline = space, deadline
        self._control = clingo.Control(
            ["--heuristic=Domain", f"--solve-limit={MAX_CONFLICTS}", "--warn=none"]
        )
        self._control.enable_cleanup = False
        self._control.add(f"{space.program}\n{goals}\n{{never}}. :- never.")
        self._control.ground()
        self._subjects = collections.defaultdict(list)
        for atom in self._control.symbolic_atoms.by_signature("open", 2):
            self._subjects[str(atom.symbol.arguments[1])].append(str(atom.symbol.arguments[0]))
        self._lessons: list[list[int]] = []  # constraints that clingo has yet to be given
        self._real: set[Subject] = set()
        self._literal = functools.cache(self._look_up)

    def find(self, *conditions: str) -> Instance | None:
        assumptions = [*map(self._literal, conditions)]
        while (instance := self._solve(assumptions)) is not None:
            if all([self._is_real(subject) for subject in set(instance.subjects.values())]):  # noqa: C419
                return instance
        return None

    def forbid(self, conditions: Iterable[str]) -> None:
        self._lessons.append([*map(self._literal, conditions)])

    def like(self, instance: Instance, name: str) -> list[str]:
        """The conditions under which a subject is in the same sets as in `instance`."""
        sort, inside = instance.subjects[name]
        numbers = range(len(self.space.vocabulary.sorts[sort].sets))
        return [f"{'' if number in inside else 'not '}in({name},{sort},{number})" for number in numbers]

    def example(self, subject: Subject) -> Any:
        sort = self.space.vocabulary.sorts[subject.sort]
        untested = range(self.space.tested.get(subject.sort, len(sort.sets)), len(sort.sets))
        return sorts.example(sort, subject.inside, frozenset(untested))

    def _solve(self, assumptions: Sequence[int]) -> Instance | None:
        if time.monotonic() > self._deadline:
            raise TooIntricateError
        if self._lessons:
            with self._control.backend() as backend:
                while self._lessons:
                    backend.add_rule([], self._lessons.pop())
        with self._control.solve(assumptions, yield_=True) as handle:
            for model in handle:
                return Instance(model.symbols(shown=True))
            if not handle.get().unsatisfiable:
                raise TooIntricateError
        return None

    def _is_real(self, subject: Subject) -> bool:
        sort = subject.sort
        if subject in self._real or not (
            clash := sorts.clash(self.space.vocabulary.sorts[sort], subject.inside)
        ):
            self._real.add(subject)
            return True
        for name in self._subjects[sort]:
            inside = (f"in({name},{sort},{number})" for number in clash.inside)
            outside = (f"not in({name},{sort},{number})" for number in clash.outside)
            self.forbid([f"open({name},{sort})", *inside, *outside])
        return False

    def _look_up(self, condition: str) -> int:
        if condition.startswith("not "):
            return -self._literal(condition.removeprefix("not "))
        atom = self._control.symbolic_atoms[clingo.parse_term(condition)]
        return atom.literal if atom is not None and atom.literal else self._literal("never")
