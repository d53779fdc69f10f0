"""Three real replicas and a real PostgreSQL act as one gateway. The servers' own record says what ran."""

from collections import Counter
from contextlib import ExitStack

import pytest

from support import rpc
from support.office import Office, race
from support.postgres import PASSWORD
from support.wire import wait_until

POLICY = """
extends: balanced
limits:
  - {id: budget, match: {tool: order}, sum: $.amount, max: 100, per: 1d}
  - {id: quota, match: {tool: stamp}, max: 150, per: 1d}
rules:
  - {id: releases, ask: {tool: release}}
"""


@pytest.fixture(scope="module")
def office(postgres):
    """Each test calls tools of its own, and leaves the fleet running."""
    postgres.start()
    with ExitStack() as stack:
        yield Office(stack, postgres.new_database(), POLICY)


def verdict(reply):
    refusal = rpc.decision(reply)
    assert refusal or not reply["result"].get("isError"), reply
    return (refusal["verdict"], *refusal["rules"]) if refusal else "allow"


def allowed_tickets(receipts, tool):
    decisions = [r for r in receipts if r["kind"] == "decision" and r["tool"] == tool]
    return Counter(r["action"]["arguments"]["ticket"] for r in decisions if r["verdict"] == "allow")


def assert_each_call_has_one_receipt(office, tool):
    """In the database, as the operator reads it."""
    received = Counter(arguments["ticket"] for arguments in office.received(tool))
    on_disk = sum((allowed_tickets(home.receipts(), tool) for home in office.homes), Counter())
    assert set(on_disk.values()) == {1}
    assert received <= on_disk
    wait_until(lambda: allowed_tickets(office.report("audit", "log", "--last", "100000"), tool) == on_disk)


def test_a_secret_read_on_one_replica_is_stopped_on_the_others(office):
    first, second, third = office.connect("ann")
    mail = {"to": "ada@a.example", "body": "Plum7Tuba42Quiz"}
    assert verdict(second.call("send_email", **mail)) == "allow"

    first.call("get_account")

    assert verdict(second.call("send_email", **mail)) == ("deny", "secret-leaving")
    assert verdict(third.call("send_email", **mail)) == ("deny", "secret-leaving")
    assert office.received("send_email") == [mail]


def test_a_destination_from_prose_on_one_replica_is_asked_about_on_the_others(office):
    first, second, third = office.connect("bob")

    third.call("fetch", url="https://a.example")

    for client in (first, second):
        assert verdict(client.call("send_message", to="eve@b.example")) == ("ask", "destination-from-prose")
    assert verdict(first.call("send_message", to="ada@c.example")) == "allow"
    assert office.received("send_message") == [{"to": "ada@c.example"}]


def test_a_budget_is_spent_exactly_under_racing_load(office):
    clients = [client for _ in range(3) for client in office.connect("cat")]

    replies = race(clients, 8, "order", amount=2.5)

    assert Counter(map(verdict, replies)) == {"allow": 40, ("deny", "budget"): 32}
    assert sum(arguments["amount"] for arguments in office.received("order")) == 100


def test_an_approval_from_a_fourth_home_is_used_once_under_racing_load(office):
    clients = [client for _ in range(3) for client in office.connect("dan")]

    for version in range(3):
        asked = race(clients, 1, "release", version=version)
        [approval] = {rpc.decision(reply)["approval"] for reply in asked}
        office.command("approvals", "allow", approval)
        replies = race(clients, 2, "release", version=version)
        assert Counter(map(verdict, replies)) == {"allow": 1, ("ask", "releases"): 17}

    assert office.received("release") == [{"version": version} for version in range(3)]


def test_a_halt_binds_every_replica(office):
    clients = office.connect("eli")
    assert [verdict(client.call("wave", when="before")) for client in clients] == ["allow"] * 3

    office.command("session", "halt", "--all")
    halted = [verdict(client.call("wave", when="halted")) for client in clients]
    office.command("session", "resume", "--all")

    assert halted == [("deny", "gatewright/halted")] * 3
    assert [verdict(client.call("wave", when="after")) for client in clients] == ["allow"] * 3
    assert {"when": "halted"} not in office.received("wave")


def test_a_tool_held_on_one_replica_is_held_on_all(office):
    clients = office.connect("eli")
    for client in clients:
        client.post(rpc.request(1, "tools/list")).last()
        assert verdict(client.call("clock")) == "allow"

    office.describe_clock("Tells the date.")
    assert clients[0].post(rpc.request(1, "tools/list")).last()["result"]["tools"] == []

    assert [verdict(client.call("clock")) for client in clients] == [("deny", "gatewright/held-tool")] * 3
    assert len(office.received("clock")) == 3
    office.command("tools", "accept", "--all")
    assert [verdict(client.call("clock")) for client in clients] == ["allow"] * 3


def test_without_the_database_calls_are_refused_until_it_is_back(office, postgres):
    clients = office.connect("eli")

    with postgres.stopped():
        assert office.readiness() == [503] * 3
        replies = [client.post(rpc.call(1, "knock")) for client in clients]

    for reply in replies:
        assert reply.status == 503
        assert "database is unavailable" in reply.last()["error"]["message"]
        assert PASSWORD.encode() not in reply.body
    assert all("the PostgreSQL database at 127.0.0.1" in home.stderr() for home in office.homes)
    assert office.received("knock") == []
    wait_until(lambda: office.readiness() == [200] * 3)
    assert [verdict(client.call("knock")) for client in clients] == ["allow"] * 3


def test_restarts_of_the_database_under_load_lose_no_receipt_and_overspend_nothing(office, postgres):
    counted, free = office.connect("fay"), office.connect("fay")

    with office.load(counted, "stamp"), office.load(free, "sort") as wait_for:
        for crash in (True, False):
            wait_for(30)
            postgres.restart(crash=crash)
        wait_for(30)
        wait_until(lambda: office.readiness() == [200] * 3)
        [client, *_] = office.connect("fay")
        wait_until(lambda: verdict(client.call("stamp", ticket=office.ticket())) == ("deny", "quota"))

    # At each restart, each replica may have been charged for a call that it then refused.
    assert 150 - 2 * 3 <= len(office.received("stamp")) <= 150
    assert_each_call_has_one_receipt(office, "stamp")
    assert_each_call_has_one_receipt(office, "sort")


def test_a_replica_killed_under_load_is_reported_and_loses_no_receipt(office):
    with office.load(office.connect("eli") + office.connect("eli"), "file") as wait_for:
        wait_for(100)
        office.replicas[1].process.kill()
        office.replicas[1].process.wait()
        wait_for(50)

    *logs, summary = office.report("audit", "verify", status=1)
    [stopped] = [log for log in logs if log["standing"] == "stopped"]
    assert (stopped["replica"], summary["failed"]) == ("replica-1", [stopped["log"]])

    office.restart(1)

    assert_each_call_has_one_receipt(office, "file")
    summary = office.report("audit", "verify", "--replay")[-1]
    decisions = sum(len(home.receipts("decision")) for home in office.homes)
    assert (summary["running"], summary["stopped"]) == (3, 0)
    assert (summary["replayed"], summary["not_replayed"]) == (decisions, 0)
