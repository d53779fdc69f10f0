"""Shrinks a large policy to the few rules that one call can concern, before the solver sees it.

`verdict.lp` treats all names alike. So rules that say the same about a call can share one numbered stand-in,
and a program with a few blank slots serves any number of rules. Nothing is decided here: a match is left out
only if a fact that it needs is absent. `test_large_policies.py` checks the answers against the whole program.

It is kept because every call would feel its loss. Under the 1,000 rules of `benchmarks/large_policy.py`'s
`mix`, a decision takes 0.15 ms with it and 13 ms without (`FEW_MATCHES` in `solver.py` set out of reach).
"""

import collections
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from gatewright.policies.asp.program import match_facts
from gatewright.policies.call import FLAGS, KINDS, LABELS, TARGET_KEYS, VERDICTS
from gatewright.policies.language.rules import Rule
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.targets import aim, target_keys

FEW_EXCEPTIONS = 8  # up to here, looking at each is quicker than following the facts to them

_ALWAYS, _UNKNOWN = "always", "unknown"
_Description = tuple[str, ...]  # all the facts about one match, with @ for its name
_Role = tuple[str, frozenset[_Description], frozenset[_Description]]  # a rule's verdict, `when` and `unless`


class Reduced(NamedTuple):
    facts: tuple[str, ...]  # about the stand-ins: their rules and matches, and what the call makes true
    slots: int
    ids: dict[str, list[str]]  # the rules behind each stand-in


class _Entry:
    """A match, with the rules that it leads to. A cue is a fact, less the number of its part."""

    def __init__(self, match: Match, fixed: bool) -> None:
        self.call = f"call({asp_string(match.name)})"
        self.maybe_call = f"maybe_call({asp_string(match.name)})"
        self.aims = {f"target({asp_string(aim(match, key))}": key for key in target_keys(match)}
        self.description = (
            *match_facts(match, "@", lambda key: f"(@,{key})"),
            *(["_fixed(@)"] if fixed else []),
        )
        kinds = (*match.effect, "opaque") if match.effect and match.path else match.effect
        needs = [
            [self.call, self.maybe_call] if match.tests_call else [],
            [f"flag({flag})" for flag in match.flag],
            [f"session({label})" for label in match.session],
            [f"effect({kind})" for kind in kinds],
        ]
        self.needs = [need for need in needs if need]  # it needs one cue of each; the rarest come first
        self.when: list[str] = []
        self.unless: list[str] = []

    def may_hold(self, cues: set[str]) -> bool:
        if self.aims and _UNKNOWN not in cues and not cues.issuperset(self.aims):
            return False
        return not any(map(cues.isdisjoint, self.needs))

    def describe(self, cues: set[str], targets: dict[str, list[str]]) -> _Description:
        description = self.description
        if self.call in cues:
            description += ("call(@)",)
        if self.maybe_call in cues:
            description += ("maybe_call(@)",)
        for cue, key in self.aims.items():
            for fact in targets.get(cue, ()):
                description += (fact.replace("@", f"(@,{key})"),)
        return description


class StandIns:
    def __init__(self, rules: Collection[Rule], fixed: Collection[str]) -> None:
        """`fixed` names the matches of the rules that guard the gateway."""
        matches = {match.name: match for rule in rules for match in (*rule.when, *rule.unless)}
        entries = {name: _Entry(match, name in fixed) for name, match in matches.items()}
        self._calls = {fact for entry in entries.values() for fact in (entry.call, entry.maybe_call)}
        self._verdicts = {rule.id: rule.verdict for rule in rules}
        self._exceptions: dict[str, list[_Entry]] = {}
        for rule in rules:
            for match in rule.when:
                entries[match.name].when.append(rule.id)
            if len(rule.unless) > FEW_EXCEPTIONS:
                for match in rule.unless:
                    entries[match.name].unless.append(rule.id)
            elif rule.unless:
                self._exceptions[rule.id] = [entries[match.name] for match in rule.unless]
        self._by_cue: dict[str, list[_Entry]] = collections.defaultdict(list)
        self._by_cue_if_unknown: dict[str, list[_Entry]] = collections.defaultdict(list)
        self._plain: dict[str, tuple[_Role, str]] = {}  # a fact that is all there is to say about a rule
        for rule in rules:
            if len(rule.when) == 1 and not rule.unless:
                self._note_if_plain(rule, entries[rule.when[0].name])
        for entry in entries.values():
            if entry.when or entry.unless:
                self._file(entry)

    def _note_if_plain(self, rule: Rule, entry: _Entry) -> None:
        """Hundreds of these may fire at once, so their roles are worked out beforehand."""
        is_alone = entry.when == [rule.id] and not entry.unless
        if is_alone and not entry.aims and entry.needs == [[entry.call, entry.maybe_call]]:
            self._plain[entry.call] = _plain_role(rule.verdict, entry.describe({entry.call}, {})), rule.id

    def _file(self, entry: _Entry) -> None:
        rarest = [cue for cue in entry.needs[0] if cue not in self._plain] if entry.needs else [_ALWAYS]
        for cue in list(entry.aims)[:1] or rarest:
            self._by_cue[cue].append(entry)
        for cue in rarest:  # a target that is unknown may be any
            self._by_cue_if_unknown[cue].append(entry)

    def reduce(self, facts: Sequence[str]) -> Reduced:
        cues = {_ALWAYS, *facts}
        more, targets = _about_parts(sorted(cues - self._calls))
        cues |= more
        index = self._by_cue_if_unknown if _UNKNOWN in cues else self._by_cue
        when: dict[str, set[_Description]] = collections.defaultdict(set)
        unless: dict[str, set[_Description]] = collections.defaultdict(set)
        for entry in {entry for cue in index.keys() & cues for entry in index[cue]}:
            if entry.may_hold(cues):
                description = entry.describe(cues, targets)
                for id in entry.when:
                    when[id].add(description)
                for id in entry.unless:
                    unless[id].add(description)
        alike: dict[_Role, list[str]] = collections.defaultdict(list)
        for role, id in filter(None, map(self._plain.get, dict.fromkeys(facts))):
            if id not in when:
                alike[role].append(id)
        for id, descriptions in when.items():
            for entry in self._exceptions.get(id, ()):
                if entry.may_hold(cues):
                    unless[id].add(entry.describe(cues, targets))
            role = (self._verdicts[id], frozenset(descriptions), frozenset(unless.get(id, ())))
            alike[role].append(id)
        numbered, slots, names = _numbered(frozenset(alike))
        return Reduced(numbered, slots, {names[role]: ids for role, ids in alike.items()})


def slot_vocabulary(slots: int, parts: int) -> Iterator[str]:
    """Every fact that a reduced policy of this size can hold."""
    wanted = {"session": LABELS, "flag": FLAGS, "effect": KINDS}
    for n in range(slots):
        rule = asp_string(_stand_in(n))
        yield from (f"_rule({rule},{verdict})" for verdict in VERDICTS)
        yield from (f"{role}({rule},{match})" for role in ("_when", "_unless") for match in range(slots))
        yield from (f"{name}({n})" for name in ("_match", "_fixed", "_names_method", "call", "maybe_call"))
        yield from (f"_tests({n},{key})" for key in ("call", "session", "flag"))
        yield from (f"_wants({n},{key},{value})" for key, values in wanted.items() for value in values)
        yield from (f"_aims({n},{key},({n},{key}))" for key in TARGET_KEYS)
        for part in range(1, parts + 1):
            yield from (f"target(({n},{key}),{part})" for key in TARGET_KEYS)
            yield f"maybe_target(({n},path),{part})"


def _about_parts(facts: Iterable[str]) -> tuple[set[str], dict[str, list[str]]]:
    """The cues that the parts give, and for each that is about a target, its facts with @ for the name."""
    cues: set[str] = set()
    targets: dict[str, list[str]] = {}
    for fact in facts:
        if fact.startswith(("target(", "maybe_target(")):
            named, _, part = fact.rpartition(",")
            targets.setdefault(named.removeprefix("maybe_"), []).append(f"{fact.partition('(')[0]}(@,{part}")
        elif fact.startswith("part("):
            cues.add(f"effect({fact.partition(',')[2]}")
        elif fact.startswith("unknown("):
            cues.add(_UNKNOWN)
    cues.update(targets)
    return cues, targets


@functools.lru_cache(maxsize=1024)
def _numbered(roles: frozenset[_Role]) -> tuple[tuple[str, ...], int, dict[_Role, str]]:
    """The facts about these rules, the slots that they fill, and the id of each."""
    ordered = sorted(roles, key=lambda role: (role[0], sorted(role[1]), sorted(role[2])))
    ids = {role: _stand_in(n) for n, role in enumerate(ordered)}
    numbers: dict[_Description, int] = {}
    facts = []
    for (verdict, when, unless), id in ids.items():
        facts.append(f"_rule({asp_string(id)},{verdict})")
        for side, descriptions in (("_when", when), ("_unless", unless)):
            facts += [
                f"{side}({asp_string(id)},{numbers.setdefault(s, len(numbers))})"
                for s in sorted(descriptions)
            ]
    facts += [fact.replace("@", str(n)) for description, n in numbers.items() for fact in description]
    return tuple(facts), max(len(ids), len(numbers)), ids


@functools.lru_cache(maxsize=64)
def _plain_role(verdict: str, description: _Description) -> _Role:
    """One object for all alike, so that grouping them compares no descriptions."""
    return verdict, frozenset([description]), frozenset()


def _stand_in(number: int) -> str:
    return f"gatewright/#{number}"  # no rule can have this id
