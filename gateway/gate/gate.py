"""Decides calls and inspects their results, for one session and one server."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from gatewright.audit import LogError
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.approvals import Approvals
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.faults import report_fault
from gatewright.gateway.gate.inspection import Content, Inspection
from gatewright.gateway.gate.instructions.guard import InstructionGuard
from gatewright.gateway.gate.judging import Judge
from gatewright.gateway.gate.limits import Limits
from gatewright.gateway.gate.omissions import Omissions
from gatewright.gateway.gate.own_files import OwnFiles
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.records import Records
from gatewright.gateway.gate.review import Review, Reviewer
from gatewright.gateway.gate.ruling import CallResult, Outcome, Refusal, Restriction, Ruling, StreamedReply
from gatewright.gateway.gate.secrets.guard import SecretGuard
from gatewright.gateway.gate.secrets.seen import SeenSecrets
from gatewright.gateway.gate.secrets.showing import Hiding
from gatewright.gateway.gate.services import Services
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.origin import Origin
from gatewright.gateway.gate.taint.tracker import Tracker
from gatewright.gateway.gate.warning_signs import WarningSigns
from gatewright.gateway.storage.answers import Answer
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.approvals import Approval, State
from gatewright.gateway.storage.state.conversations import Conversation
from gatewright.gateway.system import confined, diagnostics
from gatewright.policies import Action, Call, Policy, Session

MAX_UNSIGNED = 8
MAX_UNSIGNED_LENGTH = 1 << 16  # bytes of a reply that may be kept until its receipt is signed

_UNREAD = frozenset({"untrusted", "unscanned"})


class Gate:
    """For one thread. Flush it before letting go of it."""

    def __init__(
        self,
        services: Services,
        session: str,
        server: str,
        caller: Session,
        *,
        serves_tools: bool = True,
        relays: bool = False,
    ) -> None:
        """The egress door serves no tools: its calls have no definition that could have been vetted.

        Only a door that `relays` MCP sees a server's listings, and so can require that they are signed.
        """
        log = services.log
        store = services.store
        self._services = services
        self._state = SessionState(store, session, server, caller)
        self.session_name = self._state.own_name
        self.server_name = self._state.server
        self.believes_client = not confined.has_confined_client()  # that its answers are a person's

        pins = Pins(store.pins, log, self.session_name, self.server_name, relays=relays)
        self._secrets = SecretGuard(SeenSecrets(store.traces, log, self._state), log)
        self._tracker = Tracker(store.passages, self._state, services.scanning.keys)
        self._own_files = OwnFiles(store.passages, self._state, services.scanning.keys)
        self._signs = WarningSigns(self._state)
        self._judge = Judge(self._state, self._signs, pins, serves_tools=serves_tools)
        self._limits = Limits(store.limits, self._state)
        self._approvals = Approvals(store.approvals, log, self._state, services.policy, services.notices)
        self.omissions = Omissions(services, self._state, pins)
        self._reviewer = Reviewer(
            services, self._state, pins, self.omissions, self._tracker, self._secrets, self._signs
        )
        self.instructions = InstructionGuard(services, self._state, self._tracker, self._reviewer)
        self._records = Records(log, self._state)
        self._unsigned: list[tuple[CallResult, int]] = []  # each with its call's duration in microseconds

    # Before a call

    def governs(self, method: str) -> bool:
        return self._services.policy.current.governs(method)

    def decide(
        self,
        call: Call,
        continues: Ruling | None = None,
        *,
        client_asks: bool = False,
        restriction: Restriction | None = None,
        hiding: Hiding = "always",
    ) -> Ruling:
        """Judges a call and signs the decision. Never raises: whatever goes wrong refuses the call.

        `continues` is the allowed call that this one repeats because the server asked for input.
        Where the `client_asks`, an `ask` may run without coming back here, so it keeps what it reserved.
        `hiding` says when the door will be able to replace the result.
        """
        began = time.monotonic_ns()
        policy = self._services.policy.current
        case = Case(Action(call, ()))
        try:
            self._evaluate(policy, case, continues, restriction, hiding)
        except Exception as error:
            case.error = report_fault("refused a call that could not be decided", error)
            case.refuse(Refusal(("gatewright/error",), wording.undecided(case.error)))

        if case.permit and case.permit.approvers is not None:
            client_asks = False
        if client_asks and case.permit and case.permit.was_declined:
            case.refuse(Refusal(("gatewright/declined",), wording.DECLINED))
        receipt = self._sign_decision(policy, case)
        verdict = case.decision.verdict
        if verdict == "deny" or (verdict == "ask" and not client_asks):
            self._release(case)
        else:
            self._prepare_for(case.action)

        ruling = case.ruling(receipt, self._state.name)
        for observer in self._services.observers:
            observer.decided(self.server_name, ruling, (ruling.began - began) / 1e9)
        return ruling

    # Between calls. These raise `StateError` or `LogError`.

    def admit_model_request(self, url: str, body: bytes) -> bool:
        """Signs a request to the agent's own model, which no policy judges. False in a halted session."""
        self._state.session()
        if self._state.halted_as is not None:
            return False
        self._services.log.append("model", self._records.model_request(url, body))
        return True

    def join(self, conversation: Conversation) -> None:
        """Makes this session one of a client's conversations, whose state its wrapped servers share."""
        self._services.store.conversations.hear_from(conversation)

    def vouch(self, prompt: str, folders: Sequence[str] = ()) -> None:
        """Remembers what the user named and asked for, and takes a snapshot of the working folders."""
        self._state.session()
        if self._tracker.vouch(prompt):
            self._approvals.begin_task()
        if self._services.undo_points:
            self._services.undo_points.at_prompt(folders)

    def note_unread(self, source: str) -> None:
        """Records that the model saw a result which the gate never did."""
        self._state.session()
        self._tracker.note_unread(source)
        self._state.note(Call("tools/call", self.server_name, source), _UNREAD, done=False)

    # After a call

    def reopen(self, call: Call, receipt: int | None, began: int) -> Ruling:
        """Rebuilds the ruling on a call that another process allowed.

        Raises `UndecidableError` or `StateError`.
        """
        action = self._secrets.marked(self._services.policy.current.reduce(call), self._state.session())
        return Ruling(action.call, "allow", receipt=receipt, began=began, action=action)

    def inspect(self, content: Content, ruling: Ruling | None) -> Inspection:
        """Begins to check what a server or tool returned, before the model sees it.

        `ruling` allowed the call that it answers. Text that answers none is a stranger's.
        """
        action = ruling.action if ruling else None
        origin = Origin("stranger", self.server_name)
        if ruling and action:
            with suppress(StateError, LogError):  # the review will meet the same fault, and withhold the text
                origin = self.instructions.after_call(action, ruling.began) or self._tracker.origin_of(action)
        return Inspection(content, origin, action, self._services.scanning, self._reviewer)

    def record_result(self, result: CallResult) -> None:
        """Queues a result's receipt. In a burst, decisions go first and results are signed in groups."""
        nanos = time.monotonic_ns() - result.ruling.began
        self._unsigned.append((result, nanos // 1000))
        self._signs.ended(result.ruling, result.outcome)
        is_long = isinstance(result.reply, bytes) and len(result.reply) > MAX_UNSIGNED_LENGTH
        if is_long or len(self._unsigned) >= MAX_UNSIGNED:
            self.flush()
        for observer in self._services.observers:
            observer.concluded(self.server_name, result.outcome, nanos / 1e9)

    def finish(
        self,
        ruling: Ruling,
        inspection: Inspection,
        reply: bytes,
        *,
        failed: bool,
        exited_zero: bool = False,
        can_hide: bool = True,
    ) -> Review:
        """Reviews, records and signs a result that came in one piece."""
        review = inspection.review(ruling, done=not failed, can_hide=can_hide)
        outcome: Outcome = "error" if failed or review.refusal else "ok"
        self.record_result(CallResult(ruling, outcome, reply, review.labels, exited_zero))
        self.flush()
        return review

    def streamed_reply(self) -> StreamedReply:
        """Raises `LogError`."""
        return StreamedReply(self._services.log.digester())

    @property
    def has_unsigned_results(self) -> bool:
        return bool(self._unsigned)

    def flush(self) -> None:
        """Signs the results that are waiting. A door does so whenever it is idle, and before it exits."""
        unsigned = self._unsigned
        self._unsigned = []
        for result, micros in unsigned:
            try:
                self._services.log.append("result", self._records.result(result, micros))
            except LogError as error:
                diagnostics.warn("a result has no receipt", decision=result.ruling.receipt, cause=error)
                return

    # While a call waits for a person

    def find_approval(self, id: str) -> Approval | None:
        return self._approvals.find(id)

    def approval_states(self, ids: Collection[str]) -> dict[str, State]:
        return self._approvals.states(ids)

    def answer(self, approval: Approval, answer: Answer) -> None:
        self._approvals.answer(approval, answer)

    def hand_over(self, approval: Approval) -> None:
        """Records that the client's own prompt is about to ask. Raises `StateError` or `LogError`."""
        self._approvals.hand_over(approval)

    def approved_in_client(self, id: str) -> None:
        """Records that a call which was handed over has run. Raises `StateError` or `LogError`."""
        self._approvals.ran(id)

    def _evaluate(
        self,
        policy: Policy,
        case: Case,
        continues: Ruling | None,
        restriction: Restriction | None,
        hiding: Hiding,
    ) -> None:
        session = self._state.session()
        self._gather_facts(policy, case, session, hiding)
        case.digest = self._records.digest(case.action)
        self._judge.judge(policy, case, session)
        if case.decision.verdict != "deny":
            refusal = self._secrets.placeholder_refusal(case.action)
            if refusal:
                case.refuse(refusal)
        if restriction and restriction.applies_to(case.decision):
            if restriction.question:
                case.ask(restriction.refusal, restriction.question)
            else:
                case.refuse(restriction.refusal)

        if continues is not None and case.is_covered_by(continues):
            if case.decision.verdict == "ask":
                case.continues = continues.receipt
            case.allow()
        elif case.decision.verdict != "deny":
            self._reserve(policy, case, session)

        if case.decision.verdict != "allow":
            case.explanation = self._signs.refused(case.digest, case.decision) + case.explanation

    def _gather_facts(self, policy: Policy, case: Case, session: Session, hiding: Hiding) -> None:
        """Reduces the call, and gives it the flags that come from the disk and from the session's past."""
        case.action = self._secrets.marked(policy.reduce(case.action.call), session)
        action, taint = self._tracker.flag(self._own_files.spare(case.action), session)
        secrets = self._secrets.evidence(action, session, hiding)
        case.evidence = [*taint, *secrets]
        case.action = action
        if secrets:
            case.action = replace(action, flags=action.flags | {each.flag for each in secrets})

    def _reserve(self, policy: Policy, case: Case, session: Session) -> None:
        """Limits go first, so that nobody is asked about a call that could not run anyway."""
        reserved = self._limits.reserve(policy, case.action, session)
        if isinstance(reserved, Refusal):
            case.refuse(reserved)
            return
        case.reservation = reserved
        if case.decision.verdict == "ask":
            permit = self._approvals.claim(policy, case, session.principal)
            if isinstance(permit, Refusal):
                case.refuse(permit)
                return
            case.permit = permit
            if case.permit.granted:
                case.allow()
            else:
                case.explanation += case.permit.advice

    def _sign_decision(self, policy: Policy, case: Case) -> int | None:
        """Returns the receipt's number. A call that cannot get one is refused."""
        try:
            self._services.policy.archive(policy)
            record = self._records.decision(case, self._state.last_read, policy)
            return self._services.log.append("decision", record)
        except Exception as error:
            cause = report_fault("refused a call that could not be decided", error)
            case.refuse(Refusal(("gatewright/no-receipt",), wording.undecided(cause)))
            return None

    def _prepare_for(self, action: Action) -> None:
        """For a call that may now run. It has its receipt, so a fault here does not refuse it."""
        try:
            self._own_files.note(action)
            if self._services.undo_points:
                self._services.undo_points.before(action)
        except Exception as error:
            report_fault("the files that a call may change were not noted", error)

    def _release(self, case: Case) -> None:
        """Gives back the share of limits, and the approval, of a call that will not run."""
        try:
            if case.reservation:
                self._limits.refund(case.reservation)
            if case.permit and case.permit.granted:
                self._approvals.give_back(case.permit)
        except Exception as error:
            report_fault("what a refused call had reserved stays used", error)
