"""`audit` over real gateways that share a real PostgreSQL."""

import json
import subprocess
from contextlib import closing

import psycopg

from gatewright.audit import Log
from gatewright.gateway.workbench.reproduction import Reproduction
from support import rpc
from support.replicas import rows
from support.wire import wait_until

ENVELOPE = ("v", "seq", "prev", "time", "kind", "key", "sig")
ASKING = "default: allow\nrules: [{id: pay, ask: {tool: pay}}]"


def sql(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement, values)


def erase(url, log):
    for table, column in [("chains", "id"), ("receipts", "chain"), ("files", "chain")]:
        sql(url, f"DELETE FROM gatewright.log_{table} WHERE {column} = %s", log)


def worked(user, *tools):
    wire = user.wrap("--session", "one", policy=ASKING)
    for tool in tools:
        wire.call(tool)
    wire.finish()
    return user.receipts()[0]["key"]


def test_an_empty_home_reads_every_replica(replica):
    east, west, twin, operator = map(replica, ["east", "west", "west", "desk"])
    one, two = (user.wrap("--session", "one", policy=ASKING) for user in (east, west))
    one.call("first"), two.call("second"), one.call("third")
    one.finish(), two.finish()
    ids = [east.receipts()[0]["key"], west.receipts()[0]["key"], worked(twin, "fourth")]

    table = operator.cli("audit", "log", "--verdict", "allow", "--last", "3").stdout.splitlines()
    assert [(words[0], words[5].split("/")[1], words[7]) for words in map(str.split, table[1:])] == [
        (f"west:{ids[1]}", "second", "ok"),
        ("east", "third", "ok"),
        (f"west:{ids[2]}", "fourth", "ok"),
    ]
    signed = [
        line
        for user in (east, west, twin)
        for path in user.state.glob("receipts/*")
        for line in path.read_text().splitlines()
    ]
    assert operator.cli("audit", "export").stdout.splitlines() == sorted(
        signed, key=lambda line: json.loads(line)["time"]
    )

    [shown] = rows(operator.cli("audit", "show", "2", "--replica", ids[1], "--json"))
    assert (shown["tool"], shown["replica"], shown["log"]) == ("second", "west", ids[1])
    for choice, listed in [([], ids), (["--replica", "west"], ids[1:]), (["--replica", "north"], ids)]:
        done = operator.cli("audit", "show", "2", *choice)
        assert (done.returncode, [id for id in ids if id in done.stderr]) == (2, listed)

    explained = operator.cli("policy", "explain", "2", "--replica", "east")
    assert ("first" in explained.stdout, "only the log of east" in explained.stderr) == (True, True)
    assert "Run this there" in operator.cli("audit", "checkpoint", "--replica", "east").stderr
    note = operator.write("east.checkpoint", east.cli("audit", "checkpoint").stdout)
    proof = operator.cli("audit", "prove", "2", "--replica", "east", "--checkpoint", note).stdout
    key = east.state / "keys" / f"{ids[0]}.pub"
    assert rows(operator.cli("audit", "verify-proof", "-", "--key", key, "--json", input=proof))[0]["ok"]


def test_following_takes_in_a_new_replica_after_an_outage(replica, postgres):
    operator = replica("desk")
    worked(replica("east"), "first")
    flags = ["--follow", "--json", "--verdict", "allow"]
    following = operator.start("audit", "log", *flags, stdout=subprocess.PIPE)
    calls = (row for row in map(json.loads, following.stdout) if row["kind"] == "decision")
    assert next(calls)["replica"] == "east"
    with postgres.stopped():
        wait_until(lambda: "waiting for" in operator.stderr())
        [summary] = rows(operator.cli("audit", "verify", "--json"), 1)
        assert (summary["ok"], "was not verified" in summary["why"]) == (False, True)
    worked(replica("west"), "second")
    assert next(calls)["replica"] == "west"


def test_a_killed_replica_fails_until_its_disk_is_shipped_or_the_loss_is_accepted(replica):
    east, operator = replica("east"), replica("desk")

    def standing():
        return [row["standing"] for row in rows(operator.cli("audit", "replicas", "--json"))]

    wire = east.wrap(policy=ASKING)
    wire.call("first")
    wait_until(lambda: standing() == ["running"])
    assert rows(operator.cli("audit", "verify", "--json"))[-1]["running"] == 1
    wire.gateway.kill()
    wait_until(lambda: standing() == ["stopped"])
    row, summary = rows(operator.cli("audit", "verify", "--json"), 1)
    assert ("without a closing record" in row["why"], summary["failed"]) == (True, [row["log"]])
    assert operator.cli("audit", "verify", "--lost", f"{row['log']}-{row['last_seq']}").returncode == 0
    assert operator.cli("audit", "verify", "--lost", f"{row['log']}-99").returncode == 1
    worked(east, "second")
    row, summary = rows(operator.cli("audit", "verify", "--json"))
    assert (row["standing"], row["unclosed"], summary["ok"]) == ("closed", 1, True)


def test_the_fleets_key_and_checkpoints_expose_what_was_done_to_the_database(replica, database_url, tmp_path):
    east, west, operator = map(replica, ["east", "west", "desk"])
    ids = [worked(user, "first") for user in (east, west)]
    for user in (east, west):
        assert user.cli("audit", "checkpoint", "--to", tmp_path / "kept").returncode == 0
    key = operator.cli("audit", "key").stdout
    command = ["audit", "verify", "--json", "--key", "/dev/stdin", "--checkpoint", tmp_path / "kept"]
    assert rows(operator.cli(*command, input=key))[-1]["level"] == "anchored"

    sql(database_url, "DELETE FROM gatewright.log_files WHERE chain = %s AND name ~ 'voucher'", ids[0])
    erase(database_url, ids[1])
    unvouched, gone, summary = rows(replica("new desk").cli(*command, input=key), 1)
    assert "does not vouch" in unvouched["why"]
    assert (gone["standing"], summary["failed"]) == ("missing", ids)
    assert rows(operator.cli("audit", "verify", "--json"), 1)[-1]["failed"] == ids  # by its mirrors

    del east.env["GATEWRIGHT_DATABASE_URL"]
    assert rows(east.cli(*command[:5], input=key))[-1]["level"] == "authentic"


def test_an_approval_is_replayed_across_three_logs(replica, database_url):
    east, west, operator = map(replica, ["east", "west", "desk"])
    policy = operator.policy(ASKING)
    one, two = (user.wrap("--session", "one", "--name", "bank", "--policy", policy) for user in (east, west))
    approval = rpc.decision(one.call("pay"))["approval"]
    assert operator.cli("approvals", "allow", approval).returncode == 0
    assert two.verdict("pay") == "allow"
    one.finish(), two.finish()
    summary = rows(replica("auditor").cli("audit", "verify", "--replay", "--json"))[-1]
    assert (summary["ok"], summary["logs"], summary["replayed"]) == (True, 3, 2)

    used = {name: value for name, value in west.receipts("decision")[0].items() if name not in ENVELOPE}
    with closing(Log(east.state)) as log:
        log.append("decision", used)
    others = [("west", west.state), ("desk", operator.state)]
    again = Reproduction(east.state, others).check(east.receipts()[-1])
    assert (again.state, "of log west had used that approval up" in again.why) == ("contradicted", True)

    erase(database_url, operator.receipts()[0]["key"])
    summary = rows(replica("auditor").cli("audit", "verify", "--replay", "--json"), 1)[-1]
    assert (summary["replayed"], summary["not_replayed"]) == (1, 1)
