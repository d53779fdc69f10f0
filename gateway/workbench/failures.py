"""Describes why a policy test failed."""

import os
from collections.abc import Collection, Iterator

from gatewright.gateway.workbench.rehearsal import refusal
from gatewright.gateway.workbench.testing import Trial, Turn
from gatewright.policies import Call


def account(trial: Trial) -> list[str]:
    """Describes a failure, starting with what was expected. The text is not yet safe for a terminal."""
    *earlier, wrong = trial.turns
    expected, ruling = wrong.step.expected, wrong.ruling
    assert expected is not None
    got = said(ruling.verdict, ruling.rules)
    due = expected.verdict if expected.rules is None else said(expected.verdict, expected.rules)
    lines = [f"call {len(trial.turns)}, {name(ruling.call)}: expected {due}, got {got}"]
    for number, turn in enumerate(earlier, 1):
        if not turn.ruling.allowed and not (turn.ruling.verdict == "ask" and turn.step.approve):
            hint = " For a person's yes, add `approve: true`." if turn.ruling.verdict == "ask" else ""
            verdict = said(turn.ruling.verdict, turn.ruling.rules)
            lines.append(f"call {number}, {name(turn.ruling.call)}, did not run: {verdict}.{hint}")
    return [*lines, *_grounds(wrong)]


def name(call: Call) -> str:
    return f"{call.server}/{call.tool}" if call.tool is not None else f"{call.method} on {call.server}"


def place(where: str) -> str:
    """Relative to the working directory, if it is inside that."""
    return where.removeprefix(os.path.join(os.getcwd(), ""))


def said(verdict: str, rules: Collection[str]) -> str:
    return f"{verdict} by {', '.join(sorted(rules)) or 'default'}"


def _grounds(turn: Turn) -> Iterator[str]:
    action, session = turn.ruling.action, turn.session
    certain = [effect for effect in action.effects if not effect.guessed] if action else []
    known = {
        "effects": [f"{effect.kind} {effect.target}".strip() for effect in certain],
        "flags": sorted(action.flags) if action else [],
        "labels": sorted(session.labels),
        "did": sorted(session.did),
        "claims": sorted(session.claims),
    }
    yield from (f"{what}: {', '.join(values)}" for what, values in known.items() if values)
    if turn.decision and (observed := turn.decision.observed) and observed.verdict != turn.ruling.verdict:
        yield f"The policy only observes. Enforced, it would say {said(observed.verdict, observed.rules)}."
    yield from (f"| {line}" for line in refusal(turn.ruling))
