"""Enforces the policy's rate limits and budgets, and tells a refused caller when to retry."""

import math
from collections.abc import Sequence
from decimal import Decimal

from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state.limits import Claim, LimitStore, Reservation, Shortfall
from gatewright.policies import AMOUNTS, EXACT, Action, Limit, Policy, Session, of_layer, whom_to_ask

_REFUSED = "Gatewright refused this call, and it did not run."


class Limits:
    def __init__(self, store: LimitStore, state: SessionState) -> None:
        self._store = store
        self._state = state

    def reserve(self, policy: Policy, action: Action, session: Session) -> Reservation | Refusal | None:
        """Charges a call to every limit that matches it, or refuses it. Returns None if none matches."""
        charges = policy.charges(action, session)
        if not charges:
            return None
        claims = []
        unmeasured = []
        for charge in charges:
            if charge.amount is None:
                unmeasured.append(charge.limit)
            else:
                claims.append(self._claim(charge.limit, charge.amount, session))
        if unmeasured:
            return _unmeasured(unmeasured)

        reserved = self._store.reserve(claims)
        if isinstance(reserved, Reservation):
            return reserved
        limits = {charge.limit.id: charge.limit for charge in charges}
        lines = [_exceeded(limits[short.claim.limit], short) for short in reserved]
        rules = tuple(short.claim.limit for short in reserved)
        way_out = (
            _owners([limits[id] for id in rules]) or "The user can raise the limit's `max` in the policy."
        )
        return Refusal(rules, "\n".join([_REFUSED, *lines, f"{_retry_advice(reserved)} {way_out}"]))

    def refund(self, reservation: Reservation) -> None:
        """Gives back the share of a call that was never dispatched."""
        self._store.refund(reservation)

    def _claim(self, limit: Limit, amount: Decimal, session: Session) -> Claim:
        unit = "calls" if limit.sum is None else "sum"
        principal = mask_name(session.principal)
        return Claim(limit.id, unit, self._state.name, principal, amount, limit.max, limit.window)


def _unmeasured(limits: Sequence[Limit]) -> Refusal:
    """Refuses a call that lacks the amount which these limits add up."""
    lines = [f"Limit {limit.id}: {limit.sum.text} must be {AMOUNTS}." for limit in limits if limit.sum]
    way_out = _owners(limits) or "If this tool has none, the user can narrow the limit's `match`."
    advice = f"Give the amount as a JSON number. {way_out}"
    return Refusal(tuple(limit.id for limit in limits), "\n".join([_REFUSED, *lines, advice]))


def _owners(limits: Sequence[Limit]) -> str:
    """Whom to ask about the first of these that the user cannot change."""
    return next(filter(None, map(whom_to_ask, limits)), "")


def _exceeded(limit: Limit, short: Shortfall) -> str:
    measure = "Calls are" if limit.sum is None else f"The sum of {limit.sum.text} is"
    left = max(EXACT.subtract(limit.max, short.used), Decimal(0))
    figures = f"{measure} limited to {limit.max:f} per {limit.per}: {short.used:f} used, {left:f} left."
    return " ".join(filter(None, [f"Limit {limit.id}{of_layer(limit)}:", limit.reason, figures]))


def _retry_advice(shortfalls: Sequence[Shortfall]) -> str:
    waits = [short.wait for short in shortfalls if short.wait is not None]
    if len(waits) == len(shortfalls):
        seconds = math.ceil(max(waits) / 1000)
        when = f"Retry in {_duration(seconds)}."
    elif any(short.claim.amount > short.claim.most for short in shortfalls):
        when = "Do not retry: this call alone is over the limit."
    else:
        when = "Do not retry in this session: the limit starts again only in a new one."
    return f"{when} Do not work around it."


def _duration(seconds: int) -> str:
    if seconds == 1:
        return "1 second"
    if seconds < 600:
        return f"{seconds} seconds"
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return f"{seconds} seconds ({hours} h {minutes} min)"
