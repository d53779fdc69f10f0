"""Runs the log's calls under another policy, each session as it would have gone."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.mcp.table import Table
from gatewright.gateway.workbench.history import MAX_REMEMBERED, Event, Recorded, Scan
from gatewright.gateway.workbench.limit_usage import LimitUsage
from gatewright.gateway.workbench.partial_evaluation import Judgement, PartialEvaluator, Uncertainty, at_worst
from gatewright.gateway.workbench.reanalysis import Reanalysis, Reanalyzer
from gatewright.gateway.workbench.simulated_session import Runs, SimulatedSession
from gatewright.policies import RESERVED, Action, Policy, SchemaChecker, Session, UndecidableError

_OUTWARD = frozenset({"fetch", "send", "pay", "admin"})
_SCHEMA = ("gatewright/schema",)  # the gateway's rule, but the policy's choice


class Replayed(Struct, frozen=True):
    recorded: Recorded
    judgement: Judgement | None  # None if the gateway refused it, whatever the policy

    @property
    def differs(self) -> bool:
        """The verdict would change, or may."""
        return self.judgement is not None and self.judgement.verdict != self.recorded.decided.verdict


def replay(policy: Policy, history: Iterable[Event]) -> Iterator[Replayed]:
    replayer = _Replayer(policy)
    courses: Table[str, SimulatedSession] = Table(MAX_REMEMBERED)
    for event in history:
        session = event.decided.session if isinstance(event, Recorded) else event.session
        courses.put(session, simulated := courses.get(session) or SimulatedSession(policy), size=0)
        if isinstance(event, Recorded):
            yield Replayed(event, replayer.judge(event, simulated))
        elif isinstance(event, Scan):
            simulated.record_scan(event)
        else:
            simulated.reset(event)


class _Replayer:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._reanalyzer, self._evaluator = policy, Reanalyzer(policy), PartialEvaluator(policy)
        self._usage, self._schemas = LimitUsage(), SchemaChecker()
        book = policy.loaded.enforced
        self._reads_did = bool(book.asp or book.rego) or any(match.did for match in book.every_match())
        self._has_one_policy = True  # so far, every call was decided by this very policy

    def judge(self, recorded: Recorded, simulated: SimulatedSession) -> Judgement | None:
        decided = recorded.decided
        session, doubts = simulated.before(recorded)
        if decided.policy != self._policy.digest:
            simulated.is_as_recorded = self._has_one_policy = False
        is_gateways = any(id.startswith(RESERVED) for id in decided.rules) and decided.rules != _SCHEMA
        if decided.verdict != "allow" and is_gateways:
            return None
        action = Action(recorded.call, ())
        try:
            reading = self._reanalyzer.read(recorded)
            action = reading.action
            judgement = self._judge(recorded, reading, session, doubts, simulated)
        except UndecidableError:
            judgement = Judgement("deny", ("gatewright/error",))
        simulated.after(recorded, action, _runs(judgement))
        return judgement

    def _judge(
        self,
        recorded: Recorded,
        reading: Reanalysis,
        session: Session,
        doubts: list[Uncertainty],
        simulated: SimulatedSession,
    ) -> Judgement:
        decided = recorded.decided
        doubts = [doubt for doubt in doubts if doubt.key != "did" or self._reads_did]
        reading, unsure_flags = _reflagged(recorded, reading, session, doubts)
        # It is recorded only under a policy that asks, so its absence under another says nothing.
        is_unknown = decided.policy != self._policy.digest and "unvetted" not in reading.action.flags
        if self._policy.reads_vetting and recorded.call.tool is not None and is_unknown:
            unsure_flags = [*unsure_flags, Uncertainty("flag", "unvetted")]
        judgement = self._evaluator.judge(reading, session, [*doubts, *unsure_flags])
        # A call that goes on after its server asked for input was counted, and approved, the first time.
        continues = decided.action.digest in simulated.unfinished
        simulated.unfinished.discard(decided.action.digest)
        if judgement.verdict != "deny" and self._breaks_schema(recorded, reading):
            judgement = Judgement("deny", _SCHEMA)
        shares = []
        if judgement.verdict != "deny" and not continues:
            shares = self._usage.shares(self._policy.charges(at_worst(reading), session), reading, decided)
            judgement = (self._usage.check(shares, decided) if shares else None) or judgement
        if judgement.verdict == "ask" and decided.verdict == "allow" and (decided.approval or continues):
            judgement = replace(judgement, verdict="allow")
        # This policy has met this session before, and knew what has since been lost. Limits span sessions.
        if simulated.is_as_recorded and (self._has_one_policy or not shares):
            judgement = Judgement(decided.verdict, decided.rules)
        self._usage.take(shares, decided, _runs(judgement))
        return judgement

    def _breaks_schema(self, recorded: Recorded, reading: Reanalysis) -> bool:
        """Without the whole call or its tool's schema, the check is taken to go as it went."""
        call = recorded.call
        if not (self._policy.validates(call) or self._policy.relies_on_types(call)):
            return False
        schema = call.definition.get("inputSchema") if call.definition else None
        if reading.gaps or not isinstance(schema, dict | bool):
            return recorded.decided.rules == _SCHEMA
        return self._schemas.first_fault(schema, call.arguments) is not None


def _reflagged(
    recorded: Recorded, reading: Reanalysis, session: Session, about_session: list[Uncertainty]
) -> tuple[Reanalysis, list[Uncertainty]]:
    """Flow flags carry over. But they were worked out only for what was then known to be a destination."""
    action, doubts = reading.action, []
    is_outward = any(effect.kind in _OUTWARD and not effect.guessed for effect in action.effects)
    if is_outward and not any(e.kind in _OUTWARD and not e.guessed for e in recorded.decided.action.effects):
        doubts.append(Uncertainty("flag", "unvouched"))
        doubts += [Uncertainty("flag", "chosen_by_prose")] if "untrusted" in session.labels else []
    if is_outward and "secret" in session.labels - recorded.session.labels:
        doubts.append(Uncertainty("flag", "secret_leaving"))
    return replace(reading, action=action), doubts


def _runs(judgement: Judgement) -> Runs:
    return "maybe" if judgement.verdict is None else "yes" if judgement.verdict == "allow" else "no"
