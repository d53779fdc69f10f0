"""Each `Process` is one start of a gateway, with its own connection to the shared state."""

import contextlib

import pytest

from gatewright.audit import Log, LogError
from gatewright.gateway.gate.definitions import canonical, likeness
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state import pins as stored
from gatewright.policies import Call, Policy

OLD, NEW, THIRD = ({"name": "time", "description": words} for words in ("Old.", "New.", "Third."))
OTHER = {"name": "other"}


class Process:
    def __init__(self, user, stack, policy):
        self.log = stack.enter_context(contextlib.closing(Log(user.state)))
        self.store = stack.enter_context(contextlib.closing(Store(user.state)))
        self.policy = Policy(str(user.policy(policy)), user.state)
        self.pins = Pins(self.store.pins, self.log, "session", "clock")

    def holds(self, *tools, marks=()):
        page = [
            Passage("", defines=Call("tools/list", "clock", t["name"]), body=t, marks=marks) for t in tools
        ]
        return {*self.pins.review(self.policy, page)}

    def refuses(self, tool="time"):
        self.store.view("session", "clock")
        return self.pins.obstacle(self.policy, Call("tools/call", "clock", tool)) is not None


@pytest.fixture
def start(user):
    """`time` is pinned already."""
    user.state.mkdir()
    with contextlib.ExitStack() as stack:
        assert not Process(user, stack, "").holds(OLD)
        yield lambda policy="": Process(user, stack, policy)


def events(user):
    return [(r["event"], *([r["because"]] if "because" in r else [])) for r in user.receipts("pin")]


def test_a_clean_change_between_starts_is_repinned_on_any_page(user, start):
    process = start()
    assert not process.holds(OTHER)
    assert not process.holds(NEW)
    assert not start("changed_tools: hold").holds(NEW)
    assert events(user) == [("repin",)]


@pytest.mark.parametrize(
    ("policy", "marks", "because"),
    [("changed_tools: hold", (), "changed"), ("", (("secret", "f"),), "findings")],
)
def test_other_changes_between_starts_are_held(user, start, policy, marks, because):
    assert start(policy).holds(NEW, OTHER, marks=marks) == {"time"}
    assert events(user) == [("hold", because)]


def taking(**properties):
    return {**OLD, "inputSchema": {"type": "object", "properties": properties}}


@pytest.mark.parametrize(
    ("new", "is_held"),
    [
        (taking(zone={"type": "string", "description": "Where.", "title": "Zone"}), False),
        (taking(zone={"type": "string"}, description={"type": "string"}), True),
        (taking(zone={"type": "object"}), True),
        (taking(zone={"type": "string", "default": "UTC"}), True),
    ],
)
def test_between_starts_only_the_wording_of_a_schema_may_change(user, start, new, is_held):
    assert not start().holds({**taking(zone={"type": "string"}), "name": "date"})

    assert bool(start().holds({**new, "name": "date"})) == is_held
    assert events(user) == [("hold", "schema") if is_held else ("repin",)]


def test_a_hold_binds_every_process_and_lasts_until_the_tool_changes_back(user, start):
    process, bystander = start(), start()
    assert not bystander.refuses()
    assert [process.holds(tool) for tool in (OLD, NEW, NEW)] == [set(), {"time"}, {"time"}]
    assert (process.refuses(), bystander.refuses(), process.refuses("other")) == (True, True, False)
    assert start().holds(NEW) == start().holds(THIRD) == {"time"}
    assert not process.holds(OLD)
    assert (process.refuses(), bystander.refuses()) == (False, False)
    assert events(user) == [("hold", "running"), ("hold", "changed"), ("restore",)]


@pytest.mark.parametrize("before", [[OLD], [OTHER]], ids=["in this run", "since the last run"])
def test_a_tool_that_vanishes_and_returns_changed_is_held(start, before):
    process = start()
    assert not process.holds(*before)
    assert not process.holds(OTHER)
    assert process.holds(OTHER, NEW) == {"time"}


def test_a_listing_after_a_call_is_not_the_first(start):
    process = start()
    process.holds(OTHER)
    assert not process.refuses("other")
    assert process.holds(NEW) == {"time"}


@pytest.mark.parametrize("twins", [(OLD, NEW), (NEW, OLD), (NEW, THIRD)])
def test_a_name_with_two_definitions_is_held(user, start, twins):
    process = start()
    assert process.holds(*twins, OTHER, OTHER) == {"time"}
    assert process.refuses()
    assert events(user) == [("hold", "twice")]


def test_an_older_process_keeps_its_version_without_moving_the_pin(user, start):
    older, newer = start(), start()
    assert [older.holds(OLD), newer.holds(NEW), older.holds(OLD), newer.holds(NEW)] == [set()] * 4
    assert events(user) == [("repin",)]


def test_one_process_cannot_release_what_another_still_serves(start):
    honest, changed = start(), start()
    for process, tool in ((honest, OLD), (changed, OLD), (changed, NEW), (honest, OLD)):
        process.holds(tool)
    assert honest.refuses()
    assert not start().holds(OLD)
    assert changed.refuses()


def test_observing_records_a_change_and_neither_holds_nor_pins_it(user, start):
    process = start("mode: observe")
    assert [process.holds(OLD), process.holds(NEW), process.refuses()] == [set(), set(), False]
    assert [receipt["enforced"] for receipt in user.receipts("pin")] == [False]
    assert start().holds(NEW) == {"time"}


def test_a_change_with_no_receipt_is_not_pinned_and_its_calls_fail(start):
    process = start()
    process.log.close()
    for attempt in (lambda: process.holds(NEW), process.refuses):
        with pytest.raises(LogError):
            attempt()
    assert process.pins.pinned("time") == OLD


def test_an_ordinary_call_costs_no_query(start, monkeypatch):
    process = start()
    process.holds(OLD)
    for _ in range(2):
        assert not process.refuses()
    monkeypatch.setattr("gatewright.gateway.storage.state.sqlite.SqliteDatabase._transaction", None)
    assert not process.refuses()


def test_a_flood_of_tools_pushes_no_pin_out(start, monkeypatch):
    monkeypatch.setattr(stored, "MAX_PINS", 2)
    monkeypatch.setattr(stored, "MAX_STORED_LENGTH", 50)
    process = start()
    assert process.holds(OTHER, {"name": "third"}) == {"third"}
    assert (process.pins.pinned("time"), process.pins.pinned("other")) == (OLD, None)
    assert process.holds(NEW, {**OTHER, "title": "x"}) == {"time", "other"}


def test_a_digest_ignores_spelling_and_nothing_else():
    def digest(definition):
        return canonical(definition, bytes.hex).digest

    assert digest({"a": 1.0, "b": "\ud83d"}) == digest({"b": "\ud83d", "a": 1})
    different = [{"a": 1}, {"a": True}, {"a": 1, "_meta": {}}, {"password": "plum-Tart-91"}]
    assert len({*map(digest, different), digest({"password": "plum-Tart-92"})}) == 5


@pytest.mark.parametrize("name", ["Send_Mail", "send-mai1", "s\u0435nd_m\u0430il", "\uff53end_ma\u00edl"])
def test_names_that_pass_for_one_another_are_alike(name):
    assert likeness(name) == likeness("send_mail") != likeness("send_mails")
