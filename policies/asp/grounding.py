"""Grounds a program once, solves it under assumptions, and reads its answer sets."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import clingo
from clingo import ast

from gatewright.policies.asp.extensions import Extensions
from gatewright.policies.call import UndecidableError, Verdict

MAX_CONFLICTS = 20_000
MAX_OPEN_MATCHES = 8

_Rows = dict[str, list[list[clingo.Symbol]]]  # the arguments of each shown predicate


class Answer(NamedTuple):
    verdict: Verdict
    rules: tuple[str, ...]
    against: tuple[str, ...]  # every deny and ask that fired
    hits: tuple[tuple[str, int], ...]  # a rule, and a part that it caught
    wanting: tuple[int, ...]  # the parts that need an allow and have none


class Grounding:
    """It knows a fixed set of facts, and ignores any other. Two threads must not use it at once."""

    def __init__(self, program: str, extensions: Extensions, atoms: Sequence[str]) -> None:
        most_models = 2 ** min(len(extensions.matches), MAX_OPEN_MATCHES) + 1
        self._control = clingo.Control(
            [f"--models={most_models}", f"--solve-limit={MAX_CONFLICTS}", "--warn=none"]
        )
        self._control.add(program + "".join(f"#external {atom}. [free]\n" for atom in atoms))
        with ast.ProgramBuilder(self._control) as builder:
            for statement in extensions.statements:
                builder.add(statement)
        self._control.ground()
        known = self._control.symbolic_atoms
        self._literals = {
            atom: cast(clingo.SymbolicAtom, known[clingo.parse_term(atom)]).literal for atom in atoms
        }

    def answers(self, facts: Iterable[str]) -> list[Answer]:
        """One for each way to read the named matches that are open."""
        true = set(facts)
        # Every fact is assumed, true or false. One left free would let the solver choose.
        assumptions = [literal if atom in true else -literal for atom, literal in self._literals.items()]
        with self._control.solve(assumptions, yield_=True) as handle:
            models = [_rows(model.symbols(shown=True)) for model in handle]
            finished = handle.get().exhausted
        _require_one_for_each_reading(models, bool(finished))
        return [_answer(model) for model in models]


def _require_one_for_each_reading(models: Sequence[_Rows], finished: bool) -> None:
    if not models and finished:
        raise UndecidableError("the policy's ASP rules have no answer set for this call")
    readings = {frozenset(name for [name] in model["_taken"]) for model in models}
    if len(readings) < len(models):
        raise UndecidableError("the policy's ASP rules have more than one answer set for this call")
    if not finished:
        raise UndecidableError("the policy's ASP rules take too long to solve for this call")
    if len(readings) < 2 ** len(models[0]["_open"]):
        raise UndecidableError("the policy's ASP rules have no answer set for one reading of this call")


def _rows(model: Sequence[clingo.Symbol]) -> _Rows:
    rows: _Rows = collections.defaultdict(list)
    for symbol in model:
        rows[symbol.name].append(symbol.arguments)
    return rows


def _answer(rows: _Rows) -> Answer:
    [[verdict]] = rows["_verdict"]
    return Answer(
        cast(Verdict, verdict.name),
        tuple(sorted(_id(rule) for [rule] in rows["_because"])),
        tuple(sorted(_id(rule) for [rule] in rows["_against"])),
        tuple(sorted((_id(rule), part.number) for rule, part in rows["_hit"])),
        tuple(sorted(part.number for [part] in rows["_wanting"])),
    )


def _id(symbol: clingo.Symbol) -> str:
    return symbol.string if symbol.type == clingo.SymbolType.String else str(symbol)
