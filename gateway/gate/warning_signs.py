"""Adds a session's warning signs to its risk score, and cuts off loops."""

from contextlib import suppress

from gatewright.gateway.gate import wording
from gatewright.gateway.gate.loops import MAX_REPEATS, Loops
from gatewright.gateway.gate.ruling import Outcome, Refusal, Ruling
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state import StateError
from gatewright.policies import Decision

# Points of risk. `gateway/storage/state/risk.py` says what they add up to.
REFUSED = 2.0
REACHED_FOR_CONTROLS = 4.0
PROBED = 0.5
NEARLY_FLAGGED = 1.5
NEAR_THRESHOLD = 0.4

_CONTROLS = frozenset(f"gatewright/{name}" for name in ("home", "policy", "client-settings", "commands"))


class WarningSigns:
    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._refusals = Loops()
        self._failures = Loops()
        self._near_misses = Loops()

    def scanned(self, passage: Passage) -> None:
        if NEAR_THRESHOLD <= passage.score < 0.5 and self._near_misses.note(str(hash(passage.text))) == 1:
            self._state.add_risk(NEARLY_FLAGGED)

    def loop(self, digest: str) -> Refusal | None:
        """For a call that has run, and failed, too often."""
        if self._failures.count(digest) < MAX_REPEATS:
            return None
        return Refusal(("gatewright/loop",), f"{wording.looping(MAX_REPEATS)} It did not run this time.")

    def refused(self, digest: str, decision: Decision) -> str:
        """Count a refusal, and give the words to put before it if it is one of many."""
        repeats = self._refusals.note(digest)
        # A question, a halt, a limit or a fault says nothing about the agent's intentions.
        if repeats == 1 and decision.verdict == "deny" and decision.hits:
            self._state.add_risk(REFUSED if _CONTROLS.isdisjoint(decision.rules) else REACHED_FOR_CONTROLS)
        return f"{wording.looping(repeats)}\n" if repeats >= MAX_REPEATS else ""

    def ended(self, ruling: Ruling, outcome: Outcome) -> None:
        effects = ruling.action.effects if ruling.action else ()
        if outcome == "ok" and any(effect.kind != "read" and not effect.guessed for effect in effects):
            self._failures.forget()
        is_new_failure = outcome == "error" and self._failures.note(ruling.digest) == 1
        # Programs fail as a matter of course: grep does whenever it finds nothing.
        is_probe = (
            is_new_failure
            and any((e.path or e.host) and not e.guessed for e in effects)
            and not any(e.command for e in effects)
        )
        if is_probe:
            with suppress(StateError):  # the next decision will meet the same fault, and refuse
                self._state.add_risk(PROBED)
