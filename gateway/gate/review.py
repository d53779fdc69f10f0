"""Applies the policy to what a server said. Labels and receipts are stored before the agent sees it."""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec import Struct

from gatewright.audit import Log
from gatewright.detectors import Finding
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.flow import Flow
from gatewright.gateway.gate.live_policy import PolicyInForce
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.records import Records
from gatewright.gateway.gate.ruling import Ruling, cause_of
from gatewright.gateway.gate.scanning import Passage, Scanning
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.system import diagnostics
from gatewright.policies import Action, Call, Handling, Mark, Policy

MAX_MARKS = 64  # kept for one tool
MAX_BRINGERS = 64

_LABELS = {"injection": "injected", "hidden": "injected", "secret": "secret", "unscanned": "unscanned"}
_POISONS = ("injection", "hidden")

Handlings = Mapping[Mark, Handling]


class Review(Struct, frozen=True):
    """How a message must differ from what the server sent."""

    refusal: Ruling | None = None
    redactions: Sequence[Finding] = ()
    warning: str = ""


class Reviewer:
    """Never raises: whatever goes wrong withholds the text."""

    def __init__(
        self,
        policy: PolicyInForce,
        log: Log,
        memory: SessionState,
        scanning: Scanning,
        pins: Pins,
        flow: Flow,
    ) -> None:
        self._pins, self._flow = pins, flow
        self._policy, self._log, self._memory, self._scanning = policy, log, memory, scanning
        self._records = Records(log, memory.name)
        self.quick_scan = scanning.quick_scan
        self.on_findings: Callable[[Collection[tuple[str, str]], int], None] | None = None
        self.brought: dict[int, frozenset[str]] = {}  # new labels by decision, until its result is recorded

    def review(self, origin: Ruling, passage: Passage, *, done: bool) -> Review | None:
        """`origin` is the call that brought the text, and is `done` if this is its final success."""
        action = origin.action or Action(origin.call, ())
        try:
            done = done and self._policy.current.counts_as_done(action.call, passage.body)
            handlings = self._treat(action, passage.marks) if passage.marks else {}
            labels = self._flow.observe(action, passage, handlings)
            if handlings:
                done = done and not _treated(handlings, "block")
                self._note(origin, action.call, labels | _labels(handlings), done=done)
                return self._review_findings(action, origin.receipt, passage, handlings)
            if done or labels:
                self._note(origin, action.call, labels, done=done)
        except Exception as error:
            diagnostics.warn("withheld a message that could not be checked", cause=(cause := cause_of(error)))
            return Review(
                Ruling(action.call, "deny", ("gatewright/error",), origin.receipt, wording.unreviewed(cause))
            )
        return None

    def withhold(self, passages: Sequence[Passage]) -> list[bool]:
        """Whether each definition among `passages` must be kept from the model."""
        self._scanning.keep(passages)
        tools: dict[str, tuple[Mark, ...]] = {}
        for passage in passages:
            if passage.defines and (tool := passage.defines.tool) is not None:
                tools[tool] = tools.get(tool, ()) + passage.marks  # a name may be listed twice
        try:
            if tools:
                self._memory.flag_tools({tool: _bounded(marks) for tool, marks in tools.items()})
        except StateError as error:
            diagnostics.warn("calls are refused until the state can be used", cause=error)
        held = self._held([passage for passage in passages if passage.defines and passage.defines.tool])
        return [
            p.defines is not None and self._withholds(p.defines, p, p.defines.tool in held) for p in passages
        ]

    def _note(self, origin: Ruling, call: Call, labels: frozenset[str], *, done: bool) -> None:
        if (new := self._memory.note(call, labels, done=done)) and origin.receipt is not None:
            self.brought[origin.receipt] = new.union(self.brought.get(origin.receipt, ()))
            if len(self.brought) > MAX_BRINGERS:
                del self.brought[next(iter(self.brought))]

    def _held(self, tools: Sequence[Passage]) -> Collection[str]:
        try:
            return self._pins.review(self._archived(), tools) if tools else ()
        except Exception as error:
            diagnostics.warn(
                "withheld tools that could not be compared with their pins", cause=cause_of(error)
            )
            return {passage.defines.tool or "" for passage in tools if passage.defines}

    def _review_findings(
        self, action: Action, decision: int | None, passage: Passage, handlings: Handlings
    ) -> Review | None:
        blocking, warned = _treated(handlings, "block"), _treated(handlings, "warn")
        receipt = self._record(action.call, decision, passage, handlings, withheld=bool(blocking))
        if blocking:
            explanation = wording.blocked(blocking, receipt)
            return Review(Ruling(action.call, "deny", ("gatewright/finding",), receipt, explanation))
        redacted = set(_treated(handlings, "redact"))
        if not (redacted or warned):
            return None
        spans = [f for f, mark in zip(passage.findings or (), passage.marks, strict=True) if mark in redacted]
        return Review(None, spans, wording.warning(warned, receipt) if warned else "")

    def _withholds(self, call: Call, passage: Passage, is_held: bool) -> bool:
        try:
            if not (passage.marks and (handlings := self._treat(Action(call, ()), passage.marks))):
                return is_held
            poison = poisons(handlings)
            # Under a policy that observes, the labels are those that enforcing it would have left.
            if not (is_held or poison or any(_is_poison(k, h.intended) for (k, _), h in handlings.items())):
                self._memory.note(call, _labels(handlings) - {"secret"}, done=False)
            receipt = self._record(call, None, passage, handlings, withheld=is_held or bool(poison))
        except Exception as error:
            diagnostics.warn(
                "withheld a definition that could not be checked", name=_name(call), cause=cause_of(error)
            )
            return True
        if poison:
            diagnostics.warn(
                "withheld a definition. For a false alarm, add the exemption to the policy's `findings:`",
                name=_name(call),
                found=", ".join(sorted({kind for kind, _ in poison})),
                receipt=receipt,
                exemption=wording.exemption(call, poison),
            )
        return is_held or bool(poison)

    def _treat(self, action: Action, marks: Collection[Mark]) -> Handlings:
        return self._policy.current.treat(action, self._memory.session(), marks)

    def _record(
        self, call: Call, decision: int | None, passage: Passage, handlings: Handlings, *, withheld: bool
    ) -> int:
        record = self._records.scan(call, passage, handlings, withheld=withheld)
        record.update(decision=decision, model=self._scanning.model, policy=self._archived().digest)
        receipt = self._log.append("scan", record)
        if self.on_findings:
            self.on_findings([(kind, handling.done) for (kind, _), handling in handlings.items()], receipt)
        return receipt

    def _archived(self) -> Policy:
        self._policy.archive(policy := self._policy.current)
        return policy


def poisons(handlings: Handlings) -> list[Mark]:
    """The findings for which a definition is withheld."""
    return [mark for mark, handling in handlings.items() if _is_poison(mark[0], handling.done)]


def _is_poison(kind: str, treatment: str) -> bool:
    """A definition stays before the model for the whole session, so it is never patched or warned about."""
    return treatment in ("redact", "block") or (treatment == "warn" and kind in _POISONS)


def _treated(handlings: Handlings, treatment: str) -> list[Mark]:
    return [mark for mark, handling in handlings.items() if handling.done == treatment]


def _labels(handlings: Handlings) -> frozenset[str]:
    kinds = {kind for (kind, _), handling in handlings.items() if handling.intended != "exempt"}
    return frozenset(label for kind, label in _LABELS.items() if kind in kinds)


def _bounded(marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
    """Past the limit only kinds are kept, and with no fingerprint, nothing exempts them."""
    unique = list(dict.fromkeys(marks))
    rest: list[Mark] = [(kind, "") for kind, _ in unique[MAX_MARKS:]]
    return (*unique[:MAX_MARKS], *dict.fromkeys(rest))


def _name(call: Call) -> str:
    return f"{call.server}/{call.tool or call.arguments.get('name') or call.method}"
