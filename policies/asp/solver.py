"""Runs a policy in clingo: ground once, solve under assumptions, remember the answers."""

import functools
import threading
from pathlib import Path
from typing import NamedTuple, cast

import clingo
from clingo import ast

from policies.asp.extensions import NAMES, Extensions
from policies.asp.program import compile_rules, vocabulary
from policies.call import UndecidableError, Verdict
from policies.language.rules import Rulebook

MOST_NAMES = 4096  # clingo keeps every string for ever

_MEANING = Path(__file__).with_name("verdict.lp")


class Answer(NamedTuple):
    verdict: Verdict
    rules: tuple[str, ...]
    hits: tuple[tuple[str, int], ...]  # a rule, and a part that it caught
    uncovered: tuple[int, ...]  # the parts that no allow covers


class Solver:
    """The ground program knows a fixed set of facts. The rare call that brings more has it ground anew."""

    def __init__(self, rulebook: Rulebook, extensions: Extensions, vocabulary_of: Rulebook) -> None:
        self._program = _MEANING.read_text(encoding="utf-8") + compile_rules(rulebook)
        self._extensions = extensions
        self._matches = vocabulary_of.every_match()
        self._lock = threading.Lock()  # a Control that two threads use crashes the process
        self._ground(parts=4, names=frozenset())
        self.solve = functools.lru_cache(maxsize=4096)(self._solve)

    def _ground(self, parts: int, names: frozenset[str]) -> None:
        atoms = [*vocabulary(self._matches, parts), *names]
        control = clingo.Control(["--models=2", "--warn=none"])
        control.add(self._program + "".join(f"#external {atom}. [free]\n" for atom in atoms))
        with ast.ProgramBuilder(control) as builder:
            for statement in self._extensions.statements:
                builder.add(statement)
        control.ground()
        known = control.symbolic_atoms
        self._literals = {
            atom: cast(clingo.SymbolicAtom, known[clingo.parse_term(atom)]).literal for atom in atoms
        }
        self._control, self._parts, self._names = control, parts, names

    def _solve(self, facts: tuple[str, ...], parts: int) -> Answer:
        names = {fact for fact in facts if fact.partition("(")[0] in NAMES & self._extensions.reads}
        with self._lock:
            if parts > self._parts or not names <= self._names:
                if len(self._names | names) > MOST_NAMES:
                    raise UndecidableError(f"the ASP rules have met more than {MOST_NAMES:,} different names")
                self._ground(max(self._parts, 1 << (parts - 1).bit_length()), self._names | names)
            true = set(facts)
            # Every fact is assumed, true or false. One left free would let the solver choose.
            assumptions = [literal if atom in true else -literal for atom, literal in self._literals.items()]
            with self._control.solve(assumptions, yield_=True) as handle:
                models = [model.symbols(shown=True) for model in handle]
        if len(models) != 1:
            count = "more than one answer set" if models else "no answer set"
            raise UndecidableError(f"the policy's ASP rules have {count} for this call")
        return _answer(models[0])


def _answer(model: list[clingo.Symbol]) -> Answer:
    def rows(name: str) -> list[list[clingo.Symbol]]:
        return [symbol.arguments for symbol in model if symbol.name == name]

    [[verdict]] = rows("_verdict")
    return Answer(
        cast(Verdict, verdict.name),
        tuple(sorted(_id(rule) for [rule] in rows("_because"))),
        tuple(sorted((_id(rule), part.number) for rule, part in rows("_hit"))),
        tuple(sorted(part.number for [part] in rows("_uncovered"))),
    )


def _id(symbol: clingo.Symbol) -> str:
    return symbol.string if symbol.type == clingo.SymbolType.String else str(symbol)
