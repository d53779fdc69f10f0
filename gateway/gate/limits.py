"""Takes a call's share from every limit that it falls under, or says why and until when it cannot."""

import math
from collections.abc import Sequence
from decimal import Decimal

from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.storage.state.limits import Claim, LimitStore, Reservation, Shortfall
from gatewright.policies import AMOUNTS, EXACT, Action, Limit, Policy, Session

_REFUSED = "Gatewright refused this call, and it did not run."


class Limits:
    def __init__(self, store: LimitStore, session: str) -> None:
        self._store, self._session = store, session

    def reserve(self, policy: Policy, action: Action, session: Session) -> Reservation | Refusal | None:
        """For a call that would be allowed. None, and quickly, if no limit matches."""
        if not (charges := policy.charges(action, session)):
            return None
        claims = [self._claim(c.limit, c.amount, session) for c in charges if c.amount is not None]
        if len(claims) < len(charges):
            return _unmeasured([charge.limit for charge in charges if charge.amount is None])
        reserved = self._store.reserve(claims)
        if isinstance(reserved, Reservation):
            return reserved
        limits = {charge.limit.id: charge.limit for charge in charges}
        lines = [_exceeded(limits[short.claim.limit], short) for short in reserved]
        rules = tuple(short.claim.limit for short in reserved)
        return Refusal(rules, "\n".join([_REFUSED, *lines, _way_out(reserved)]))

    def refund(self, reservation: Reservation) -> None:
        """The call was never dispatched."""
        self._store.refund(reservation)

    def _claim(self, limit: Limit, amount: Decimal, session: Session) -> Claim:
        unit = "calls" if limit.sum is None else "sum"
        principal = mask_name(session.principal)
        return Claim(limit.id, unit, self._session, principal, amount, limit.max, limit.window)


def _unmeasured(limits: Sequence[Limit]) -> Refusal:
    lines = [f"Limit {limit.id}: {limit.sum.text} must be {AMOUNTS}." for limit in limits if limit.sum]
    advice = (
        "Give the amount as a JSON number. If this tool has none, the user can narrow the limit's `match`."
    )
    return Refusal(tuple(limit.id for limit in limits), "\n".join([_REFUSED, *lines, advice]))


def _exceeded(limit: Limit, short: Shortfall) -> str:
    measure = "Calls are" if limit.sum is None else f"The sum of {limit.sum.text} is"
    left = max(EXACT.subtract(limit.max, short.used), Decimal(0))
    figures = f"{measure} limited to {limit.max:f} per {limit.per}: {short.used:f} used, {left:f} left."
    return " ".join(filter(None, [f"Limit {limit.id}:", limit.reason, figures]))


def _way_out(shortfalls: Sequence[Shortfall]) -> str:
    waits = [short.wait for short in shortfalls if short.wait is not None]
    if len(waits) == len(shortfalls):
        when = f"Retry in {_spoken(math.ceil(max(waits) / 1000))}."
    elif any(short.claim.amount > short.claim.most for short in shortfalls):
        when = "Do not retry: this call alone is over the limit."
    else:
        when = "Do not retry in this session: the limit starts again only in a new one."
    return f"{when} Do not work around it. The user can raise the limit's `max` in the policy."


def _spoken(seconds: int) -> str:
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    exactly = f"{seconds} second{'s' * (seconds != 1)}"
    return exactly if seconds < 600 else f"{exactly} ({hours} h {minutes} min)"
