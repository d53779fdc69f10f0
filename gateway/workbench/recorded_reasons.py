"""Gives the reasons for a recorded decision: from its receipt where possible, and else recomputed."""

from pathlib import Path

from msgspec.structs import replace

from gatewright.audit import LogError, Reader
from gatewright.gateway.workbench.failures import said
from gatewright.gateway.workbench.history import Recorded, RecordedEffect, events
from gatewright.gateway.workbench.partial_evaluation import PartialEvaluator
from gatewright.gateway.workbench.reanalysis import Reanalysis, Reanalyzer
from gatewright.gateway.workbench.reasons import Reasons, described, noting, with_rules
from gatewright.policies import Call, Decision, Effect, Policy, Session, UndecidableError

_SHOWN = ("seq", "time", "session", "principal", "claims", "task", "policy", "approval", "observed", "error")


def of_receipt(policy: Policy, home: Path, seq: int) -> Reasons:
    """Gives the reasons for one decision, and writes nothing. Raises `LogError` if there is none."""
    recorded, done = _find(home, _decision_seq(home, seq))
    reasons = _as_recorded(recorded, done)
    if recorded.decided.policy != policy.digest:
        reasons = noting(
            reasons,
            "The policy has changed since, or the gateway ran with another --policy. "
            "The rules shown are those of the policy as it is now.",
        )
    try:
        reading = Reanalyzer(policy).read(recorded)
        for place in reading.gaps.places:
            name = ".".join(map(str, place)) or "the whole of the arguments"
            reasons = noting(reasons, f"The receipt has only a digest or a mask for {name}.")
        return _redone(reasons, policy, recorded, reading, _session(policy, recorded, reading, done))
    except UndecidableError as error:
        return noting(reasons, f"The policy reaches no verdict on this call: {error}.")


def _decision_seq(home: Path, seq: int) -> int:
    """A result or a scan stands for the decision that it belongs to."""
    receipt = next(Reader(home, start=seq).read(), None)
    if receipt is None or receipt.seq != seq:
        raise LogError(f"there is no receipt {seq}")
    if receipt.kind == "decision":
        return seq
    if type(decision := receipt.fields.get("decision")) is not int:
        raise LogError(f"receipt {seq} is of kind {receipt.kind}, and belongs to no decision")
    return decision


def _find(home: Path, seq: int) -> tuple[Recorded, list[Call]]:
    """The call, and one call to each tool that had succeeded in its session by then."""
    receipt = next(Reader(home, start=seq).read(), None)
    session = receipt.fields.get("session") if receipt else None
    earliest: dict[tuple[str, str], Recorded] = {}
    for event in events(home):
        if not isinstance(event, Recorded) or event.decided.session != session:
            continue
        if event.decided.seq == seq:
            return event, [each.call for each in earliest.values() if each.ended_before(event.decided)]
        if event.call.tool is not None and event.ending and event.ending.outcome == "ok":
            earliest.setdefault((event.call.server, event.call.tool), event)
    raise LogError(f"there is no decision {seq}")


def _as_recorded(recorded: Recorded, done: list[Call]) -> Reasons:
    decided, fields = recorded.decided, recorded.receipt.fields
    more = [f"and {decided.action.more_effects} more"] if decided.action.more_effects else []
    return Reasons(
        decided.server,
        decided.method,
        decided.tool,
        decided.verdict,
        decided.rules,
        (*described(map(_effect, decided.action.effects)), *more),
        tuple(sorted(decided.named("flag"))),
        tuple(sorted(decided.named("session"))),
        tuple(sorted(_names(done))),
        decided.facts,
        receipt={key: fields[key] for key in _SHOWN if key in fields}
        | {"arguments": decided.action.arguments},
    )


def _effect(effect: RecordedEffect) -> Effect:
    target = effect.path or effect.url or effect.to or effect.host or effect.table or effect.command
    return Effect(effect.kind, target, unknown=effect.unknown, guessed=effect.guessed)


def _session(policy: Policy, recorded: Recorded, reading: Reanalysis, done: list[Call]) -> Session:
    """No result is recorded, so only the facts can tell whether one met its `done_when`."""
    sure = [call for call in done if policy.counts_as_done(call, None)]
    fewest = replace(recorded.session, did=_names(sure))
    if len(sure) == len(done) or set(policy.decide(reading.action, fewest).facts) == {
        *recorded.decided.facts
    }:
        return fewest
    return replace(fewest, did=_names(done))


def _names(calls: list[Call]) -> frozenset[str]:
    return frozenset(f"{call.server}/{call.tool}" for call in calls)


def _redone(
    reasons: Reasons, policy: Policy, recorded: Recorded, reading: Reanalysis, session: Session
) -> Reasons:
    reasons = replace(reasons, did=tuple(sorted(session.did)))
    if why := PartialEvaluator(policy).judge(reading, session, ()).why:
        return noting(reasons, f"The rules cannot be run again: {why}.")
    decision = policy.decide(reading.action, session)
    if note := _difference(policy, recorded, decision):
        reasons = noting(reasons, note)
    return with_rules(reasons, policy, reading.action, session, decision)


def _difference(policy: Policy, recorded: Recorded, decision: Decision) -> str | None:
    decided, now = recorded.decided, said(decision.verdict, decision.rules)
    if decided.verdict == "allow" and decided.approval and decision.verdict == "ask":
        return f"The rules say {now}, and a person approved it."
    if decided.policy != policy.digest:
        return f"The rules now say {now}."
    if (decided.verdict, decided.rules) == (decision.verdict, decision.rules):
        return None
    if not policy.loaded.whole.limits.keys().isdisjoint(decided.rules):
        return f"A limit refused it. The rules alone say {now}."
    return f"The rules alone say {now}. The verdict rested on the gateway's state, or on files as they were."
