"""A state file that another process has locked, and one that is damaged."""

import random
import sqlite3
from contextlib import closing

import pytest

from gatewright.gateway.storage.state import Store
from support import rpc
from support.faulty import IS_LONG, SEED, Run, marks, timed, words
from support.wire import wait_until

COUNTED = "default: allow\nlimits: [{id: calls, max: 1000, per: session}]"
IMPATIENT = "import gatewright.gateway.storage.state.sqlite as state; state.LOCK_WAIT_SECONDS = 0.5"


def test_a_locked_state_refuses_calls_until_it_is_let_go(user, start, door, site_code, record_property):
    if not IS_LONG:
        site_code(IMPATIENT)
    gateway = start(door, COUNTED)
    assert gateway.rules("get_note") is None
    with closing(sqlite3.connect(user.state / "state.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        reply, first = timed(gateway.call, "get_note", mark="locked")
        rules, later = timed(gateway.rules, "get_note", mark="locked")

    assert rpc.decision(reply)["rules"] == rules == ["gatewright/error"]
    assert "holds it" in words(reply)
    assert gateway.rules("get_note", mark="free") is None
    assert marks(user) == {"free"}
    record_property("seconds to the first refusal, and to the next", (first, later))


def halt(user):
    user.state.mkdir(exist_ok=True)
    with closing(Store(user.state)) as store:
        store.halt("one")


def overwritten(data, chance):
    return chance.randbytes(len(data))


def cut_short(data, chance):
    return data[: chance.randrange(100, 4096)]


def pages_spoilt(data, chance):
    return data[:4096] + chance.randbytes(len(data) - 4096)


@pytest.mark.parametrize("damage", [overwritten, cut_short, pages_spoilt] if IS_LONG else [pages_spoilt])
def test_a_damaged_state_refuses_calls_and_is_kept_until_it_is_put_back(user, start, door, damage):
    halt(user)
    sound = (file := user.state / "state.db").read_bytes()
    file.write_bytes(damaged := damage(sound, random.Random(SEED)))
    gateway = start(door, COUNTED)

    reply = gateway.call("get_note", mark="damaged")

    assert rpc.decision(reply)["rules"] == ["gatewright/error"]
    assert "delete state.db*" in words(reply)
    assert file.read_bytes() == damaged
    file.write_bytes(sound)
    assert gateway.rules("get_note", mark="halted") == ["gatewright/halted"]
    assert marks(user) == set()


def test_a_state_that_is_damaged_while_in_use_can_be_deleted_without_a_restart(user, start):
    gateways = [start(Run, COUNTED), start(Run, COUNTED)]
    assert [gateway.rules("get_note") for gateway in gateways] == [None, None]
    with closing(sqlite3.connect(user.state / "state.db")) as other:
        other.execute("UPDATE limit_usage SET ledger = 'spoilt'").connection.commit()

    assert gateways[0].rules("get_note") == ["gatewright/error"]

    for file in user.state.glob("state.db*"):
        file.unlink()
    halt(user)
    wait_until(lambda: all(gateway.rules("get_note") == ["gatewright/halted"] for gateway in gateways))
