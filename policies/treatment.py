"""Chooses what to do about a finding in a result, such as a prompt injection or a secret."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence

from gatewright.policies.asp.extensions import Extensions
from gatewright.policies.asp.solver import Solver
from gatewright.policies.call import TREATMENTS, Action, FindingKind, Handling, Mark, Session, Treatment
from gatewright.policies.language.rules import FindingRule, Loaded, Rule, Rulebook
from gatewright.policies.matching.facts import Matcher
from gatewright.policies.matching.match import Match

# `personal` is left out: it is not even recorded unless a policy asks.
DEFAULTS: dict[FindingKind, Treatment] = {
    "injection": "warn",
    "hidden": "warn",
    "unscanned": "warn",
    "secret": "redact",
}

_SEVERITY = ("exempt", *TREATMENTS)
_DEFINING = ("/list", "initialize", "server/discover")  # how the methods that bring definitions end


class Treatments:
    """The policy's own treatments, made stricter where a project or a locked rule needs it."""

    def __init__(self, loaded: Loaded) -> None:
        enforced = loaded.enforced
        self._own = _Findings(enforced.findings, loaded.whole.findings, observing=enforced.observes)
        # A finding that a later file passes would bring no label, and a locked rule may wait for one.
        locked = [lock.findings for lock in loaded.locks if lock.reads_history]
        self._floors = [_Findings(findings, findings) for findings in locked]
        if enforced.added_findings:
            self._floors.append(_Findings(enforced.added_findings, enforced.added_findings, defaults={}))

    def of(
        self, action: Action, session: Session, marks: Collection[Mark], needed: Collection[Mark] = ()
    ) -> dict[Mark, Handling]:
        handlings = self._own.of(action, session, marks, needed)
        for floor in self._floors:
            for mark, least in floor.of(action, session, marks, needed).items():
                own = handlings.get(mark, least)
                done = max(own.done, least.done, key=_SEVERITY.index)
                handlings[mark] = Handling(done, max(own.intended, least.intended, key=_SEVERITY.index))
        return handlings


class _Findings:
    def __init__(
        self,
        enforced: Sequence[FindingRule],
        whole: Sequence[FindingRule],
        *,
        observing: bool = False,
        defaults: Mapping[FindingKind, Treatment] = DEFAULTS,
    ) -> None:
        self._entries = [_Entry(rule, enforced=rule in enforced) for rule in whole]
        self._observing = observing
        self._defaults = defaults

    def of(
        self, action: Action, session: Session, marks: Collection[Mark], needed: Collection[Mark] = ()
    ) -> dict[Mark, Handling]:
        """A secret that the agent has `needed`, or that is in a definition, is by default left in place."""

        @functools.cache
        def applies(entry: _Entry, loosens: bool) -> bool:
            return entry.applies(action, session, loosens=loosens)

        @functools.cache
        def handling_of(kind: FindingKind, is_needed: bool) -> Handling | None:
            stays = kind == "secret" and (is_needed or action.call.method.endswith(_DEFINING))
            return self._of_kind(kind, applies, "pass" if stays else self._defaults.get(kind))

        fingerprints = {fingerprint for _, fingerprint in marks}
        exempting = [e for e in self._entries if e.rule.exempt & fingerprints and applies(e, True)]
        exempt = {fingerprint for entry in exempting for fingerprint in entry.rule.exempt}
        return {
            (kind, fingerprint): Handling("exempt", "exempt") if fingerprint in exempt else handling
            for kind, fingerprint in marks
            if (handling := handling_of(kind, (kind, fingerprint) in needed))
        }

    def _of_kind(
        self, kind: FindingKind, applies: "Callable[[_Entry, bool], bool]", default: Treatment | None
    ) -> Handling | None:
        said = [
            (treatment, entry.enforced)
            for entry in self._entries
            if (treatment := entry.rule.treatments.get(kind)) and applies(entry, treatment == "pass")
        ]
        intended = _strictest([treatment for treatment, _ in said]) or default
        if intended is None:
            return None
        done = _strictest([treatment for treatment, enforced in said if enforced])
        return Handling(done or ("pass" if self._observing else intended), intended)


class _Entry:
    """Its `when` is solved as a rule of its own, so that a match means here what it means everywhere."""

    def __init__(self, rule: FindingRule, *, enforced: bool) -> None:
        self.rule, self.enforced = rule, enforced
        self._engines: dict[bool, tuple[Matcher, Solver]] = {}  # made late: most runs find nothing

    def applies(self, action: Action, session: Session, *, loosens: bool) -> bool:
        """Like an allow, what loosens needs a true match. Like a deny, the rest apply unless it is false."""
        if loosens not in self._engines:
            when = self.rule.when
            self._engines[loosens] = _engine(when.permitting if loosens else when.restricting, loosens)
        matcher, solver = self._engines[loosens]
        facts = matcher.facts(action, session)
        return bool(solver.solve(("governed", *facts.atoms), len(facts.parts)).rules)


def _engine(when: tuple[Match, ...], loosens: bool) -> tuple[Matcher, Solver]:
    rulebook = Rulebook(rules={"entry": Rule("entry", "allow" if loosens else "deny", when)})
    return Matcher(when, lists_did=False), Solver(rulebook, Extensions())


def _strictest(treatments: Sequence[Treatment]) -> Treatment | None:
    return max(treatments, key=TREATMENTS.index, default=None)
