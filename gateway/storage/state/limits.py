"""How much of each limit is used. Reserving is one transaction, so racing processes never overspend."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal

import msgspec
from msgspec import Struct

from gatewright.gateway.storage.state import expiry, sessions
from gatewright.gateway.storage.state.database import Database, Transaction
from gatewright.gateway.storage.state.ledger import Ledger
from gatewright.policies import EXACT

_decode_ledger = msgspec.json.Decoder(Ledger).decode


class Claim(Struct, frozen=True):
    limit: str
    unit: str  # calls are never added to amounts, even if a limit is edited from one to the other
    session: str
    principal: str
    amount: Decimal
    most: Decimal
    window: int | None  # milliseconds; None is the session

    @property
    def key(self) -> tuple[str, str, str]:
        owner = f"session {self.session}" if self.window is None else f"principal {self.principal}"
        return self.limit, self.unit, owner


class Shortfall(Struct, frozen=True):
    claim: Claim
    used: Decimal
    wait: int | None  # milliseconds until the claim would fit, if it ever will


class Reservation(Struct, frozen=True):
    claims: Sequence[Claim]
    dates: Sequence[int]


class LimitStore:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def reserve(self, claims: Sequence[Claim]) -> Reservation | list[Shortfall]:
        """Reserves all of the claims, or none and returns the shortfalls."""
        with self._holding(claims) as db:
            now = int(self._clock() * 1000)  # read under the lock, which may have been long in coming
            accounts = [(claim, _read(db, claim)) for claim in claims]
            checked = [_shortfall(claim, ledger, now) for claim, ledger in accounts]
            shortfalls = [shortfall for shortfall in checked if shortfall]
            if shortfalls:
                return shortfalls
            may_grow = not all(ledger.entries for _, ledger in accounts)
            dates = [ledger.add(claim.amount, now, claim.window) for claim, ledger in accounts]
            for account in accounts:
                _write(db, *account)
            if may_grow:
                expired = expiry.cutoff(db, now / 1000) * 1000
                db.execute(self._database.sweep("limit_usage", "expires < ?"), [expired])
        return Reservation(claims, dates)

    def refund(self, reservation: Reservation) -> None:
        with self._holding(reservation.claims) as db:
            for claim, date in zip(reservation.claims, reservation.dates, strict=True):
                ledger = _read(db, claim)
                if ledger.entries:
                    ledger.take_back(claim.amount, date)
                    _write(db, claim, ledger)

    @contextmanager
    def _holding(self, claims: Sequence[Claim]) -> Iterator[Transaction]:
        with self._database.writing(*(f"limit {' '.join(claim.key)}" for claim in claims)) as db:
            for session in sorted({claim.session for claim in claims if claim.window is None}):
                sessions.ensure_row(db, session, self._clock())
            yield db


def _shortfall(claim: Claim, ledger: Ledger, now: int) -> Shortfall | None:
    used = ledger.used(now, claim.window)
    excess = EXACT.subtract(EXACT.add(used, claim.amount), claim.most)
    if excess <= 0:
        return None
    fits_at = None if claim.window is None else ledger.frees(excess, now, claim.window)
    return Shortfall(claim, used, None if fits_at is None else fits_at - now)


def _read(db: Transaction, claim: Claim) -> Ledger:
    query = "SELECT ledger FROM limit_usage WHERE name = ? AND unit = ? AND owner = ?"
    row = db.execute(query, claim.key).fetchone()
    return _decode_ledger(row[0]) if row else Ledger()


def _write(db: Transaction, claim: Claim, ledger: Ledger) -> None:
    session = expires = None
    if claim.window is None:
        session = claim.session
    else:
        expires = ledger.latest + ledger.span
    text = msgspec.json.encode(ledger).decode()
    update = "UPDATE limit_usage SET ledger = ?, expires = ? WHERE name = ? AND unit = ? AND owner = ?"
    if not db.execute(update, [text, expires, *claim.key]).rowcount:
        db.execute("INSERT INTO limit_usage VALUES (?, ?, ?, ?, ?, ?)", [*claim.key, text, session, expires])
