"""Gateways that act at the same moment, each on a connection of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state import store as stored
from gatewright.gateway.storage.state.approvals import Subject
from gatewright.gateway.storage.state.limits import Claim, Reservation
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.gateway.storage.state.pins import Definition, Pin

RACERS = 4
SUBJECT = Subject("notes", "tools/call", "deploy", ("check",), ("check",), (), False, "Deploy?")


@pytest.fixture
def race(database):
    """For each round, what each racer's `step(store, round, racer)` gave."""

    def run(step, rounds=10):
        start = threading.Barrier(RACERS, timeout=20)

        def racer(number):
            with closing(Store(database())) as store:
                return [(start.wait(), step(store, round, number))[1] for round in range(rounds)]

        with ThreadPoolExecutor(RACERS) as pool:
            return list(zip(*pool.map(racer, range(RACERS)), strict=True))

    return run


def test_an_approval_is_opened_once_and_used_once(race, open_store):
    def claim(store, round, _):
        return store.approvals.claim("s", "policy", str(round), SUBJECT)[0]

    approvals = open_store().approvals
    for claimed in race(claim):
        [id] = {approval.id for approval in claimed}
        assert approvals.allow(id, "allowed", sign=lambda: None)
    assert [[approval.state for approval in claimed].count("used") for claimed in race(claim)] == [1] * 10


def test_an_approval_is_answered_once(race, open_store):
    approvals = open_store().approvals
    ids = [approvals.claim("s", "policy", str(round), SUBJECT)[0].id for round in range(10)]
    answers = race(lambda store, n, _: store.approvals.allow(ids[n], "allowed", sign=lambda: None))
    assert [sum(counted) for counted in answers] == [1] * 10


def test_limits_claimed_in_any_order_are_not_overspent(race):
    def spend(store, round, racer):
        claims = [
            Claim(f"{name}{round}", "calls", f"s{racer}", "ada", Decimal(1), Decimal(2), window)
            for name, window in [("a", None), ("b", 60_000), ("c", 60_000)]
        ]
        return isinstance(store.limits.reserve(claims[:: 1 if racer % 2 else -1]), Reservation)

    assert [sum(fitted) for fitted in race(spend)] == [2] * 10


def test_everyone_sees_the_same_first_origin(race, open_store):
    def meet(store, round, racer):
        role = ("prose", "field")[racer % 2]
        store.passages.add(["s"], [Remembered(f"{round}", role, "", "", "key")])
        return next(each.role for each in store.passages.recall(["s"]) if each.id == f"{round}")

    assert {len(set(seen)) for seen in race(meet)} == {1}
    assert len(open_store().passages.recall(["s"])) == 20


def test_a_tool_is_pinned_once(race):
    def pin(store, round, racer):
        with store.pins.board("notes") as board:
            if is_new := board.get(str(round)) is None:
                board.put(Pin("notes", str(round), "like", Definition(str(racer), "{}"), board.now))
        return is_new

    assert [sum(made) for made in race(pin)] == [1] * 10


def test_no_point_of_risk_is_lost(race, open_store):
    race(lambda store, *_: store.add_risk("s", 0.5))
    assert open_store().sessions()[0].risk == pytest.approx(0.5 * 10 * RACERS, abs=0.3)


def test_sweeping_while_others_write_refuses_nobody(race, open_store, monkeypatch):
    for table in stored.MAX_ROWS:
        monkeypatch.setitem(stored.MAX_ROWS, table, 3 * RACERS)

    def churn(store, round, racer):
        names = [f"{round}-{n}" for n in range(8)][:: 1 if racer % 2 else -1]
        store.view(f"{round}-{racer}", "notes")
        store.note(f"{round - 3}-{racer}", ["private"], "notes/read", done=True)
        store.reset(f"{round - 3}-{(racer + 1) % RACERS}")
        store.keep_verdicts("model", dict.fromkeys(names, ()))
        store.flag_tools(f"server{racer % 2}", dict.fromkeys(names, (("injection", ""),)))

    race(churn)
    (store := open_store()).view("last", "notes")
    assert len(store.sessions()) == 3 * RACERS
