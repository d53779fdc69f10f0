"""Turns an action and a session into facts. `asp/verdict.lp` says what each fact means."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from policies.call import GOVERNED_METHODS, Action, Effect, Session, UndecidableError
from policies.language.rules import Match
from policies.matching.comparisons import every
from policies.matching.patterns import Patterns
from policies.matching.targets import NOTHING, Named, Search, Targets

MOST_PARTS = 64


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


class Matcher:
    def __init__(self, matches: Sequence[Match], *, lists_did: bool) -> None:
        self._targets = Targets(matches)
        self._matches = [match for match in matches if match.tests_call]
        self._names = {
            key: Patterns((regex, match.name) for match in self._matches for regex in getattr(match, key))
            for key in _Caller._fields
        }
        self._lists_did = lists_did
        self._about_caller = functools.lru_cache(maxsize=1024)(self._match_caller)

    def facts(self, action: Action, session: Session) -> Facts:
        call = action.call
        caller = _Caller(call.method, call.server, call.tool, session.principal, session.task, session.did)
        settled, with_args = self._about_caller(caller)
        atoms = [*settled]
        for match in with_args:
            if (truth := every(c.truth(call.arguments) for c in match.args)) is not False:
                atoms.append(f"{'call' if truth else 'maybe_call'}({quote(match.name)})")
        if session.labels or action.flags:
            atoms += _standing(session.labels, action.flags)
        parts = self._parts(action.effects)
        for number, (shape, _) in enumerate(parts, 1):
            atoms += _describe(number, shape)
        return Facts(tuple(atoms), [effects for _, effects in parts])

    def _match_caller(self, caller: _Caller) -> tuple[list[str], list[Match]]:
        """The facts that are the same for every such call, and the matches that now hang on arguments."""
        subjects = {
            "method": [caller.method],
            "server": [caller.server],
            "tool": [f"{caller.server}/{caller.tool}"] if caller.tool is not None else [],
            "principal": [caller.principal],
            "task": [caller.task] if caller.task is not None else [],
            "did": caller.did,
        }
        true = {
            key: {n for text in texts for n in self._names[key].match(text)}
            for key, texts in subjects.items()
        }
        live = [m for m in self._matches if all(m.name in true[key] for key in true if getattr(m, key))]
        names = {"server": caller.server, "tool": caller.tool, "task": caller.task}
        atoms = ["governed"] if caller.method in GOVERNED_METHODS else []
        atoms += [f"{key}({quote(name)})" for key, name in names.items() if name is not None]
        if self._lists_did:
            done = {name for entry in caller.did for name in (entry, entry.partition("/")[2])}
            atoms += [f"did({quote(name)})" for name in sorted(done)]
        atoms += [f"call({quote(match.name)})" for match in live if not match.args]
        return atoms, [match for match in live if match.args]

    def _parts(self, effects: Sequence[Effect]) -> list[tuple[_Shape, list[Effect]]]:
        parts: dict[_Shape, list[Effect]] = {}
        search = Search()
        for effect in effects:
            named = self._targets.naming(effect, search)
            if not (effect.guessed and named == NOTHING):
                parts.setdefault(_shape(effect, named), []).append(effect)
        if all(shape.guessed for shape in parts):
            parts[_Shape("none")] = []  # so that a rule about the whole call has something to catch
        if len(parts) > MOST_PARTS:
            raise UndecidableError(f"the call's effects fall under the rules in more than {MOST_PARTS} ways")
        return sorted(parts.items())


def quote(text: str) -> str:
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
    atoms += [f"target({quote(name)},{number})" for name in shape.surely]
    atoms += [f"maybe_target({quote(name)},{number})" for name in shape.maybe]
    return tuple(atoms)
