"""Finds the claims that no step could bear out."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from gatewright.gateway.gate.claims.statements import CHECKS, Claim, Topic
from gatewright.gateway.gate.claims.steps import Step

Problem = Literal["not_run", "failed", "stale"]

_TEST_FILE = re.compile(r"[/._](?:tests?|specs?|e2e)[/._]")
_SAID: dict[Topic, str] = {
    "tests": "the tests pass",
    "build": "the build passes",
    "lint": "the linter passes",
    "commit": "it committed",
    "push": "it pushed",
    "send": "it sent a message",
}
_FOUND: dict[Problem, str] = {
    "not_run": "no call that ran in this session could have shown or done that",
    "failed": "the last attempt failed",
    "stale": "no run is on record since source code was last edited",
}


class Discrepancy(Struct, frozen=True):
    """A claim that the receipts contradict. `str()` of this is for the person."""

    claim: Topic
    problem: Problem
    receipt: int | None  # of the call that failed, or of the edit

    def __str__(self) -> str:
        where = f" (receipt {self.receipt})" if self.receipt else ""
        return f"The agent says that {_SAID[self.claim]}, but {_FOUND[self.problem]}{where}."


def discrepancy(claim: Claim, steps: Sequence[Step], *, is_whole: bool, is_final: bool) -> Discrepancy | None:
    """`is_whole`: no call came before these steps. `is_final`: the claim was made after them all."""
    topic = claim.topic
    edit = _last_edit(topic, steps) if is_final else None
    recent = [step for step in steps if edit is None or step.receipt >= edit]
    if any(topic in step.supports for step in recent):
        return None
    if edit is None and not is_whole:
        return None

    failures = [step.receipt for step in steps if step.failed_at == topic]
    if any(step.failed_at == topic for step in recent):
        return None if claim.is_partial else Discrepancy(topic, "failed", failures[-1])

    was_supported = any(topic in step.supports for step in steps)
    if topic in CHECKS and (was_supported or failures):
        is_watching = any("watch" in command for step in steps for command in step.commands)
        return None if is_watching else Discrepancy(topic, "stale", edit)
    if was_supported or not is_whole:
        return None
    if failures:
        return Discrepancy(topic, "failed", failures[-1])
    if claim.is_state:
        return None
    return Discrepancy(topic, "not_run", None)


def _last_edit(topic: Topic, steps: Sequence[Step]) -> int | None:
    """Its receipt. An edit to a test does not outdate a build."""
    for step in reversed(steps):
        if any(topic != "build" or not _TEST_FILE.search(path) for path in step.edited):
            return step.receipt
    return None
