"""Runs a policy in clingo: ground once, solve under assumptions, remember the answers."""

import collections
import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

import clingo
from clingo import ast

from policies.asp.extensions import NAMES, Extensions
from policies.asp.program import compile_rules, vocabulary
from policies.call import VERDICTS, UndecidableError, Verdict
from policies.language.rules import Rulebook

MOST_NAMES = 4096  # clingo keeps every string for ever
MOST_GROUND_NAMES = 64
MOST_GROUND_RULES = 200_000
MOST_CONFLICTS = 20_000
MOST_OPEN_MATCHES = 8

_Rows = dict[str, list[list[clingo.Symbol]]]  # the arguments of each shown predicate
_MEANING = Path(__file__).with_name("verdict.lp")


class Answer(NamedTuple):
    verdict: Verdict
    rules: tuple[str, ...]
    against: tuple[str, ...]  # every deny and ask that fired
    hits: tuple[tuple[str, int], ...]  # a rule, and a part that it caught
    wanting: tuple[int, ...]  # the parts that need an allow and have none


class _Meter:
    """Stops a grounding that runs away, such as `n(X+1) :- n(X)`. Interrupting the solver does not."""

    def __init__(self, allowance: int) -> None:
        self._left = allowance

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._left -= 1
        if self._left < 0:
            raise UndecidableError(f"the ASP rules grow to more than {MOST_GROUND_RULES:,} ground rules")


class Solver:
    """The ground program knows a fixed set of facts. The rare call that brings more has it ground anew."""

    def __init__(self, rulebook: Rulebook, extensions: Extensions, vocabulary_of: Rulebook) -> None:
        self._program = _MEANING.read_text(encoding="utf-8") + compile_rules(rulebook, extensions.matches)
        self._extensions = extensions
        self._matches = vocabulary_of.every_match()
        self._lock = threading.Lock()  # a Control that two threads use crashes the process
        self._met: set[str] = set()
        self._ground(parts=4, names=frozenset())
        self.solve = functools.lru_cache(maxsize=4096)(self._solve)

    def _ground(self, parts: int, names: frozenset[str]) -> None:
        atoms = [*vocabulary(self._matches, parts), *names]
        most_models = 2 ** min(len(self._extensions.matches), MOST_OPEN_MATCHES) + 1
        control = clingo.Control(
            [f"--models={most_models}", f"--solve-limit={MOST_CONFLICTS}", "--warn=none"]
        )
        if self._extensions.statements:
            own_share = 16 * len(atoms) + 32 * parts * len(self._matches)
            control.register_observer(cast(clingo.Observer, _Meter(MOST_GROUND_RULES + own_share)))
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
                self._widen(parts, names)
            true = set(facts)
            # Every fact is assumed, true or false. One left free would let the solver choose.
            assumptions = [literal if atom in true else -literal for atom, literal in self._literals.items()]
            with self._control.solve(assumptions, yield_=True) as handle:
                models = [model.symbols(shown=True) for model in handle]
                finished = handle.get().exhausted
        return _strictest([_rows(model) for model in models], bool(finished))

    def _widen(self, parts: int, names: set[str]) -> None:
        if len(self._met | names) > MOST_NAMES:
            raise UndecidableError(f"the ASP rules have met more than {MOST_NAMES:,} different names")
        self._met |= names
        kept = self._names if len(self._names) < MOST_GROUND_NAMES else frozenset()
        self._ground(max(self._parts, 1 << (parts - 1).bit_length()), kept | names)


def _strictest(models: Sequence[_Rows], finished: bool) -> Answer:
    """There must be one answer set for each way to read the named matches that are open."""
    if not models and finished:
        raise UndecidableError("the policy's ASP rules have no answer set for this call")
    readings = {frozenset(name for [name] in model["_taken"]) for model in models}
    if len(readings) < len(models):
        raise UndecidableError("the policy's ASP rules have more than one answer set for this call")
    if not finished:
        raise UndecidableError("the policy's ASP rules take too long to solve for this call")
    if len(readings) < 2 ** len(models[0]["_open"]):
        raise UndecidableError("the policy's ASP rules have no answer set for one reading of this call")
    return max(map(_answer, models), key=lambda answer: (VERDICTS.index(answer.verdict), answer))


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
