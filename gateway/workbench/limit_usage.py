"""Counts how much of each limit the replayed calls would have used."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from gatewright.gateway.mcp.table import Table
from gatewright.gateway.storage.state.ledger import Ledger
from gatewright.gateway.workbench.history import MAX_REMEMBERED, Decided
from gatewright.gateway.workbench.partial_evaluation import Judgement
from gatewright.gateway.workbench.reanalysis import Reanalysis
from gatewright.gateway.workbench.simulated_session import Runs
from gatewright.policies import EXACT, Charge, Limit, target_keys


class _Share(Struct, frozen=True):
    limit: Limit
    least: Decimal | None  # None if the call surely gave no usable amount
    most: Decimal | None  # None if it may have given any
    ledgers: tuple[Ledger, Ledger]  # of the least that was used, and of the most


class LimitUsage:
    def __init__(self) -> None:
        self._ledgers: Table[tuple[str, str], tuple[Ledger, Ledger]] = Table(MAX_REMEMBERED)

    def shares(self, charges: Sequence[Charge], reading: Reanalysis, decided: Decided) -> list[_Share]:
        return [self._share(charge, reading, decided) for charge in charges]

    def check(self, shares: Sequence[_Share], decided: Decided) -> Judgement | None:
        now = _milliseconds(decided)
        if over := [s.limit.id for s in shares if _exceeds(s.limit, s.ledgers[0], s.least, now)]:
            return Judgement("deny", tuple(over))
        if over := [s.limit.id for s in shares if _exceeds(s.limit, s.ledgers[1], s.most, now)]:
            return Judgement(None, tuple(over), "the log cannot tell how much of a limit would be used")
        return None

    def take(self, shares: Sequence[_Share], decided: Decided, runs: Runs) -> None:
        now = _milliseconds(decided)
        for share in shares if runs != "no" else ():
            least, most = share.ledgers
            most.add(share.limit.max if share.most is None else share.most, now, share.limit.window)
            if runs == "yes" and share.least:
                least.add(share.least, now, share.limit.window)

    def _share(self, charge: Charge, reading: Reanalysis, decided: Decided) -> _Share:
        limit, gaps = charge.limit, reading.gaps
        key = (limit.id, decided.session if limit.window is None else decided.principal)
        self._ledgers.put(key, ledgers := self._ledgers.get(key) or (Ledger(), Ledger()), size=0)
        is_unsure = (limit.sum is not None and gaps.under([limit.sum])) or any(
            gaps.tested_by(match) or (reading.lost and target_keys(match)) for match in limit.when
        )
        return _Share(limit, Decimal(0) if is_unsure else charge.amount, charge.amount, ledgers)


def _exceeds(limit: Limit, ledger: Ledger, amount: Decimal | None, now: int) -> bool:
    return amount is None or EXACT.add(ledger.used(now, limit.window), amount) > limit.max


def _milliseconds(decided: Decided) -> int:
    return int(decided.time.timestamp() * 1000)
