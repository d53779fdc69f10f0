import contextlib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.gateway.storage.state import Store, expiry, ledger
from gatewright.gateway.storage.state.ledger import Ledger
from gatewright.gateway.storage.state.limits import Claim, Reservation


class Bank:
    def __init__(self, database):
        self.now = 1_800_000_000
        self.store = Store(database, clock=lambda: self.now)

    def take(self, *claims):
        return self.store.limits.reserve(claims)

    def fits(self, *claims):
        return isinstance(self.take(*claims), Reservation)


@pytest.fixture
def bank(database):
    with contextlib.closing((made := Bank(database())).store):
        yield made


def claim(amount="1", most="2", *, limit="a", seconds=60, session="s", principal="p"):
    return Claim(limit, "sum", session, principal, Decimal(amount), Decimal(most), seconds and seconds * 1000)


def test_the_window_rolls_and_the_wait_is_exact(bank):
    assert bank.fits(claim())
    bank.now += 20
    assert bank.fits(claim())
    assert [bank.take(claim(amount))[0].wait for amount in "123"] == [40_000, 60_000, None]
    bank.now += 39.5
    assert not bank.fits(claim())
    bank.now += 0.5
    assert [bank.fits(claim()) for _ in range(2)] == [True, False]


def test_a_duration_is_kept_per_principal_and_a_session_per_session(bank):
    for name in "st":
        bank.store.view(name, "server")
    assert bank.fits(claim("2"), claim("2", limit="b", seconds=None))
    assert not bank.fits(claim(session="t"))
    assert bank.fits(claim(principal="q"))
    bank.now += 10**6
    assert bank.fits(claim(limit="b", seconds=None, session="t"))
    assert not bank.fits(claim(limit="b", seconds=None))


def test_a_refused_call_takes_from_no_limit_and_a_refund_gives_all_back(bank):
    assert [short.claim.limit for short in bank.take(claim("2"), claim("3", limit="b"))] == ["b"]
    reservation = bank.take(claim("2"), claim("2", limit="b"))
    bank.store.limits.refund(reservation)
    assert bank.fits(claim("2"), claim("2", limit="b"))


def test_a_late_refund_does_not_cancel_a_newer_charge(bank):
    reservation = bank.take(claim("2"))
    bank.now += 60
    assert bank.fits(claim("2"))
    bank.store.limits.refund(reservation)
    assert not bank.fits(claim())


def test_a_tiny_amount_is_not_rounded_away_beside_a_huge_one(bank):
    assert bank.fits(claim("1e29", "1e29"))
    assert not bank.fits(claim("1e-30", "1e29"))


def test_a_clock_that_jumps_back_gives_nothing_away(bank):
    assert bank.fits(claim())
    bank.now -= 3600
    assert [bank.fits(claim()) for _ in range(2)] == [True, False]
    bank.now += 3630
    assert not bank.fits(claim())


def test_a_clock_that_was_ahead_for_a_while_erases_no_usage(bank):
    assert bank.fits(claim("9", "10"), claim("9", "10", principal="q"))
    bank.now += 31 * expiry.DAY_SECONDS
    assert bank.fits(claim(principal="new"))
    for _ in range(2):
        assert bank.fits(claim("0.1", "10"))
    bank.now -= 31 * expiry.DAY_SECONDS
    assert not bank.fits(claim("2", "10"))
    assert not bank.fits(claim("2", "10", principal="q"))


def test_a_shorter_window_under_the_same_id_does_not_erase_a_longer_one(bank):
    assert bank.fits(claim(seconds=3600))
    bank.now += 100
    assert bank.fits(claim(seconds=1))
    assert not bank.fits(claim(seconds=3600))


def test_rows_go_long_after_their_window_has_passed(bank, database):
    assert bank.fits(claim(principal="early"))
    for day in range(expiry.KEEP_DAYS + 1):
        bank.now += expiry.DAY_SECONDS
        bank.store.view(f"day {day}", "server")
    assert bank.fits(claim(principal="late"))
    with contextlib.closing(database()) as opened, opened.reading() as db:
        assert db.execute("SELECT count(*) FROM limit_usage").fetchone() == (1,)


def test_a_ledger_stays_small_and_frees_little_late():
    book, window = Ledger(), 10_000
    for now in range(100_000):
        book.add(Decimal(1), now, window)
    assert len(msgspec.json.encode(book)) < 4096
    assert window <= book.used(now, window) <= window * 1.02


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 9), st.booleans()), min_size=30, max_size=90))
def test_merging_never_counts_less_than_the_window_holds(steps):
    book, charges, now = Ledger(), [], 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ledger, "MAX_ENTRIES", 3)
        for pause, amount, refunds in steps:
            now += pause
            charges.append((book.add(Decimal(amount), now, 100), amount))
            if refunds:
                date, amount = charges.pop(len(charges) * 3 // 4)
                book.take_back(Decimal(amount), date)
            assert book.used(now, 100) >= sum(amount for date, amount in charges if date + 100 > now)


def test_racing_connections_never_overspend(bank, database):
    def spend(_):
        with contextlib.closing((own := Bank(database())).store):
            return sum(own.fits(claim("0.1", "10")) for _ in range(50))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(spend, range(4))) == 100
    assert not bank.fits(claim("0.1", "10"))
