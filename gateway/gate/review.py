"""Applies the policy to the findings in a message. Labels and receipts are stored before it is shown."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.detectors import Finding
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.faults import report_fault
from gatewright.gateway.gate.omissions import Omissions
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.records import Records
from gatewright.gateway.gate.ruling import NO_LABELS, Ruling
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.gate.secrets.guard import SecretGuard
from gatewright.gateway.gate.secrets.hiding import is_handed_out, placeholder
from gatewright.gateway.gate.services import Services
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.evidence import MAX_PASSAGES
from gatewright.gateway.gate.taint.tracker import Tracker
from gatewright.gateway.gate.warning_signs import WarningSigns
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.system import diagnostics
from gatewright.policies import Action, Call, Handling, Mark, Policy

MAX_MARKS = 64  # kept for one tool
MAX_CONFIRMATION_LENGTH = 80  # characters in which a call that brings no text may say that it is done

_LABELS = {"injection": "injected", "hidden": "injected", "secret": "secret", "unscanned": "unscanned"}
_BRINGING_TEXT = frozenset({"read", "fetch", "exec", "opaque"})
_POISONS = ("injection", "hidden")

Handlings = Mapping[Mark, Handling]


class Review(Struct, frozen=True):
    """How a message must differ from what the server sent."""

    refusal: Ruling | None = None  # stands in place of the whole message
    redactions: Sequence[Finding] = ()
    warning: str = ""
    labels: frozenset[str] = NO_LABELS  # that the message added to the session
    withheld: Sequence[bool] = ()  # for each definition, whether it must be kept from the model


UNCHANGED = Review()


class Reviewer:
    """Never raises: whatever goes wrong withholds the text."""

    def __init__(
        self,
        services: Services,
        state: SessionState,
        pins: Pins,
        omissions: Omissions,
        tracker: Tracker,
        secrets: SecretGuard,
        signs: WarningSigns,
    ) -> None:
        self._services = services
        self._state = state
        self._pins = pins
        self._omissions = omissions
        self._tracker = tracker
        self._secrets = secrets
        self._signs = signs
        self._records = Records(services.log, state)

    def review(self, call: Ruling | Call, passage: Passage, *, done: bool, can_hide: bool = True) -> Review:
        """Reviews the body of a message, which is all of it but its definitions."""
        if isinstance(call, Ruling):
            action = call.action or Action(call.call, ())
            decision = call.receipt
        else:
            action = Action(call, ())
            decision = None
        try:
            return self._review(action, decision, passage, done=done, can_hide=can_hide)
        except Exception as error:
            cause = report_fault("withheld a message that could not be checked", error)
            return Review(
                Ruling(action.call, "deny", ("gatewright/error",), decision, wording.unreviewed(cause))
            )

    def withhold(self, passages: Sequence[Passage]) -> list[bool]:
        """Says of each definition whether it is poisoned, has changed (a rug pull), or is always refused."""
        self._services.scanning.cache_verdicts(passages)
        tools = [passage for passage in passages if passage.defines and passage.defines.tool is not None]
        self._share_findings(tools)
        held = self._held([each for each in tools if each.defines and each.defines.tool])
        return [
            self._withholds(passage.defines, passage, is_held=passage.defines.tool in held)
            for passage in passages
            if passage.defines is not None
        ]

    def _review(
        self, action: Action, decision: int | None, passage: Passage, *, done: bool, can_hide: bool
    ) -> Review:
        done = done and self._services.policy.current.counts_as_done(action.call, passage.body)
        self._drop_dismissed(passage)
        handed_out = {
            finding: mark
            for finding, mark in passage.marked_findings()
            if finding.kind == "secret" and is_handed_out(finding, passage.text, action)
        }
        handlings = self._treat(action, passage.marks, set(handed_out.values()))
        actual = handlings if can_hide else _only_warned(handlings)
        flagged = self._learn(action, passage, actual, handed_out)
        labels = _labels_of_text(action, passage)
        if not handlings:
            new_labels = self._state.note(action.call, labels, done=done)
            return Review(labels=new_labels) if new_labels else UNCHANGED

        blocked = _treated(handlings, "block")
        new_labels = self._state.note(action.call, labels | _labels(handlings), done=done and not blocked)
        receipt = self._record(
            action.call, decision, passage, actual, withheld=can_hide and bool(blocked), flagged=flagged
        )
        if blocked:
            explanation = wording.blocked(blocked, receipt)
            refusal = Ruling(action.call, "deny", ("gatewright/finding",), receipt, explanation)
            return Review(refusal, labels=new_labels)

        redacted = set(_treated(handlings, "redact"))
        redactions = [
            self._redaction(finding, mark) for finding, mark in passage.marked_findings() if mark in redacted
        ]
        warned = _treated(handlings, "warn")
        warning = wording.warning(warned, receipt, flagged) if warned else ""
        return Review(redactions=redactions, warning=warning, labels=new_labels)

    def _redaction(self, finding: Finding, mark: Mark) -> Finding:
        if finding.kind != "secret":
            return finding
        return replace(finding, placeholder=placeholder(self._services.log, finding, mark[1]))

    def _drop_dismissed(self, passage: Passage) -> None:
        flagged = passage.reading.flagged
        if flagged:
            dismissed = self._tracker.dismissed([remembered.id for _, remembered in flagged])
            passage.drop([finding for finding, remembered in flagged if remembered.id in dismissed])

    def _learn(
        self, action: Action, passage: Passage, handlings: Handlings, handed_out: Collection[Finding]
    ) -> list[str]:
        """Remembers what the model is about to read. Returns the ids of its flagged passages."""
        session = self._state.session()
        acted_on = {
            finding
            for finding, mark in passage.marked_findings()
            if mark in handlings and handlings[mark].intended != "exempt"
        }
        flagged = [remembered for finding, remembered in passage.reading.flagged if finding in acted_on]
        is_shown = not _treated(handlings, "block")
        fields = [each for each in passage.reading.passages if each.role == "field"]
        rest = [each for each in passage.reading.passages if each.role != "field"]
        self._tracker.learn(action, [*fields, *flagged, *rest] if is_shown else [], session)

        secrets = [each for each in passage.findings or () if each.kind == "secret" and each in acted_on]
        if secrets or "secret" in action.returns:
            self._secrets.learn(action, passage.text, secrets, handed_out)
        self._signs.scanned(passage)
        return [remembered.id for remembered in flagged]

    def _share_findings(self, tools: Sequence[Passage]) -> None:
        """Stores what was found in each tool's definition, so that every gateway refuses calls to it."""
        marks: dict[str, list[Mark]] = {}
        for passage in tools:
            if passage.defines and passage.defines.tool is not None:
                marks.setdefault(passage.defines.tool, []).extend(passage.marks)  # it may be listed twice
        if not marks:
            return
        try:
            self._state.flag_tools({tool: _bounded(found) for tool, found in marks.items()})
            if any(marks.values()):
                self._services.store.note_policy(self._state.server, self._services.policy.reference)
        except StateError as error:
            diagnostics.warn("calls are refused until the state can be used", cause=error)

    def _held(self, tools: Sequence[Passage]) -> Collection[str]:
        if not tools:
            return ()
        try:
            return {*self._pins.review(self._archived_policy(), tools), *self._omissions.refused(tools)}
        except Exception as error:
            report_fault("withheld tools that could not be compared with their pins", error)
            return {passage.defines.tool or "" for passage in tools if passage.defines}

    def _withholds(self, call: Call, passage: Passage, *, is_held: bool) -> bool:
        try:
            handlings = self._treat(Action(call, ()), passage.marks)
            if not handlings:
                return is_held
            poison = poisons(handlings)
            is_withheld = is_held or bool(poison)
            # Under a policy that observes, the labels are those that enforcing it would have left.
            would_withhold = any(_is_poison(kind, each.intended) for (kind, _), each in handlings.items())
            if not (is_withheld or would_withhold):
                self._state.note(call, _labels(handlings) - {"secret"}, done=False)
            receipt = self._record(call, None, passage, handlings, withheld=is_withheld)
        except Exception as error:
            report_fault("withheld a definition that could not be checked", error, name=_name(call))
            return True
        if poison:
            diagnostics.warn(
                "withheld a definition. For a false alarm, add the exemption to the policy's `findings:`",
                name=_name(call),
                found=", ".join(sorted({kind for kind, _ in poison})),
                receipt=receipt,
                exemption=wording.exemption(call, poison),
            )
        return is_withheld

    def _treat(self, action: Action, marks: Collection[Mark], needed: Collection[Mark] = ()) -> Handlings:
        if not marks:
            return {}
        return self._services.policy.current.treat(action, self._state.session(), marks, needed)

    def _record(
        self,
        call: Call,
        decision: int | None,
        passage: Passage,
        handlings: Handlings,
        *,
        withheld: bool,
        flagged: Sequence[str] = (),
    ) -> int:
        record = self._records.scan(call, passage, handlings, withheld=withheld)
        record["decision"] = decision
        if flagged:
            record["passages"] = list(dict.fromkeys(flagged))[:MAX_PASSAGES]
        record["model"] = self._services.scanning.model
        record["policy"] = self._archived_policy().digest
        receipt = self._services.log.append("scan", record)
        findings = [(kind, handling.done) for (kind, _), handling in handlings.items()]
        for observer in self._services.observers:
            observer.found(self._state.server, findings, receipt)
        return receipt

    def _archived_policy(self) -> Policy:
        policy = self._services.policy.current
        self._services.policy.archive(policy)
        return policy


def poisons(handlings: Handlings) -> list[Mark]:
    """The findings for which a definition is withheld, as tool poisoning."""
    return [mark for mark, handling in handlings.items() if _is_poison(mark[0], handling.done)]


def _is_poison(kind: str, treatment: str) -> bool:
    """A definition stays before the model for the whole session, so it is never patched or warned about."""
    return treatment in ("redact", "block") or (treatment == "warn" and kind in _POISONS)


def _only_warned(handlings: Handlings) -> Handlings:
    """What becomes of findings where the client shows the model the text, whatever it is told."""
    hidden = {*_treated(handlings, "redact"), *_treated(handlings, "block")}
    return {**handlings, **{mark: replace(handlings[mark], done="warn") for mark in hidden}}


def _treated(handlings: Handlings, treatment: str) -> list[Mark]:
    return [mark for mark, handling in handlings.items() if handling.done == treatment]


def _labels_of_text(action: Action, passage: Passage) -> frozenset[str]:
    """The labels that a result brings apart from its findings."""
    if action.trusted or not passage.reading.has_prose:
        return action.returns
    labels = set(action.returns)
    kinds = {effect.kind for effect in action.effects if not effect.guessed}
    if kinds & _BRINGING_TEXT or len(passage.text) > MAX_CONFIRMATION_LENGTH:
        labels.add("untrusted")
    if kinds == {"read"} and not action.returns:
        labels.add("private")
    return frozenset(labels)


def _labels(handlings: Handlings) -> frozenset[str]:
    kinds = {kind for (kind, _), handling in handlings.items() if handling.intended != "exempt"}
    return frozenset(label for kind, label in _LABELS.items() if kind in kinds)


def _bounded(marks: Sequence[Mark]) -> tuple[Mark, ...]:
    """Past the limit only kinds are kept, and with no fingerprint, nothing exempts them."""
    unique = list(dict.fromkeys(marks))
    rest: list[Mark] = [(kind, "") for kind, _ in unique[MAX_MARKS:]]
    return (*unique[:MAX_MARKS], *dict.fromkeys(rest))


def _name(call: Call) -> str:
    return f"{call.server}/{call.tool or call.arguments.get('name') or call.method}"
