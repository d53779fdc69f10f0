"""Tells which tools a policy refuses whatever their arguments and the session's state.

The answer errs only one way: a tool that some call could use is never said to be refused.
"""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from gatewright.policies.call import Action, Call, Kind, Session
from gatewright.policies.language.rules import Rule, Rulebook
from gatewright.policies.matching.facts import Matcher, asp_string
from gatewright.policies.matching.match import Match


class Refusals:
    def __init__(self, rulebook: Rulebook) -> None:
        rules = rulebook.rules.values()
        self._denying = [
            rule for rule in rules if rule.verdict == "deny" and any(map(_is_constant, rule.when))
        ]
        # ASP and Rego may allow or ask about anything.
        self._denies_rest = rulebook.default == "deny" and not rulebook.asp and not rulebook.rego
        self._asking = [rule for rule in rules if self._denies_rest and rule.verdict == "ask"]
        self._allowing = [rule for rule in rules if self._denies_rest and rule.verdict == "allow"]
        matches = [
            match
            for rule in (*self._denying, *self._asking, *self._allowing)
            for match in (*rule.when, *rule.unless)
        ]
        self._callers = {match.name: _about_caller(match) for match in matches}
        self._matcher = Matcher(list(self._callers.values()), lists_did=False)

    @property
    def is_empty(self) -> bool:
        return not self._denying and not self._denies_rest

    def covers(self, call: Call, caller: Session, kinds: Collection[Kind]) -> bool:
        """Whether every call of this tool is refused. `kinds` are effects that each of them has."""
        facts = frozenset(self._matcher.facts(Action(call, ()), caller).atoms)
        if any(self._always_fires(rule, facts, kinds) for rule in self._denying):
            return True
        if not self._denies_rest or any(self._possible(rule.when, facts) for rule in self._asking):
            return False
        allows = [match for rule in self._allowing for match in self._possible(rule.when, facts)]
        return not allows or any(
            all(each.effect and kind not in each.effect for each in allows) for kind in kinds
        )

    def _always_fires(self, rule: Rule, facts: frozenset[str], kinds: Collection[Kind]) -> bool:
        if self._possible(rule.unless, facts):
            return False
        return any(
            _is_constant(match) and (not match.effect or any(kind in match.effect for kind in kinds))
            for match in self._possible(rule.when, facts)
        )

    def _possible(self, matches: Sequence[Match], facts: frozenset[str]) -> list[Match]:
        """Those that fit the tool and the caller."""
        return [
            match
            for match in matches
            if not self._callers[match.name].tests_call or f"call({asp_string(match.name)})" in facts
        ]


def _about_caller(match: Match) -> Match:
    """Only the keys that stay the same from call to call."""
    return Match(
        match.name, match.method, match.server, match.tool, match.principal, match.task, claim=match.claim
    )


def _is_constant(match: Match) -> bool:
    return replace(match, effect=()) == _about_caller(match)
