"""What the gate makes of a session's past: provenance, risk, and loops."""

from collections.abc import Mapping
from contextlib import suppress

from gatewright.audit import Log
from gatewright.detectors import find_secrets
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.ruling import Outcome, Refusal, Ruling
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.loops import MAX_REPEATS, Loops
from gatewright.gateway.gate.taint.provenance import Provenance
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.provenance import ProvenanceStore
from gatewright.policies import Action, Decision, Handling, Mark

# Points of risk. `gateway/storage/state/risk.py` says what they add up to.
REFUSED, REACHED_FOR_CONTROLS, PROBED, NEARLY_FLAGGED = 2.0, 4.0, 0.5, 1.5
NEAR_THRESHOLD = 0.2
MAX_SECRET_LENGTH = 256

_CONTROLS = frozenset(f"gatewright/{name}" for name in ("home", "policy", "client-settings", "commands"))
_BRINGING = frozenset({"read", "fetch", "exec", "opaque"})
MAX_CONFIRMATION_LENGTH = 80  # characters in which any other call may say that it is done
_UNTRUSTED, _PRIVATE = frozenset({"untrusted"}), frozenset({"private"})


class Flow:
    def __init__(self, store: ProvenanceStore, log: Log, memory: SessionState) -> None:
        self._memory = memory
        self._provenance = Provenance(store, log, memory.name)
        self._refusals, self._failures, self._near_misses = Loops(), Loops(), Loops()
        self.flagged = self._provenance.flagged
        self.vouch = self._provenance.vouch

    def observe(self, action: Action, passage: Passage, handlings: Mapping[Mark, Handling]) -> frozenset[str]:
        """Remember what a message shows, and give the labels that it brings apart from its findings."""
        self._provenance.learn(action, passage.seen, self._memory.session())
        if handlings or "secret" in action.returns:
            self._provenance.learn_secrets(_secrets(action, passage, handlings))
        if NEAR_THRESHOLD <= passage.score < 0.5 and self._near_misses.note(str(hash(passage.text))) == 1:
            self._memory.add_risk(NEARLY_FLAGGED)
        if action.trusted or not passage.seen.has_prose:
            return action.returns
        kinds = {effect.kind for effect in action.effects if not effect.guessed}
        brings_text = kinds & _BRINGING or len(passage.text) > MAX_CONFIRMATION_LENGTH
        labels = action.returns | _UNTRUSTED if brings_text else action.returns
        return labels | _PRIVATE if kinds == {"read"} and not action.returns else labels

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
            self._memory.add_risk(REFUSED if _CONTROLS.isdisjoint(decision.rules) else REACHED_FOR_CONTROLS)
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
                self._memory.add_risk(PROBED)


def _secrets(action: Action, passage: Passage, handlings: Mapping[Mark, Handling]) -> list[str]:
    found = [
        secret
        for finding, mark in zip(passage.findings or (), passage.marks, strict=True)
        if finding.kind == "secret" and not (mark in handlings and handlings[mark].intended == "exempt")
        for secret in _decoded(passage.text[finding.start : finding.end])
    ]
    # Where the policy says that a tool returns secrets, any word or short line of its result may be one.
    if "secret" in action.returns:
        found += passage.text.replace('"', " ").split()
        found += [line for line in passage.text.splitlines() if len(line) <= MAX_CONFIRMATION_LENGTH]
    return found


def _decoded(flagged: str) -> list[str]:
    """A secret that was found inside an encoded file is flagged as all of that file."""
    from gatewright.detectors import readings

    views = readings(flagged).views[1:]
    inner = [
        view.text[f.start : f.end] for view in views for f in find_secrets(view.text) if f.kind == "secret"
    ]
    return [*inner, flagged] if not inner or len(flagged) <= MAX_SECRET_LENGTH else inner
