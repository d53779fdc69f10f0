"""Tracks the labels and finished calls that a recorded session would have had under another policy."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from gatewright.gateway.workbench.history import Decided, Recorded, Reset, Scan
from gatewright.gateway.workbench.partial_evaluation import Uncertainty
from gatewright.policies import Action, Call, Policy, Session

MAX_RUNNING = 256
# The fewest bytes of a reply, its envelope included, that has prose in it; or more than a confirmation.
MIN_PROSE_LENGTH, MIN_REPORT_LENGTH = 60, 136

Runs = Literal["yes", "no", "maybe"]

_LABELS = {"injection": "injected", "hidden": "injected", "secret": "secret", "unscanned": "unscanned"}
_KINDS_THAT_RETURN_TEXT = frozenset({"read", "fetch", "exec", "opaque"})


class _Running(Struct):
    """A call that did run, and whether it would have."""

    recorded: Recorded
    action: Action
    runs: Runs
    was_blocked: bool = False  # its result never reached the agent
    blocked: bool = False  # nor would it

    def may_have_brought(self, label: str) -> bool:
        then = self.recorded.decided.action
        kinds = {effect.kind for effect in then.effects if not effect.guessed}
        return not then.trusted and self._prose_gives(label, kinds, then.returns)

    def may_bring(self, label: str) -> bool:
        kinds = {effect.kind for effect in self.action.effects if not effect.guessed}
        is_heard = self.runs != "no" and not self.action.trusted
        return is_heard and self._prose_gives(label, kinds, self.action.returns)

    def _prose_gives(self, label: str, kinds: Collection[str], returns: frozenset[str]) -> bool:
        if label == "private":
            return kinds == {"read"} and not returns and self._may_fill(MIN_PROSE_LENGTH)
        return self._may_fill(
            MIN_REPORT_LENGTH if _KINDS_THAT_RETURN_TEXT.isdisjoint(kinds) else MIN_PROSE_LENGTH
        )

    def _may_fill(self, size: int) -> bool:
        ending = self.recorded.ending
        return ending is None or ending.outcome == "pending" or ending.bytes >= size


class SimulatedSession:
    """One replayed session. What may or may not have happened is kept as an `Uncertainty`."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._running: dict[int, _Running] = {}
        self._labels: set[str] = set()
        self._did: set[str] = set()
        self._doubts: set[Uncertainty] = set()
        self._seen: frozenset[str] | None = None  # the labels that the last receipt showed
        self._unattributed: set[str] = set()  # from text that no call brought, if the next receipt agrees
        self._session = Session()
        self.unfinished: set[str] = set()  # the actions for which a server has asked for input
        self.is_as_recorded = True

    def before(self, recorded: Recorded) -> tuple[Session, list[Uncertainty]]:
        """The session that this call would have met, and what else may have been true of it."""
        then = recorded.session
        self._catch_up(recorded.decided, then.labels)
        labels = frozenset(self._labels | (then.labels & {"suspicious"}))
        self._session = Session(then.principal, then.task, labels, frozenset(self._did), then.claims)
        self._doubts = {d for d in self._doubts if d.value not in (self._did if d.key == "did" else labels)}
        return self._session, sorted(self._doubts, key=lambda doubt: (doubt.key, doubt.value))

    def after(self, recorded: Recorded, action: Action, runs: Runs) -> None:
        if recorded.decided.verdict == "allow":
            self._running[recorded.decided.seq] = _Running(recorded, action, runs)
            if len(self._running) > MAX_RUNNING:
                del self._running[next(iter(self._running))]
        elif runs != "no":  # it never ran, so nobody knows what would have come of it
            imagined = _Running(recorded, action, "maybe")
            prose = {label for label in ("untrusted", "private") if imagined.may_bring(label)}
            self._label(action.returns | prose, "maybe")
            self._mark_done(action.call, "maybe")

    def record_scan(self, scan: Scan) -> None:
        source = self._running.get(scan.decision) if scan.decision is not None else None
        action = source.action if source else Action(Call(scan.method, scan.server, scan.tool), ())
        marks = [(finding.kind, finding.fingerprint) for finding in scan.findings]
        handlings = self._policy.treat(action, self._session, marks)
        kinds = {kind for (kind, _), handling in handlings.items() if handling.intended != "exempt"}
        labels = {label for kind, label in _LABELS.items() if kind in kinds}
        if source is None:
            self._unattributed |= labels
            return
        source.blocked = source.blocked or any(handling.done == "block" for handling in handlings.values())
        source.was_blocked = source.was_blocked or scan.withheld
        self._label(labels, source.runs)
        if scan.more_findings and source.runs != "no":
            self._unattributed.update(_LABELS.values())

    def reset(self, reset: Reset) -> None:
        self._catch_up(reset, reset.labels)
        self._labels, self._seen = set(), frozenset()
        self._doubts = {doubt for doubt in self._doubts if doubt.key == "did"}

    def _catch_up(self, now: Decided | Reset, shown: frozenset[str]) -> None:
        if self._seen is None:  # whatever came before the log's first call stands
            self._labels, self._seen = set(shown - {"suspicious"}), shown
        ended = [call for call in self._running.values() if call.recorded.ended_before(now)]
        for call in ended:
            self._finish_call(call)
        for label in ("untrusted", "private"):
            self._infer_prose_label(label, ended, label in shown, label in self._seen)
        self._labels |= self._unattributed & shown
        self._seen, self._unattributed = shown, set()

    def _finish_call(self, call: _Running) -> None:
        ending, decided = call.recorded.ending, call.recorded.decided
        del self._running[decided.seq]
        outcome = ending.outcome if ending else "unknown"
        if outcome in ("ok", "error", "pending"):
            self._label(call.action.returns, call.runs)
        if outcome == "pending" and len(self.unfinished) < MAX_RUNNING:
            self.unfinished.add(decided.action.digest)
        if (outcome in ("ok", "pending") or call.was_blocked) and not call.blocked and call.runs != "no":
            # No result is recorded, so a `done_when` cannot be tested.
            is_sure = outcome == "ok" and self._policy.counts_as_done(call.action.call, None)
            self._mark_done(call.action.call, call.runs if is_sure else "maybe")

    def _infer_prose_label(self, label: str, ended: list[_Running], is_shown: bool, was_shown: bool) -> None:
        """Infers a label that prose would give. No receipt records prose, but the next shows the label."""
        if is_shown and not was_shown:
            declared = [call for call in ended if label in call.recorded.decided.action.returns]
            suspects = [call for call in ended if call.may_have_brought(label)]
            if not declared and all(call.runs == "yes" and call.may_bring(label) for call in suspects):
                self._labels.add(label)
        if any(call.may_bring(label) and (is_shown or not call.may_have_brought(label)) for call in ended):
            self._label({label}, "maybe")

    def _label(self, labels: Collection[str], runs: Runs) -> None:
        if runs == "yes":
            self._labels.update(labels)
        elif runs == "maybe":
            self._doubts.update(Uncertainty("session", label) for label in labels)

    def _mark_done(self, call: Call, runs: Runs) -> None:
        if call.tool is not None and runs == "yes":
            self._did.add(f"{call.server}/{call.tool}")
        elif call.tool is not None and len(self._doubts) < MAX_RUNNING:
            self._doubts.add(Uncertainty("did", f"{call.server}/{call.tool}"))
