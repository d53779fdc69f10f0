"""Why a call gets its verdict: all that `policy explain` shows, with the call's secrets masked."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.gate.masking import CallMask
from gatewright.gateway.gate.records import MAX_SOURCE_LENGTH
from gatewright.gateway.workbench.failures import said
from gatewright.gateway.workbench.rehearsal import Rehearsal, refusal
from gatewright.gateway.workbench.servers import UNNAMED
from gatewright.gateway.workbench.testing import as_listed, decision_behind
from gatewright.policies import (
    Action,
    Call,
    Decision,
    Effect,
    How,
    Policy,
    Session,
    UndecidableError,
    Verdict,
    near_misses,
)

Mask = Callable[[str], str]


class Fired(Struct, frozen=True):
    id: str
    verdict: Verdict | None  # None for an outranked rule of ASP or Rego
    where: str = ""
    caught: tuple[str, ...] = ()
    outranked: bool = False
    layer: str = "user"
    locked: bool = False


class Missed(Struct, frozen=True):
    id: str
    verdict: Verdict
    where: str
    how: How
    keys: tuple[str, ...]
    wanted: tuple[str, ...]
    layer: str = "user"
    locked: bool = False


class Reasons(Struct, frozen=True):
    server: str
    method: str
    tool: str | None
    verdict: Verdict
    rules: tuple[str, ...]
    effects: tuple[str, ...]
    flags: tuple[str, ...]
    labels: tuple[str, ...]
    did: tuple[str, ...]
    facts: tuple[str, ...] = ()
    fired: tuple[Fired, ...] = ()
    near_misses: tuple[Missed, ...] = ()
    refusal: tuple[str, ...] = ()  # as the agent is told it, with the narrowest exception
    notes: tuple[str, ...] = ()
    receipt: Mapping[str, Any] | None = None


def of_call(policy: Policy, call: Call, session: Session) -> Reasons:
    """For the first call of a session that has these labels and has done these things."""
    listed, mask = as_listed(policy, call), CallMask(call, MAX_SOURCE_LENGTH)
    with Rehearsal(policy, session) as rehearsal:
        ruling = rehearsal.call(listed)
    action = ruling.action or Action(call, ())
    reasons = Reasons(
        call.server,
        call.method,
        call.tool,
        ruling.verdict,
        ruling.rules,
        described((effect for effect in action.effects if not effect.guessed), mask),
        tuple(sorted(action.flags)),
        tuple(sorted(session.labels)),
        tuple(sorted(session.did)),
    )
    for where, message in policy.ignored:
        reasons = noting(reasons, f"{where}: {message}")
    if listed is not call:
        reasons = noting(reasons, "No definition is pinned, so the arguments were not checked against one.")
    if not policy.governs(call.method):
        return noting(reasons, "No rule names this method, so it passes without a decision.")
    if decision := decision_behind(policy, ruling, session):
        reasons = with_rules(replace(reasons, facts=decision.facts), policy, action, session, decision)
    if not ruling.allowed:
        reasons = replace(reasons, refusal=tuple(refusal(ruling)))
    if reasons.refusal and call.server == UNNAMED:
        return noting(
            reasons, f"`{UNNAMED}` stands for the server's name. Give that, for lines fit to paste."
        )
    return reasons


def with_rules(
    reasons: Reasons, policy: Policy, action: Action, session: Session, decision: Decision
) -> Reasons:
    """Adds what the rules make of the action: all of them, also those that are only observed."""
    whole, mask = decision.observed or decision, CallMask(action.call, MAX_SOURCE_LENGTH)
    reasons = replace(reasons, fired=tuple(_fired(policy, whole, mask)))
    if whole.verdict != "allow":
        reasons = replace(reasons, refusal=tuple(policy.explain(action, whole, mask).splitlines()))
    if whole.verdict != decision.verdict:
        reasons = noting(
            reasons, f"The policy only observes. Enforced, it would say {said(whole.verdict, whole.rules)}."
        )
    try:
        misses = near_misses(policy.loaded.whole, action, session, whole)
    except UndecidableError as error:
        return noting(reasons, f"Near misses could not be worked out: {error}.")
    missed = (
        Missed(m.rule.id, m.rule.verdict, m.rule.where, m.how, m.keys, m.wanted, m.rule.layer, m.rule.locked)
        for m in misses
    )
    return replace(reasons, near_misses=tuple(missed))


def noting(reasons: Reasons, note: str) -> Reasons:
    return replace(reasons, notes=(*reasons.notes, note))


def described(effects: Iterable[Effect], mask: Mask = str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_describe(effect, mask) for effect in effects))


def _describe(effect: Effect, mask: Mask) -> str:
    if effect.unknown is not None:
        return f"{effect.kind} of a target that cannot be told from {effect.unknown}"
    target = mask(effect.target)
    return f"an argument could name {target}" if effect.guessed else f"{effect.kind} {target}".strip()


def _fired(policy: Policy, decision: Decision, mask: Mask) -> Iterator[Fired]:
    for id in dict.fromkeys([*decision.rules, *filter(None, decision.obstacles)]):
        rule, decided = policy.loaded.whole.rules.get(id), id in decision.rules
        verdict = rule.verdict if rule else decision.verdict if decided else None
        caught = [hit.effect for hit in decision.hits if hit.rule == id]
        certain = [effect for effect in caught if not effect.guessed]
        fired = Fired(id, verdict, "", described(certain or caught, mask), not decided)
        yield replace(fired, where=rule.where, layer=rule.layer, locked=rule.locked) if rule else fired
