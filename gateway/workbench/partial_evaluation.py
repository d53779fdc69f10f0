"""Re-evaluates a recorded call whose arguments were masked. Gives a verdict, or says what is missing."""

import itertools
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.workbench.masked_arguments import is_masked
from gatewright.gateway.workbench.reanalysis import Reanalysis
from gatewright.policies import (
    Action,
    Decision,
    Effect,
    Match,
    Policy,
    Rego,
    RegoFile,
    Rule,
    Session,
    UndecidableError,
    Verdict,
    asp_string,
    target_keys,
)

MAX_DOUBTS = 6  # each doubles the readings to try

_REGO = "Rego may read an argument that was not recorded"
_INPUT = re.compile(
    r"""\binput\b(?:\.(?:method|tool|server|effects|session)\b|\.arguments(?:\.(\w+)|\["([^"\\]+)"\])|())"""
)


class Judgement(Struct, frozen=True):
    verdict: Verdict | None  # None is unknown
    rules: tuple[str, ...] = ()
    why: str = ""  # it is unknown
    targets: tuple[str, ...] = ()  # that the rules caught


class Uncertainty(Struct, frozen=True):
    """A label, a `did` or a flag that may or may not have held."""

    key: str
    value: str


class PartialEvaluator:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._rulebook = policy, policy.loaded.enforced
        matches = self._rulebook.every_match()
        self._testing = [match for match in matches if match.args]
        self._rego_reads = _read_by_rego(self._rulebook.rego)
        self._reads_claims = any(match.claim for match in matches) or any(
            not isinstance(piece, RegoFile) or "claims" in piece.text for piece in self._rulebook.rego
        )
        self._names_tables = any(
            match.table for r in self._rulebook.rules.values() if r.verdict != "allow" for match in r.when
        )

    def judge(self, reading: Reanalysis, session: Session, doubts: Sequence[Uncertainty]) -> Judgement:
        """Raises `UndecidableError` as `Policy.decide` does, unless what is gone may be the cause."""
        if self._reads_claims and any(map(is_masked, session.claims)):
            return Judgement(None, (), "one of the caller's claims was masked")
        try:
            return self._judge_every_way(reading, session, doubts)
        except UndecidableError:
            if self._rego_misses(reading):
                return Judgement(None, (), _REGO)
            raise

    def _judge_every_way(
        self, reading: Reanalysis, session: Session, doubts: Sequence[Uncertainty]
    ) -> Judgement:
        first = self._judge(reading, session)
        for chosen in _choices(doubts) if first.verdict else ():
            held = {key: {d.value for d in chosen if d.key == key} for key in ("session", "did", "flag")}
            other = self._judge(
                replace(reading, action=replace(reading.action, flags=reading.action.flags | held["flag"])),
                replace(session, labels=session.labels | held["session"], did=session.did | held["did"]),
            )
            if other.verdict != first.verdict:
                what = ", ".join(f"{doubt.key}: {doubt.value}" for doubt in chosen)
                rules = tuple(dict.fromkeys([*first.rules, *other.rules]))
                return Judgement(None, rules, f"the log cannot tell whether {what} would hold")
        return first

    def _judge(self, reading: Reanalysis, session: Session) -> Judgement:
        """What is gone is judged as unknown, which refuses. So an allow is sure, and a refusal may not be."""
        decision = self._policy.decide(reading.action, session)
        if reading.lost:
            worst = self._policy.decide(at_worst(reading), session)
            if worst.verdict == "allow" and not self._names_tables:  # an unknown target is never a table
                decision = worst
            elif worst.verdict != decision.verdict or not self._stands_on_known_effects(decision):
                return Judgement(None, worst.rules, "not all of the call's effects were recorded")
        if reading.gaps and (why := self._hangs_on_gaps(reading, decision)):
            return Judgement(None, decision.rules, why)
        targets = (hit.effect.target for hit in decision.hits if hit.effect.target)
        return Judgement(decision.verdict, decision.rules, "", tuple(dict.fromkeys(targets)))

    def _stands_on_known_effects(self, decision: Decision) -> bool:
        """Whether the refusal would be the same on whatever targets the lost effects had."""
        if decision.verdict == "allow":
            return False
        caught = [hit.effect for hit in decision.hits if hit.rule in (decision.rules or [None])]
        return any(effect.target for effect in caught) or any(
            not any(target_keys(match) or (match.effect and not caught) for match in group)
            for group in self._grounds(decision)
        )

    def _hangs_on_gaps(self, reading: Reanalysis, decision: Decision) -> str:
        gaps = reading.gaps
        is_final = decision.verdict == "deny" and any(id in self._rulebook.rules for id in decision.rules)
        if self._rego_misses(reading) and not is_final:
            return _REGO
        unsure = {
            match.name
            for match in self._testing
            if f"maybe_call({asp_string(match.name)})" in decision.facts and gaps.tested_by(match)
        }
        grounds = self._grounds(decision) if unsure and decision.verdict != "allow" else []
        if grounds and all(any(match.name in unsure for match in group) for group in grounds):
            return "a rule tests an argument that was not recorded"
        return ""

    def _rego_misses(self, reading: Reanalysis) -> bool:
        names = self._rego_reads
        is_read = any(names is None or not place or place[0] in names for place in reading.gaps.places)
        return bool(self._rulebook.rego) and (is_read or bool(reading.lost))

    def _grounds(self, decision: Decision) -> list[list[Match]]:
        """For each reason to refuse, the matches that could have taken it away."""
        book = self._rulebook
        named = [m for each in book.matches.values() for m in (*each.permitting, *each.restricting)]
        if decision.rules:
            return [_matches(book.rules[id]) if id in book.rules else named for id in decision.rules]
        allows = [m for rule in book.rules.values() if rule.verdict == "allow" for m in _matches(rule)]
        calls = [*allows, *(named if book.asp else ())]
        return [[match for match in calls if _is_live(match, decision)]]


def _matches(rule: Rule) -> list[Match]:
    return [*rule.when, *rule.unless]


def _is_live(match: Match, decision: Decision) -> bool:
    atoms = (f"{predicate}({asp_string(match.name)})" for predicate in ("call", "maybe_call"))
    return not match.tests_call or any(atom in decision.facts for atom in atoms)


def at_worst(reading: Reanalysis) -> Action:
    """With an effect on an unknown target for each kind that is lost."""
    action = reading.action
    lost = (Effect(kind, unknown="what was not recorded") for kind in sorted(reading.lost))
    flags = action.flags | {"destructive"} if "delete" in reading.lost else action.flags
    return replace(action, effects=(*action.effects, *lost), flags=flags)


def _choices(doubts: Sequence[Uncertainty]) -> Iterator[tuple[Uncertainty, ...]]:
    """The smallest first. Of too many, each alone and then all together."""
    sizes = range(1, len(doubts) + 1) if len(doubts) <= MAX_DOUBTS else (1, len(doubts))
    for size in sizes:
        yield from itertools.combinations(doubts, size)


def _read_by_rego(files: Sequence[Rego]) -> set[str] | None:
    """The arguments that it names. None if it could reach any, or its source is not at hand."""
    names: set[str] = set()
    for file in files:
        if not isinstance(file, RegoFile):
            return None
        for use in _INPUT.finditer(file.text):
            if use[3] is not None:
                return None
            names.add(use[1] or use[2] or "")
    return names
