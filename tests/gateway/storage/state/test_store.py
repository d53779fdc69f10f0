"""The store: shared between processes, and bounded."""

import random
import subprocess
import sys
from decimal import Decimal

import pytest

from gatewright.gateway.storage.state import EVERY_SESSION, StateError, View, approvals, expiry
from gatewright.gateway.storage.state import store as stored
from gatewright.gateway.storage.state.conversations import Conversation
from gatewright.gateway.storage.state.limits import Claim, Reservation
from gatewright.gateway.storage.state.pins import Change, Definition, Pin
from gatewright.gateway.storage.state.tokens import Token

WRITER = """
import pathlib, sys
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.postgres.database import PostgresDatabase
print(flush=True), sys.stdin.read()
store = Store((PostgresDatabase if "://" in sys.argv[1] else pathlib.Path)(sys.argv[1]))
for n in range(10):
    store.view("shared", "s")
    store.note("shared", ["private"], f"s/{sys.argv[2]}-{n}", done=True)
"""


class Clock:
    now = 1_800_000_000

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(open_store, clock):
    return open_store(clock=clock)


def test_processes_that_start_at_once_lose_nothing(place, open_store):
    command = [sys.executable, "-c", WRITER, place]
    writers = [
        subprocess.Popen([*command, str(n)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for n in range(4)
    ]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len(open_store().view("shared", "s").did) == 40


def test_a_view_is_kept_until_someone_writes(store, open_store, clock):
    first = store.view("a", "s")
    assert store.view("a", "s") is first
    open_store(clock=clock).note("a", ["secret"], "s/read", done=True)
    assert store.view("a", "s") == View(frozenset({"secret"}), frozenset({"s/read"}), {})
    store.reset("a")
    assert store.view("a", "s") == View(frozenset(), frozenset({"s/read"}), {})


def test_only_an_idle_session_expires(store, clock):
    for name in ("idle", "busy"):
        store.note(name, ["injected"], "s/read", done=False)
    for day in range(expiry.KEEP_DAYS + 1):
        assert store.sessions("idle")
        clock.now += expiry.DAY_SECONDS
        store.view(f"day {day}", "s")
        assert store.view("busy", "s").labels == {"injected"}
    assert store.view("idle", "s").labels == set()


@pytest.mark.parametrize("days", [31, 4000, -4000])
def test_a_process_with_a_wrong_clock_makes_nobody_forget(store, open_store, clock, days):
    for day in range(expiry.KEEP_DAYS + 5):
        clock.now += expiry.DAY_SECONDS
        store.view(f"day {day}", "s")
    for name in "ab":
        store.note(name, ["secret"], "s/read", done=False)
    store.add_risk("b", 20)
    store.flag_tools("s", {"add": (("injection", "f"),)})
    store.tokens.add(Token("1", "ada", frozenset(), clock.now, clock.now + 60), "one", sign=lambda: None)

    wrong = open_store(clock=lambda: clock.now + days * expiry.DAY_SECONDS)
    assert wrong.view("a", "s").labels == {"secret"}
    wrong.note("a", [], "s/read", done=True)
    wrong.view("new", "s")
    if days > 0:
        wrong.add_risk("b", 1)
    created = clock.now + days * expiry.DAY_SECONDS
    wrong.tokens.add(Token("2", "bob", frozenset(), created, None), "two", sign=lambda: None)

    store.view("newer", "s")
    assert [store.view(name, "s").labels for name in "ab"] == [{"secret"}, {"secret", "suspicious"}]
    assert "add" in store.view("a", "s").flagged
    assert store.tokens.find("one")


def test_a_conversation_that_is_dated_ahead_does_not_hide_the_others(store, open_store, clock):
    ahead = open_store(clock=lambda: clock.now + 31 * expiry.DAY_SECONDS)
    ahead.conversations.hear_from(Conversation("a", "process", "place", False, False))
    store.conversations.hear_from(Conversation("b", "process", "place", False, False))
    store.note("b", ["secret"], "s/read", done=False)
    assert store.view("process", "s").labels == {"secret"}


def test_the_oldest_rows_make_way_but_nothing_done_is_forgotten(store, monkeypatch):
    monkeypatch.setitem(stored.MAX_ROWS, "verdicts", 2)
    monkeypatch.setattr(stored, "MAX_TOOLS_USED", 1)
    for digest in "abc":
        store.keep_verdicts("model", {digest: ()})
    assert store.verdicts("model", "abc") == {"b": (), "c": ()}
    assert store.verdicts("another model", "abc") == {}
    store.note("a", [], "s/first", done=True)
    with pytest.raises(StateError, match="different tools"):
        store.note("a", [], "s/second", done=True)
    assert store.view("a", "s").did == {"s/first"}


def test_what_one_gateway_stores_binds_the_next_decision_of_another(store, open_store, clock):
    other = open_store(clock=clock)
    token = Token("1d", "ada", frozenset(), 1, None)
    other.tokens.add(token, "digest", sign=lambda: None)
    assert store.view("a", "s").halted_as is None
    assert (store.pins.held("s"), store.pins.admitted("s")) == ({}, set())
    assert store.tokens.find("digest") == token

    other.halt(EVERY_SESSION)
    other.tokens.remove("1d")
    with other.pins.board("s") as board:
        board.put(Pin("s", "add", "add", Definition("d1", None), 0, Change(Definition("d2", "{}"), "twice")))
        board.admit([("add", "d1"), ("add", "d1")])

    assert store.view("a", "s").halted_as is not None
    assert (store.pins.held("s"), store.pins.admitted("s")) == ({"add": "twice"}, {("add", "d1")})
    assert store.tokens.find("digest") is None
    other.resume(EVERY_SESSION)
    assert store.view("a", "s").halted_as is None


def test_odd_names_stay_apart_and_in_the_order_of_their_bytes(store):
    noise = random.Random(0).randbytes(6000).hex()
    names = [
        "a",
        "A",
        "a\0",
        "a\0b",
        "a\\0",
        "a ",
        "é",
        "e\u0301",
        "😀",
        "%s?",
        "'",
        noise + "1",
        noise + "2",
    ]
    for name in names:
        store.note("a\0", [name], name, done=True)
        store.flag_tools("s", {name: (("injection", ""),)})
        with store.pins.board("s") as board:
            board.put(Pin("s", name, name, Definition("digest", None), 0))
        claim = Claim(name, "calls", "a", name, Decimal(1), Decimal(1), 1000)
        assert [isinstance(store.limits.reserve([claim]), Reservation) for _ in range(2)] == [True, False]

    view = store.view("a\0", "s")
    assert view.labels == view.did == view.flagged.keys() == set(names)
    assert store.view("a", "s").labels == set()
    assert store.sessions("a\0")[0].did == [pin.tool for pin in store.pins.every()] == sorted(names)


def test_a_failed_signature_undoes_the_change(store):
    with pytest.raises(ZeroDivisionError):
        store.tokens.add(Token("1d", "ada", frozenset(), 1, None), "digest", sign=lambda: 1 / 0)
    assert store.tokens.all() == []


def test_pending_approvals_are_bounded_and_expire(store, clock, monkeypatch):
    monkeypatch.setattr(approvals, "MAX_PENDING", 2)
    monkeypatch.setattr(approvals, "MAX_ROWS", 3)
    subject, ids = approvals.Subject("s", "tools/call", "deploy", (), (), (), False, "Deploy?"), []
    for number, session in enumerate("aaabb"):
        clock.now += 1
        ids.append(store.approvals.claim(session, "policy", str(number), subject)[0].id)
    assert [approval.id for approval in store.approvals.pending()] == ids[2:]
    assert store.approvals.close(ids[2], "denied", ["pending"])
    assert [*store.approvals.states(ids[1:4]).values()] == ["expired", "denied", "pending"]
    assert store.approvals.states([]) == {}
    clock.now += approvals.PENDING_SECONDS
    assert store.approvals.pending() == []


def test_a_clients_prompt_is_over_at_the_next_task_and_its_approval_can_still_be_granted(store):
    subject = approvals.Subject("s", "tools/call", "deploy", (), (), (), False, "Deploy?")
    id = store.approvals.claim("a", "policy", "digest", subject)[0].id
    store.approvals.hand_over(id)
    assert store.approvals.find(id).subject.client_prompt == "open"
    store.approvals.end_task("a")
    assert store.approvals.find(id).subject.client_prompt == "over"
    assert store.approvals.allow(id, "allowed", sign=lambda: None)
    assert [grant.id for grant in store.approvals.grants()] == [id]


def test_flagged_tools_are_listed_with_their_policy(store):
    marks = (("injection", "f"),)
    store.flag_tools("one", {"get": marks, "clean": ()})
    store.flag_tools("two", {"get": marks})
    store.note_policy("one", "/policy.yaml")
    assert store.flagged_tools() == [("one", "get", marks, "/policy.yaml"), ("two", "get", marks, "")]
