"""Finds the shortest text that some patterns match and others do not, or shows that there is none."""

import functools
import string
from collections.abc import Iterable, Sequence

from gatewright.errors import GatewrightError
from gatewright.policies.analysis.regexes import (
    LAST,
    WORD,
    Anchor,
    Boundary,
    Chain,
    Characters,
    Either,
    Loop,
    Regex,
    Step,
    UnreadableError,
    parse,
)

MAX_STATES = 20_000

_PLEASANT = string.ascii_lowercase + string.digits + "_-./" + string.ascii_uppercase + string.punctuation
_START, _END = 0, 1
_AFTER_WORD = -1  # no state, but a note among them of the last character

States = frozenset[int]


class TooIntricateError(GatewrightError):
    """The search was given up, so nothing is known."""


class Automaton:
    """Nondeterministic, and made deterministic as far as a search goes."""

    def __init__(self, regex: Regex) -> None:
        self._free: list[list[tuple[Anchor | Boundary | None, int]]] = [[], []]
        self._steps: dict[int, tuple[Characters, int]] = {}
        self._moves: dict[tuple[States, int], States] = {}
        self._free[self._add(regex, _START)].append((None, _END))
        self.classes = {characters for characters, _ in self._steps.values()}
        self._has_boundary = any(isinstance(test, Boundary) for edges in self._free for test, _ in edges)
        self.classes |= {WORD} if self._has_boundary else set()
        self.first = self._closure([_START], at_start=True)

    def move(self, states: States, code: int) -> States:
        if (states, code) not in self._moves:
            self._moves[states, code] = self._move(states, code)
        return self._moves[states, code]

    def accepts(self, states: States, *, at_start: bool) -> bool:
        return _END in self._closure(states, at_start=at_start, at_end=True, at_edge=_AFTER_WORD in states)

    def _move(self, states: States, code: int) -> States:
        in_word = self._has_boundary and _has(WORD, code)
        if in_word != (_AFTER_WORD in states):
            states = self._closure(states, at_start=_START in states, at_edge=True)
        steps = (self._steps[state] for state in states if state in self._steps)
        reached = self._closure(to for members, to in steps if _has(members, code))
        return reached | {_AFTER_WORD} if reached and in_word else reached

    def _closure(
        self, states: Iterable[int], *, at_start: bool = False, at_end: bool = False, at_edge: bool = False
    ) -> States:
        reached = set(pending := [state for state in states if state != _AFTER_WORD])
        for state in pending:
            for test, to in self._free[state]:
                if isinstance(test, Anchor):
                    passes = at_start if test.at_start else at_end
                else:
                    passes = test is None or at_edge
                if passes and to not in reached:
                    reached.add(to)
                    pending.append(to)
        return frozenset(reached)

    def _add(self, regex: Regex, start: int) -> int:
        """Gives the state in which `regex`, begun at `start`, ends."""
        if isinstance(regex, Chain):
            return functools.reduce(lambda state, item: self._add(item, state), regex.items, start)
        if len(self._free) > MAX_STATES:
            raise UnreadableError
        entry, end = len(self._free), len(self._free) + 1
        self._free += [[], []]
        self._free[start].append((None, entry))
        match regex:
            case Step(characters):
                self._steps[entry] = characters, end
            case Anchor() | Boundary():
                self._free[entry].append((regex, end))
            case Loop(item):
                self._free[self._add(item, entry)].append((None, entry))
                self._free[entry].append((None, end))
            case Either(items):
                for item in items:
                    self._free[self._add(item, entry)].append((None, end))
        return end


@functools.lru_cache(maxsize=8192)
def automaton(pattern: str) -> Automaton | None:
    """For whole texts. None for a pattern that cannot be reasoned about."""
    try:
        return Automaton(parse(pattern))
    except (UnreadableError, RecursionError):
        return None


def shortest(matching: Sequence[Automaton], failing: Sequence[Automaton]) -> str | None:
    machines, wanted = [*matching, *failing], [True] * len(matching) + [False] * len(failing)
    alphabet = _alphabet({characters for machine in machines for characters in machine.classes})
    pending = [("", tuple(machine.first for machine in machines))]
    seen: set[tuple[States, ...]] = set()
    for text, here in pending:
        if all(m.accepts(s, at_start=not text) == w for m, s, w in zip(machines, here, wanted, strict=True)):
            return text
        for code in alphabet:
            there = tuple([m.move(states, code) for m, states in zip(machines, here, strict=True)])
            if all(there[: len(matching)]) and there not in seen:
                seen.add(there)
                pending.append((text + chr(code), there))
        if len(seen) > MAX_STATES:
            raise TooIntricateError
    return None


def _alphabet(classes: set[Characters]) -> list[int]:
    """One character for each way to be in and out of the classes, the most readable first."""
    edges = {edge for members in classes for first, last in members for edge in (first, last + 1)}
    codes = [*map(ord, _PLEASANT), *sorted((edges | {0, 0xE000}) - {LAST + 1})]
    singles = {members[0][0] for members in classes if _is_single(members)}
    wider = [members for members in classes if not _is_single(members)]
    kinds: dict[object, int] = {}
    for code in codes:
        if not 0xD800 <= code < 0xE000:  # half a surrogate pair is matched as U+FFFD
            kinds.setdefault(code if code in singles else tuple([_has(each, code) for each in wider]), code)
    return list(kinds.values())


def _is_single(members: Characters) -> bool:
    return len(members) == 1 and members[0][0] == members[0][1]


def _has(members: Characters, code: int) -> bool:
    return any(first <= code <= last for first, last in members)
