"""Checks one message against its session's receipts, and signs what disagrees."""

from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime

from msgspec.structs import asdict

from gatewright.audit import Index, NoLog, Query
from gatewright.gateway.gate.claims.comparison import Discrepancy, discrepancy
from gatewright.gateway.gate.claims.statements import claims_in
from gatewright.gateway.gate.claims.steps import steps_in
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.services import Services
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.system import settings

MAX_RECEIPTS = 10_000  # of one session, the newest


class ClaimCheck:
    """Raises `LogError` or `StateError`. Only `compare` may run on another thread than the gate's."""

    def __init__(self, services: Services, session: str) -> None:
        self._log = services.log
        self._session = mask_name(session)
        self._home = settings.home_path()  # now, since the resident process changes settings between events
        treatment = services.policy.current.false_claims
        # In a fleet, a call may have gone through another replica.
        self._is_off = treatment == "pass" or replicas.in_fleet()
        self._started = min((each.started for each in services.store.sessions(self._session)), default=0)
        self.blocks = treatment == "block"

    def compare(
        self,
        message: str,
        *,
        is_whole: bool = True,
        is_final: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Discrepancy]:
        """`is_whole`: the gate saw the session begin. `is_final`: the message followed its last call.

        `progress` is as for `Index.refresh`.
        """
        if self._is_off:
            return []
        claims = claims_in(message)
        if not claims:
            return []
        with closing(Index(self._home)) as index:
            with suppress(NoLog):
                index.refresh(progress)
            receipts = index.newest(Query(session=self._session), MAX_RECEIPTS)
            is_whole = is_whole and len(receipts) < MAX_RECEIPTS and not self._may_have_lost_some(index)
        steps = list(steps_in(receipts[::-1]))
        found = [discrepancy(claim, steps, is_whole=is_whole, is_final=is_final) for claim in claims]
        return [each for each in found if each]

    def record(self, discrepancies: list[Discrepancy], *, blocked: bool) -> None:
        if discrepancies:
            listed = [asdict(each) for each in discrepancies]
            self._log.append("claim", {"session": self._session, "discrepancies": listed, "blocked": blocked})

    def _may_have_lost_some(self, index: Index) -> bool:
        since = datetime.fromtimestamp(self._started, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return any(index.find(Query(kind=kind, since=since), limit=1) for kind in ("prune", "loss"))
