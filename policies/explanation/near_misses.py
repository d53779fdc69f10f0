"""Finds the rules that a call almost matched, and the condition that made the difference.

Nothing here knows what a match means. Each rule is varied, a key or an exception at a time, and the real
solver says which of the variants fire.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.asp.extensions import read_extensions
from gatewright.policies.asp.solver import Solver
from gatewright.policies.call import Action, Decision, Session
from gatewright.policies.language.rules import Rule, Rulebook
from gatewright.policies.matching.facts import Matcher
from gatewright.policies.matching.match import Match

_WORDS = ("effect", "session", "flag")  # the keys whose values are kept as they were written

How = Literal[
    "key",  # all of a match held but one key
    "lifted",  # the rule matched, and an exception or its `unless` held too
    "exception",  # the rule fired, and all of an exception held but one key
    "part",  # an allow matched some of the call's effects, and not all
]


class NearMiss(Struct, frozen=True):
    rule: Rule
    how: How
    keys: tuple[str, ...] = ()  # the one that failed, or those of the exception that held
    wanted: tuple[str, ...] = ()  # what the key that failed asks for, where that is a plain word


class _Probe(Struct, frozen=True):
    """A variant of a rule, which is solved as a deny. `miss` stands if the variant's fate is `if_fires`."""

    when: tuple[Match, ...]
    unless: tuple[Match, ...]
    miss: NearMiss
    if_fires: bool = True


def near_misses(rulebook: Rulebook, action: Action, session: Session, decision: Decision) -> list[NearMiss]:
    """`decision` is what all of `rulebook` said. Raises `UndecidableError` as deciding would."""
    fired = {*decision.rules, *decision.obstacles}
    rules = [rule for rule in rulebook.rules.values() if not rule.fixed]
    bare = [_Probe(_possible(rule, action), (), NearMiss(rule, "part")) for rule in rules]
    matched = {miss.rule.id for miss in _standing(bare, action, session)}
    probes: list[_Probe] = []
    for rule in rules:
        if rule.id not in matched:
            probes += _without_a_key(rule, action)
        elif rule.id not in fired:
            probes += _with_an_exception(rule)
        elif rule.verdict != "allow":
            probes += _with_a_wider_exception(rule)
    firsts: dict[tuple[str, How, tuple[str, ...]], NearMiss] = {}
    for miss in _standing(probes, action, session):
        firsts.setdefault((miss.rule.id, miss.how, () if miss.how == "lifted" else miss.keys), miss)
    found = list(firsts.values())
    if None in decision.obstacles:
        partial = matched - {miss.rule.id for miss in found}
        found += [NearMiss(rule, "part") for rule in rules if rule.verdict == "allow" and rule.id in partial]
    return found


def _possible(rule: Rule, action: Action) -> tuple[Match, ...]:
    """A deny would fire on an argument that is missing or mistyped, where an allow does not."""
    return tuple(match for match in rule.when if rule.verdict != "allow" or _args_hold(match, action))


def _without_a_key(rule: Rule, action: Action) -> Iterator[_Probe]:
    """A match of one key is left out: every call there is misses it by one."""
    for match in rule.when:
        for key, rest in _loosenings(match):
            if _keys(rest) and _args_hold(rest, action):
                yield _Probe((rest,), rule.unless, NearMiss(rule, "key", (key,), _wanted(match, key)))


def _with_an_exception(rule: Rule) -> Iterator[_Probe]:
    """Any doubt lifts an allow. Other rules get their exceptions one by one, until no hit is left."""
    for number, match in enumerate(rule.unless):
        miss = NearMiss(rule, "lifted", _keys(match))
        if rule.verdict == "allow":
            yield _Probe((match,), (), miss)
        else:
            yield _Probe(rule.when, rule.unless[: number + 1], miss, if_fires=False)


def _with_a_wider_exception(rule: Rule) -> Iterator[_Probe]:
    for match in rule.unless:
        for key, rest in _loosenings(match):
            miss = NearMiss(rule, "exception", (key,), _wanted(match, key))
            yield _Probe(rule.when, (*rule.unless, rest), miss, if_fires=False)


def _standing(probes: Sequence[_Probe], action: Action, session: Session) -> list[NearMiss]:
    names: dict[Match, Match] = {}  # a loosened match must not pass for the one that it was made from

    def named(matches: Sequence[Match]) -> tuple[Match, ...]:
        return tuple(names.setdefault(match, replace(match, name=str(len(names)))) for match in matches)

    rules = (Rule(str(n), "deny", named(probe.when), named(probe.unless)) for n, probe in enumerate(probes))
    rulebook = Rulebook(rules={rule.id: rule for rule in rules})
    facts = Matcher(rulebook.every_match(), lists_did=False).facts(action, session)
    fired = set(Solver(rulebook, read_extensions((), {})).solve(facts.atoms, len(facts.parts)).rules)
    return [probe.miss for n, probe in enumerate(probes) if (str(n) in fired) == probe.if_fires]


def _loosenings(match: Match) -> Iterator[tuple[str, Match]]:
    """Each key, with the match that is left without it. Each test of `args` counts as a key."""
    for key in match.__struct_fields__:
        if key not in ("name", "args") and getattr(match, key):
            nothing: dict[str, Any] = {key: ()}
            yield key, replace(match, **nothing)
    for test in match.args:
        rest = tuple(other for other in match.args if other is not test)
        yield f"args{test.selector.text.removeprefix('$')}", replace(match, args=rest)


def _keys(match: Match) -> tuple[str, ...]:
    return tuple(key for key, _ in _loosenings(match))


def _wanted(match: Match, key: str) -> tuple[str, ...]:
    return getattr(match, key) if key in _WORDS else ()


def _args_hold(match: Match, action: Action) -> bool:
    return all(test.truth(action.call.arguments) is True for test in match.args)
