"""Turns an action and a session into facts. `asp/verdict.lp` says what each fact means."""

import collections
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from gatewright.policies.call import GOVERNED_METHODS, Action, Effect, Session, UndecidableError
from gatewright.policies.matching.arguments import ArgumentIndex
from gatewright.policies.matching.comparisons import every
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.patterns import Patterns
from gatewright.policies.matching.targets import NOTHING, Named, SearchBudget, Targets

MAX_PARTS = 64
FEW_DONE = 16  # up to here, a session's tools are kept whole in the keys of memos
FEW_TESTS = 2  # up to here, trying each match on the arguments is quicker than an index
MANY_TESTS = 16  # from here, matches for the same callers have an index of their own


class Facts(NamedTuple):
    atoms: tuple[str, ...]
    parts: Sequence[Sequence[Effect]]  # the effects that each numbered part stands for


class _Shape(NamedTuple):
    """All that the rules can tell about an effect. Effects of one shape share a part."""

    kind: str
    guessed: bool = False
    unknown: bool = False
    surely: tuple[str, ...] = ()
    maybe: tuple[str, ...] = ()


class _Caller(NamedTuple):
    method: str
    server: str
    tool: str | None
    principal: str
    task: str | None
    did: frozenset[str]
    claim: frozenset[str]


class _ArgumentTests:
    """The matches that fit the caller, and still depend on the arguments."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self._comparisons = [match.args for match in matches]
        self._surely = [f"call({asp_string(match.name)})" for match in matches]
        self._maybe = [f"maybe_call({asp_string(match.name)})" for match in matches]
        self._index = ArgumentIndex(self._comparisons) if len(matches) > FEW_TESTS else None
        self._last: tuple[tuple[int, int], list[str]] = ((0, 0), [])  # the index's last answer, and its facts

    def facts(self, arguments: Mapping[str, Any]) -> list[str]:
        if self._index is None:
            return self._test_each(arguments)
        truths = self._index.truths(arguments)
        last_truths, facts = self._last
        if truths != last_truths:
            facts = self._facts_of_bits(*truths)
            self._last = truths, facts
        return facts

    def _test_each(self, arguments: Mapping[str, Any]) -> list[str]:
        facts = []
        for number, comparisons in enumerate(self._comparisons):
            truth = every(comparison.truth(arguments) for comparison in comparisons)
            if truth is None:
                facts.append(self._maybe[number])
            elif truth:
                facts.append(self._surely[number])
        return facts

    def _facts_of_bits(self, alive: int, unknown: int) -> list[str]:
        """Bit `n` of `alive` is set if match `n` is not false, and of `unknown` if it is not true either."""
        if not unknown and alive.bit_count() > MANY_TESTS:
            is_set = map("1".__eq__, reversed(f"{alive:b}"))  # hundreds may hold, so this loop stays in C
            return list(itertools.compress(self._surely, is_set))
        facts = []
        while alive:
            number = alive.bit_length() - 1
            bit = 1 << number
            facts.append(self._maybe[number] if unknown & bit else self._surely[number])
            alive ^= bit
        return facts[::-1]


class Matcher:
    """Tests calls against all of a policy's matches at once."""

    def __init__(self, matches: Sequence[Match], *, lists_did: bool) -> None:
        self._targets = Targets(matches)
        # A group is the matches that ask the same of the caller. Groups are known by their numbers.
        groups: dict[tuple[tuple[str, ...], ...], list[Match]] = {}
        for match in matches:
            if match.tests_call:
                conditions = tuple(getattr(match, key) for key in _Caller._fields)
                groups.setdefault(conditions, []).append(match)
        self._names = {
            key: Patterns(
                (regex, group) for group, conditions in enumerate(groups) for regex in conditions[at]
            )
            for at, key in enumerate(_Caller._fields)
        }
        self._keys_needed = [sum(map(bool, conditions)) for conditions in groups]
        self._for_anyone = [group for group, count in enumerate(self._keys_needed) if not count]
        self._without_args = [
            [f"call({asp_string(match.name)})" for match in group if not match.args]
            for group in groups.values()
        ]
        self._with_args = [[match for match in group if match.args] for group in groups.values()]
        self._large = {
            group: _ArgumentTests(members)
            for group, members in enumerate(self._with_args)
            if len(members) >= MANY_TESTS
        }
        self._pooled = functools.lru_cache(maxsize=1024)(self._pool)
        self._lists_did = lists_did
        self._matches_did = functools.lru_cache(maxsize=4096)(self._names["did"].match)
        self._about_caller = functools.lru_cache(maxsize=1024)(self._match_caller)

    def narrowed(self, session: Session) -> Session:
        """Drops the tools that no match asks about from `did`, which keeps the keys of memos short."""
        if len(session.did) <= FEW_DONE or self._lists_did:
            return session
        asked = filter(self._matches_did, session.did) if self._names["did"] else ()
        return replace(session, did=frozenset(asked))

    def facts(self, action: Action, session: Session) -> Facts:
        """Returns the facts about the caller, the arguments, the session and the effects, in that order."""
        call = action.call
        session = self.narrowed(session)
        caller = _Caller(
            call.method, call.server, call.tool, session.principal, session.task, session.did, session.claims
        )
        settled, with_args = self._about_caller(caller)
        atoms = [*settled]
        for tests in with_args:
            atoms += tests.facts(call.arguments)
        if session.labels or action.flags:
            atoms += _session_facts(session.labels, action.flags)
        parts = self._parts(action.effects)
        for number, (shape, _) in enumerate(parts, 1):
            atoms += _part_facts(number, shape)
        return Facts(tuple(atoms), [effects for _, effects in parts])

    def _match_caller(self, caller: _Caller) -> tuple[list[str], list[_ArgumentTests]]:
        """Returns the facts that hold for every call by this caller, and the tests left for its arguments."""
        groups = self._groups_matching(caller)
        atoms = []
        if caller.method in GOVERNED_METHODS:
            atoms.append("governed")
        names = {"server": caller.server, "tool": caller.tool, "task": caller.task}
        atoms += [f"{key}({asp_string(name)})" for key, name in names.items() if name is not None]
        if self._lists_did:
            done = {name for entry in caller.did for name in (entry, entry.partition("/")[2])}
            atoms += [f"did({asp_string(name)})" for name in sorted(done)]
        atoms += [fact for group in groups for fact in self._without_args[group]]

        tests = [self._large[group] for group in groups if group in self._large]
        small = tuple(group for group in groups if self._with_args[group] and group not in self._large)
        if small:
            tests.append(self._pooled(small))
        return atoms, tests

    def _groups_matching(self, caller: _Caller) -> list[int]:
        subjects = {
            "method": [caller.method],
            "server": [caller.server],
            "tool": [f"{caller.server}/{caller.tool}"] if caller.tool is not None else [],
            "principal": [caller.principal],
            "task": [caller.task] if caller.task is not None else [],
            "did": caller.did,
            "claim": caller.claim,
        }
        keys_matched: collections.Counter[int] = collections.Counter()
        for key, texts in subjects.items():
            patterns = self._names[key]
            if patterns:
                keys_matched.update({group for text in texts for group in patterns.match(text)})
        matched = [group for group, count in keys_matched.items() if count == self._keys_needed[group]]
        return sorted([*self._for_anyone, *matched])

    def _pool(self, groups: tuple[int, ...]) -> _ArgumentTests:
        return _ArgumentTests([match for group in groups for match in self._with_args[group]])

    def _parts(self, effects: Sequence[Effect]) -> list[tuple[_Shape, list[Effect]]]:
        """Groups the effects by shape. A guess that no rule names is dropped."""
        parts: dict[_Shape, list[Effect]] = {}
        budget = SearchBudget()  # one for all the effects
        for effect in effects:
            named = self._targets.matching(effect, budget)
            if not (effect.guessed and named == NOTHING):
                parts.setdefault(_shape(effect, named), []).append(effect)
        if all(shape.guessed for shape in parts):
            parts[_Shape("none")] = []  # so that a rule about the whole call has something to catch
        if len(parts) > MAX_PARTS:
            raise UndecidableError(f"the call's effects fall under the rules in more than {MAX_PARTS} ways")
        return sorted(parts.items())


def asp_string(text: str) -> str:
    """Quotes text for ASP. What the solver cannot hold is escaped, so two names never become one."""
    if not text.isprintable() or "\\" in text:
        text = "".join(
            c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text
        )
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@functools.lru_cache(maxsize=256)
def _session_facts(labels: frozenset[str], flags: frozenset[str]) -> tuple[str, ...]:
    flags |= labels & {"unscanned"}  # any later call may be acting on the text that was not scanned
    return (*(f"session({label})" for label in sorted(labels)), *(f"flag({flag})" for flag in sorted(flags)))


def _shape(effect: Effect, named: Named) -> _Shape:
    surely = tuple(sorted(named.surely))
    maybe = tuple(sorted(named.maybe))
    return _Shape(effect.kind, effect.guessed, effect.unknown is not None, surely, maybe)


@functools.lru_cache(maxsize=4096)
def _part_facts(number: int, shape: _Shape) -> tuple[str, ...]:
    atoms = [f"part({number},{shape.kind})"]
    if shape.guessed:
        atoms.append(f"guessed({number})")
    if shape.unknown:
        atoms.append(f"unknown({number})")
    atoms += [f"target({asp_string(name)},{number})" for name in shape.surely]
    atoms += [f"maybe_target({asp_string(name)},{number})" for name in shape.maybe]
    return tuple(atoms)
