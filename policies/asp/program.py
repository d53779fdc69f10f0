"""Compiles a rulebook to the facts that `verdict.lp` reasons over."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from gatewright.policies.call import FLAGS, KINDS, LABELS, TargetKey
from gatewright.policies.language.rules import Rulebook
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.targets import aim, target_keys

MEANING = Path(__file__).with_name("verdict.lp")


def compile_rules(rulebook: Rulebook, consulted: Collection[str]) -> str:
    """`consulted` are the named matches that users' own rules ask about."""
    return "".join(f"{fact}.\n" for fact in _rule_facts(rulebook, consulted))


def vocabulary(matches: Sequence[Match], parts: int) -> Iterator[str]:
    """Every fact that a call with this many parts can bring, but for those that carry a name."""
    yield from ("governed", "rego(deny)", "rego(ask)")
    yield from (f"session({label})" for label in LABELS)
    yield from (f"flag({flag})" for flag in FLAGS)
    yield from (f"call({asp_string(match.name)})" for match in matches if match.tests_call)
    yield from (f"maybe_call({asp_string(match.name)})" for match in matches if match.args)
    for part in range(1, parts + 1):
        yield from (f"part({part},{kind})" for kind in (*KINDS, "none"))
        yield from (f"guessed({part})", f"unknown({part})")
        yield from (f"target({asp_string(aim(m, key))},{part})" for m in matches for key in target_keys(m))
        yield from (f"maybe_target({asp_string(aim(m, 'path'))},{part})" for m in matches if m.path)


def _rule_facts(rulebook: Rulebook, consulted: Collection[str]) -> Iterator[str]:
    yield f"_default({rulebook.default})"
    for rule in rulebook.rules.values():
        id = asp_string(rule.id)
        yield f"_rule({id},{rule.verdict})"
        yield from (f"_when({id},{asp_string(match.name)})" for match in rule.when)
        yield from (f"_unless({id},{asp_string(match.name)})" for match in rule.unless)
        yield from (f"_fixed({asp_string(match.name)})" for match in rule.when if rule.fixed)
        if rule.layer == "project":
            yield f"_tightens({id})"
    for name in consulted:
        named = rulebook.matches[name]
        yield from (f"_permitting({asp_string(name)},{asp_string(match.name)})" for match in named.permitting)
        yield from (
            f"_restricting({asp_string(name)},{asp_string(match.name)})" for match in named.restricting
        )
    for match in rulebook.every_match():
        yield from match_facts(match, asp_string(match.name), functools.partial(_quoted_aim, match))


def _quoted_aim(match: Match, key: TargetKey) -> str:
    return asp_string(aim(match, key))


def match_facts(match: Match, name: str, aim_of: Callable[[TargetKey], str]) -> Iterator[str]:
    """What a match tests, with these terms for itself and for its target keys."""
    yield f"_match({name})"
    tested = {"call": match.tests_call, "session": match.session, "flag": match.flag}
    yield from (f"_tests({name},{key})" for key, is_tested in tested.items() if is_tested)
    wanted = {"session": match.session, "flag": match.flag, "effect": match.effect}
    yield from (f"_wants({name},{key},{value})" for key, values in wanted.items() for value in values)
    yield from (f"_aims({name},{key},{aim_of(key)})" for key in target_keys(match))
    if match.method:
        yield f"_names_method({name})"
