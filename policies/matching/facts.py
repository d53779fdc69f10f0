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
from gatewright.policies.matching.targets import NOTHING, Named, Search, Targets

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
    """Matches that fit the caller, and now hang on the arguments."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self._tests = [
            (m.args, f"call({asp_string(m.name)})", f"maybe_call({asp_string(m.name)})") for m in matches
        ]
        self._surely = [surely for _, surely, _ in self._tests]
        self._index = ArgumentIndex([match.args for match in matches]) if len(matches) > FEW_TESTS else None
        self._last: tuple[tuple[int, int], list[str]] = ((0, 0), [])

    def facts(self, arguments: Mapping[str, Any]) -> list[str]:
        if self._index is None:
            return [
                true if truth else unknown
                for comparisons, true, unknown in self._tests
                if (truth := every(c.truth(arguments) for c in comparisons)) is not False
            ]
        truths, last = self._index.truths(arguments), self._last
        if truths != last[0]:
            last = self._last = truths, self._spell(*truths)
        return last[1]

    def _spell(self, alive: int, unknown: int) -> list[str]:
        if not unknown and alive.bit_count() > MANY_TESTS:
            return list(itertools.compress(self._surely, map("1".__eq__, reversed(f"{alive:b}"))))
        facts = []
        while alive:
            number = alive.bit_length() - 1
            _, surely, maybe = self._tests[number]
            facts.append(maybe if unknown >> number & 1 else surely)
            alive ^= 1 << number
        return facts[::-1]


class Matcher:
    def __init__(self, matches: Sequence[Match], *, lists_did: bool) -> None:
        self._targets = Targets(matches)
        alike: dict[tuple[tuple[str, ...], ...], list[Match]] = {}
        for match in matches:
            if match.tests_call:
                alike.setdefault(tuple(getattr(match, key) for key in _Caller._fields), []).append(match)
        # A group is the matches that ask the same of the caller.
        self._names = {
            key: Patterns((regex, group) for group, keys in enumerate(alike) for regex in keys[place])
            for place, key in enumerate(_Caller._fields)
        }
        self._keys = [sum(map(bool, keys)) for keys in alike]
        self._for_anyone = [group for group, count in enumerate(self._keys) if not count]
        self._settled = [
            [f"call({asp_string(m.name)})" for m in group if not m.args] for group in alike.values()
        ]
        self._with_args = [[match for match in group if match.args] for group in alike.values()]
        self._large = {
            group: _ArgumentTests(each)
            for group, each in enumerate(self._with_args)
            if len(each) >= MANY_TESTS
        }
        self._pooled = functools.lru_cache(maxsize=1024)(self._pool)
        self._lists_did = lists_did
        self._is_asked_about = functools.lru_cache(maxsize=4096)(self._names["did"].match)
        self._about_caller = functools.lru_cache(maxsize=1024)(self._match_caller)

    def narrowed(self, session: Session) -> Session:
        """Without the tools that no match asks about, or each new one would leave a longer key in a memo."""
        if len(session.did) <= FEW_DONE or self._lists_did:
            return session
        asked = filter(self._is_asked_about, session.did) if self._names["did"] else ()
        return replace(session, did=frozenset(asked))

    def facts(self, action: Action, session: Session) -> Facts:
        call, session = action.call, self.narrowed(session)
        caller = _Caller(
            call.method, call.server, call.tool, session.principal, session.task, session.did, session.claims
        )
        settled, with_args = self._about_caller(caller)
        atoms = [*settled]
        for tests in with_args:
            atoms += tests.facts(call.arguments)
        if session.labels or action.flags:
            atoms += _standing(session.labels, action.flags)
        parts = self._parts(action.effects)
        for number, (shape, _) in enumerate(parts, 1):
            atoms += _describe(number, shape)
        return Facts(tuple(atoms), [effects for _, effects in parts])

    def _match_caller(self, caller: _Caller) -> tuple[list[str], list[_ArgumentTests]]:
        """The facts that are the same for every such call, and the matches that now hang on arguments."""
        subjects = {
            "method": [caller.method],
            "server": [caller.server],
            "tool": [f"{caller.server}/{caller.tool}"] if caller.tool is not None else [],
            "principal": [caller.principal],
            "task": [caller.task] if caller.task is not None else [],
            "did": caller.did,
            "claim": caller.claim,
        }
        true = collections.Counter(
            group
            for key, texts in subjects.items()
            if self._names[key]
            for group in set(itertools.chain.from_iterable(map(self._names[key].match, texts)))
        )
        live = sorted([*self._for_anyone, *(g for g, count in true.items() if count == self._keys[g])])
        names = {"server": caller.server, "tool": caller.tool, "task": caller.task}
        atoms = ["governed"] if caller.method in GOVERNED_METHODS else []
        atoms += [f"{key}({asp_string(name)})" for key, name in names.items() if name is not None]
        if self._lists_did:
            done = {name for entry in caller.did for name in (entry, entry.partition("/")[2])}
            atoms += [f"did({asp_string(name)})" for name in sorted(done)]
        atoms += [fact for group in live for fact in self._settled[group]]
        tests = [self._large[group] for group in live if group in self._large]
        if small := tuple(group for group in live if self._with_args[group] and group not in self._large):
            tests.append(self._pooled(small))
        return atoms, tests

    def _pool(self, groups: tuple[int, ...]) -> _ArgumentTests:
        return _ArgumentTests([match for group in groups for match in self._with_args[group]])

    def _parts(self, effects: Sequence[Effect]) -> list[tuple[_Shape, list[Effect]]]:
        parts: dict[_Shape, list[Effect]] = {}
        search = Search()
        for effect in effects:
            named = self._targets.naming(effect, search)
            if not (effect.guessed and named == NOTHING):
                parts.setdefault(_shape(effect, named), []).append(effect)
        if all(shape.guessed for shape in parts):
            parts[_Shape("none")] = []  # so that a rule about the whole call has something to catch
        if len(parts) > MAX_PARTS:
            raise UndecidableError(f"the call's effects fall under the rules in more than {MAX_PARTS} ways")
        return sorted(parts.items())


def asp_string(text: str) -> str:
    """As an ASP string. What the solver cannot hold is spelt out, so that two names never become one."""
    if not text.isprintable() or "\\" in text:
        text = "".join(
            c if c.isprintable() and c != "\\" else c.encode("unicode_escape").decode() for c in text
        )
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@functools.lru_cache(maxsize=256)
def _standing(labels: frozenset[str], flags: frozenset[str]) -> tuple[str, ...]:
    flags |= labels & {"unscanned"}  # any later call may be acting on the text that was not scanned
    return (*(f"session({label})" for label in sorted(labels)), *(f"flag({flag})" for flag in sorted(flags)))


def _shape(effect: Effect, named: Named) -> _Shape:
    surely, maybe = tuple(sorted(named.surely)), tuple(sorted(named.maybe))
    return _Shape(effect.kind, effect.guessed, effect.unknown is not None, surely, maybe)


@functools.lru_cache(maxsize=4096)
def _describe(number: int, shape: _Shape) -> tuple[str, ...]:
    atoms = [f"part({number},{shape.kind})"]
    atoms += [f"guessed({number})"] if shape.guessed else []
    atoms += [f"unknown({number})"] if shape.unknown else []
    atoms += [f"target({asp_string(name)},{number})" for name in shape.surely]
    atoms += [f"maybe_target({asp_string(name)},{number})" for name in shape.maybe]
    return tuple(atoms)
