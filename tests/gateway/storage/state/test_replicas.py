"""Real commands that have nothing in common but the database."""

import json
import re
from contextlib import ExitStack

import pytest

from gatewright.gateway.storage.state.postgres.connection import connect
from support import rpc
from support.postgres import PASSWORD
from support.user import User

POLICY = """default: allow
tools: {get_key: {returns: [private]}}
rules:
  - {id: leak, deny: {tool: publish, session: private}}
  - {id: check, ask: {tool: deploy}}"""


@pytest.fixture
def replica(database_url):
    def made():
        user = stack.enter_context(User())
        user.env |= {"GATEWRIGHT_DATABASE_URL": database_url, "GATEWRIGHT_SESSION": "shared"}
        return user

    with ExitStack() as stack:
        yield made


def words(reply):
    return reply["result"]["content"][0]["text"]


def test_labels_and_approvals_cross_homes(replica):
    first, second = (replica().wrap("--name", "notes", policy=POLICY) for _ in range(2))
    assert second.verdict("publish") == "allow"
    first.call("get_key")
    assert second.verdict("publish") == "deny"

    [id] = re.findall(r"approvals allow (\w+)", words(first.call("deploy")))
    assert (operator := replica()).cli("approvals", "allow", id).returncode == 0
    assert second.verdict("deploy") == "allow"
    assert first.verdict("deploy") != "allow"
    assert not (operator.state / "state.db").exists()


def test_an_outage_withholds_and_refuses_and_then_passes(replica, postgres):
    wire = (user := replica()).wrap(policy=POLICY)
    wire.client.send(rpc.request("open", "tools/call", name="get_key", arguments={}))
    assert wire.server.receive()["id"] == "open"
    with postgres.stopped():
        result = {"content": [{"type": "text", "text": "the crown jewels"}]}
        wire.server.send({"jsonrpc": "2.0", "id": "open", "result": result})
        withheld, refused = words(wire.client.receive()), words(wire.call("get_time"))
        doctor = user.cli("doctor")
    assert "jewels" not in withheld
    assert all("PostgreSQL database" in text for text in (withheld, refused, doctor.stdout))
    assert doctor.returncode == 1
    assert wire.verdict("get_time") == "allow"
    assert PASSWORD not in withheld + refused + doctor.stdout + user.stderr() + json.dumps(user.receipts())


def test_a_rehearsal_leaves_the_database_alone(replica, database_url):
    (user := replica()).state.mkdir()
    (user.state / "state.db").touch()
    assert "check" in user.cli("policy", "explain", "--policy", user.policy(POLICY), "deploy").stdout
    with connect(database_url) as connection:
        assert not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'gatewright'").rowcount
