import json
import time
from contextlib import closing

from gatewright.audit import Log, verify
from gatewright.gateway.storage.fleet import member, unshipped
from support import rpc
from support.fleet import on_disk
from support.wire import wait_until

ALLOW = "default: allow\n"


def standing(fleet):
    return [(chain.standing, len(chain.running), len(chain.stopped)) for chain in fleet.chains()]


def test_a_laptop_writes_no_opening_and_loads_no_driver(user):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    assert user.wrap(policy=ALLOW).finish() == 0
    assert user.receipts() == []
    assert "psycopg" not in user.stderr()
    assert "gatewright.gateway.storage.fleet" not in user.stderr()


def test_a_killed_gateway_is_told_from_one_that_runs_or_closed_on_the_same_home(fleet, user):
    user.env |= {"GATEWRIGHT_DATABASE_URL": fleet.url, "GATEWRIGHT_REPLICA": "web-1"}
    killed, survivor = user.wrap(policy=ALLOW), user.wrap(policy=ALLOW)
    wait_until(lambda: standing(fleet) == [("running", 2, 0)])
    assert killed.verdict("look") == "allow"
    killed.gateway.kill()
    wait_until(lambda: standing(fleet) == [("running", 1, 1)])
    assert survivor.finish() == 0
    assert fleet.stored() == on_disk(user.state)
    (chain,) = fleet.chains()
    assert (chain.name, chain.standing, chain.stopped[0].seq) == ("web-1", "stopped", 1)
    assert (user.receipts()[-1]["kind"], user.receipts()[-1]["opening"]) == ("closing", 2)
    assert len(list(chain.home.glob("policy-archive/*.json"))) == 1

    assert user.cli("session", "halt", "--all").returncode == 0
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    user.cli("hook", "claude-code", input=json.dumps(event | {"cwd": str(user.work)}))
    assert [receipt["kind"] for receipt in user.receipts()[-2:]] == ["halt", "decision"]
    wait_until(lambda: fleet.stored() == on_disk(user.state))  # a hook answers before it ships


def test_a_gateway_that_starts_in_an_outage_refuses_and_then_serves(fleet, user, postgres):
    user.env["GATEWRIGHT_DATABASE_URL"] = fleet.url
    with postgres.stopped():
        wire = user.wrap(policy=ALLOW)
        refusal = wire.call("look")
        assert rpc.decision(refusal)["verdict"] == "deny"
        assert "PostgreSQL" in json.dumps(refusal)
    wait_until(lambda: wire.verdict("look") == "allow")
    assert wire.finish() == 0
    assert fleet.stored() == on_disk(user.state)
    assert standing(fleet) == [("closed", 0, 0)]


def test_a_kill_and_a_database_crash_in_mid_shipment_lose_and_repeat_nothing(fleet, user, postgres):
    user.env["GATEWRIGHT_DATABASE_URL"] = fleet.url
    with closing(Log(home := fleet.home("a"))) as log:
        for _ in range(600):
            log.append("note", {"text": "x" * 50_000})

    shipper = user.start("audit", "ship", home)
    _until_it_moves(home)
    shipper.kill()
    shipper.wait()
    assert unshipped(home)
    with closing(fleet.join("a", long_lived=True)):
        _until_it_moves(home)
        postgres.restart(crash=True)
        assert standing(fleet)[0][2] == 0
        wait_until(lambda: not unshipped(home))
        assert standing(fleet) == [("running", 1, 0)]
    (chain,) = fleet.chains(recheck=True)
    assert (on_disk(chain.home) == on_disk(home), chain.faults) == (True, ())
    assert verify(chain.home).receipts == 602


def _until_it_moves(home):
    before, deadline = unshipped(home), time.monotonic() + 60
    while unshipped(home) == before:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_a_gateway_that_stops_beating_has_stopped(fleet, monkeypatch):
    monkeypatch.setattr("gatewright.gateway.storage.fleet.uplink.BEAT_SECONDS", 600)
    with closing(fleet.join("a", long_lived=True)):
        wait_until(lambda: standing(fleet) == [("running", 1, 0)])
        fleet.sql("UPDATE log_heartbeats SET seen = now() - interval '1 minute'")
        assert standing(fleet) == [("stopped", 0, 1)]


def test_an_exit_does_not_wait_for_a_frozen_database(fleet, postgres, monkeypatch):
    monkeypatch.setattr(member, "EXIT_SECONDS", 0.1)
    log = fleet.join("a", long_lived=True)
    with postgres.frozen():
        log.close()
        assert unshipped(fleet.home("a"))
    wait_until(lambda: not unshipped(fleet.home("a")))
