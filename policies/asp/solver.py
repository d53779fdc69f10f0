"""Runs a policy in clingo: ground once, solve under assumptions, remember the answers."""

import functools
import threading
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from gatewright.policies.asp.extensions import NAMES, Extensions
from gatewright.policies.asp.grounding import Answer, Grounding
from gatewright.policies.asp.program import MEANING, compile_rules, vocabulary
from gatewright.policies.asp.stand_ins import StandIns, slot_vocabulary
from gatewright.policies.asp.trial import PastLimitError, try_grounding
from gatewright.policies.call import FLAGS, KINDS, LABELS, VERDICTS, UndecidableError
from gatewright.policies.language.rules import Rulebook
from gatewright.policies.matching.facts import asp_string

__all__ = ["Answer", "Solver", "inputs"]

MAX_NAMES = 4096  # clingo keeps every string for ever
MAX_GROUND_NAMES = 64
TRIAL_NAMES = 16  # how many names of each kind users' rules are tried with at load
FEW_MATCHES = 32  # up to here, the whole policy is ground
MAX_SLOTS = 16  # a program with slots grows with their square

_NAMING = tuple(f"{name}(" for name in NAMES)


class Solver:
    """A small policy is ground whole. In a large one, stand-ins take the place of most rules."""

    def __init__(self, rulebook: Rulebook, extensions: Extensions) -> None:
        """The facts may be those of a wider rulebook, whose other matches are ignored."""
        kept = _kept_by_name(rulebook, extensions)
        others = [rule for id, rule in rulebook.rules.items() if id not in kept.rules]
        fixed = {match.name for rule in rulebook.rules.values() if rule.fixed for match in rule.when}
        self._stand_ins = StandIns(others, fixed) if others else None
        self._program = MEANING.read_text(encoding="utf-8") + compile_rules(kept, extensions.matches)
        self._matches = kept.every_match()
        self._extensions = extensions
        self._names = _Names(extensions, kept)
        self._lock = threading.Lock()  # a Control that two threads use crashes the process
        self._grounding = functools.lru_cache(maxsize=16)(self._ground)
        self._answers = functools.lru_cache(maxsize=4096)(self._answer_reduced)
        self._known = functools.lru_cache(maxsize=8)(lambda n: frozenset(vocabulary(self._matches, n)))
        # Ground now, so that a fault shows at load and the first call does not wait.
        if others:
            self._grounding(1, 1)
        else:
            self._grounding(0, 4)
        self.solve = functools.lru_cache(maxsize=4096)(self._solve)

    def _solve(self, facts: tuple[str, ...], parts: int) -> Answer:
        if self._stand_ins is None:
            with self._lock:
                self._admit_names(facts)
                return _strictest(self._grounding(0, _capacity(parts, 4)).answers(facts))
        reduced = self._stand_ins.reduce(facts)
        capacity = _capacity(parts, 1)
        rest = self._known(capacity).intersection(facts) | self._names.among(facts)
        answers = self._answers(reduced.facts, rest, _capacity(reduced.slots, 1), capacity)
        return _strictest([_by_name(answer, reduced.ids) for answer in answers])

    def _answer_reduced(
        self, reduced: tuple[str, ...], rest: frozenset[str], slots: int, parts: int
    ) -> list[Answer]:
        with self._lock:
            self._admit_names(rest)
            if slots > MAX_SLOTS:
                return self._ground(0, parts, reduced).answers(rest)
            return self._grounding(slots, parts).answers((*reduced, *rest))

    def _admit_names(self, facts: Iterable[str]) -> None:
        """Has the program ground again if the facts hold a name that it was not ground with."""
        names = self._names.among(facts)
        if not names <= self._names.ground:
            self._names.admit(names)
            self._grounding.cache_clear()

    def _ground(self, slots: int, parts: int, facts: Iterable[str] = ()) -> Grounding:
        atoms = [*vocabulary(self._matches, parts), *slot_vocabulary(slots, parts), *self._names.ground]
        return Grounding(self._program + "".join(f"{fact}.\n" for fact in facts), self._extensions, atoms)


class _Names:
    """The callers' names that users' rules are ground with. No set is taken that has not passed a trial."""

    def __init__(self, extensions: Extensions, rulebook: Rulebook) -> None:
        self._texts = extensions.texts
        self._spelt = frozenset(fact for fact in extensions.spelt if fact.startswith(_NAMING))
        self._ranged = tuple(f"{name}(" for name in extensions.ranged & NAMES)
        self._inputs = inputs(extensions, rulebook) if self._texts else []
        self._fault = functools.lru_cache(maxsize=256)(self._try)
        self._met: set[str] = set()
        self.ground = frozenset(sorted(self._spelt)[:MAX_GROUND_NAMES])
        made_up = {f'{start}"#{n}")' for start in self._ranged for n in range(TRIAL_NAMES)}
        for names in dict.fromkeys([self.ground, self._spelt | made_up]) if self._texts else ():
            if fault := self._try(names):
                raise UndecidableError(fault)

    def among(self, facts: Iterable[str]) -> frozenset[str]:
        """Those that the rules can tell from no name at all."""
        if not self._ranged:
            return self._spelt and self._spelt.intersection(facts)
        return frozenset(fact for fact in facts if fact.startswith(self._ranged) or fact in self._spelt)

    def admit(self, names: frozenset[str]) -> None:
        if len(self._met | names) > MAX_NAMES:
            raise UndecidableError(f"the ASP rules have met more than {MAX_NAMES:,} different names")
        self._met |= names
        # On their own first: a call must not be refused for the names of the calls before it.
        if fault := self._fault(names):
            raise UndecidableError(fault)
        both = self.ground | names
        self.ground = both if len(self.ground) < MAX_GROUND_NAMES and not self._fault(both) else names

    def _try(self, names: frozenset[str]) -> str | None:
        try:
            try_grounding(self._texts, [*self._inputs, *names])
        except PastLimitError as error:
            return str(error)
        return None


def inputs(extensions: Extensions, rulebook: Rulebook) -> list[str]:
    """All that users' rules can see, but for names. It is the same for any number of parts or slots."""
    words = {
        "effect": KINDS,
        "session": LABELS,
        "flag": FLAGS,
        "match": [*map(asp_string, extensions.matches)],
    }
    fired = [f"{rule.verdict}({asp_string(rule.id)})" for rule in rulebook.rules.values()]
    return [*(f"{name}({value})" for name, values in words.items() for value in values), *fired]


def _kept_by_name(rulebook: Rulebook, extensions: Extensions) -> Rulebook:
    """The part that no stand-in may replace, since users' rules could tell the difference."""
    if len(rulebook.every_match()) <= FEW_MATCHES:
        return rulebook
    rules = {
        id: rule
        for id, rule in rulebook.rules.items()
        if rule.verdict in extensions.ranged
        or f"{rule.verdict}({asp_string(id)})" in extensions.spelt
        or (rule.layer == "project" and rule.verdict == "ask" and rulebook.default == "deny")
    }
    return replace(rulebook, rules=rules, matches={n: rulebook.matches[n] for n in extensions.matches})


def _capacity(needed: int, least: int) -> int:
    """Rounds up to a power of two, so that a few groundings serve every size."""
    if needed <= least:
        return least
    return 1 << (needed - 1).bit_length()


def _by_name(answer: Answer, behind: dict[str, list[str]]) -> Answer:
    """Replaces each stand-in in an answer with the ids of the rules behind it."""
    verdict, rules, against, hits, wanting = answer
    hits = hits and tuple(sorted([(id, part) for each, part in hits for id in behind.get(each, [each])]))
    winners = _ids(rules, behind)
    return Answer(verdict, winners, winners if against == rules else _ids(against, behind), hits, wanting)


def _ids(ids: tuple[str, ...], behind: dict[str, list[str]]) -> tuple[str, ...]:
    return ids and tuple(sorted({id for each in ids for id in behind.get(each, [each])}))


def _strictest(answers: Sequence[Answer]) -> Answer:
    if len(answers) == 1:
        return answers[0]
    return max(answers, key=lambda answer: (VERDICTS.index(answer.verdict), answer))
