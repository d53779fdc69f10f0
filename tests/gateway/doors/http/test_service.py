"""`serve` as a process: its start and end, its limits, and what it shows of itself."""

import json
import socket

import psutil
import pytest

from gatewright.gateway.doors.http.connections import MAX_HEAD_BYTES
from support import rpc
from support.serving import HELLO, PUPPET, Serving, bearer
from support.wire import PATIENCE, wait_until

HOLD = rpc.request(1, "tools/call", name="hold", arguments={}, _meta={"progressToken": 1})
INITIALIZE = rpc.request(0, "initialize", **HELLO)


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_sessions_children_and_limits_belong_to_principals(user):
    ann, bob, cat = (bearer(user, name) for name in ("ann", "bob", "cat"))
    serving = Serving(user, None, "--max-sessions-per-principal", "2", "--max-sessions", "3", auth=True)
    client = serving.connect(**ann)
    for method in ("POST", "GET", "DELETE"):
        assert client.send(method, rpc.call(1, "echo"), **bob).status == 404
    assert client.text("echo", text="a") == "a"
    assert serving.stateless(**ann).text("pid") != serving.stateless(**bob).text("pid")
    assert serving.client(**ann).post(INITIALIZE).status == 429
    assert serving.client(**cat).post(INITIALIZE).status == 503
    assert [receipt["session"] for receipt in user.receipts("decision")] == ["ann", "ann", "bob"]


def test_an_idle_session_gets_404_and_the_client_can_start_again(user):
    serving = Serving(user, None, "--idle-timeout", "1")
    listener = serving.connect()
    stream = listener.send("GET")
    idle = serving.connect()
    children = [psutil.Process(int(client.text("pid"))) for client in (idle, serving.stateless())]
    wait_until(lambda: not any(child.is_running() for child in children))
    assert idle.post(rpc.call(1, "echo")).status == 404
    assert serving.connect().text("echo", text="a") == listener.text("echo", text="a") == "a"
    stream.close()


def test_an_oversize_body_is_not_called_bad_json(user):
    user.env["GATEWRIGHT_MAX_FRAME_BYTES"] = "2000"
    serving = Serving(user)
    client, body = serving.connect(), rpc.frame(rpc.call(1, "echo", text="a" * 2000))
    for reply in (client.post(body), client.post(iter([body[:1500], body[1500:]]))):
        assert reply.status == 413
        assert "2000 bytes" in reply.last()["error"]["message"]
    assert client.text("echo", text="a") == "a"
    with socket.create_connection(("127.0.0.1", serving.port), PATIENCE) as endless:
        endless.sendall(b"GET /healthz HTTP/1.1\r\nX: ")
        with pytest.raises(ConnectionError):
            endless.sendall(b"a" * 256 * MAX_HEAD_BYTES)


def test_sigterm_answers_open_calls_signs_every_receipt_and_leaves_no_child(user):
    user.env["GATEWRIGHT_SESSION"] = "team"
    serving = Serving(user)
    clients = [serving.connect(), serving.stateless()]
    children = [psutil.Process(int(client.text("pid"))) for client in clients]
    streams, listening = [client.post(HOLD) for client in clients], clients[0].send("GET")
    assert serving.stop() == 0
    assert [stream.last()["error"]["code"] for stream in streams] == [-32603, -32603]
    assert listening.next() is None
    assert not any(child.is_running() for child in children)
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["ok", "ok", "unknown", "unknown"]
    assert {receipt["session"] for receipt in user.receipts("decision")} == {"team"}
    assert user.cli("audit", "verify").returncode == 0
    assert "Traceback" not in user.stderr()


def test_children_get_only_their_own_secrets_and_do_not_outlive_a_killed_gateway(user):
    made_up = "q8Zr2LmX0vTn5KdW7yHs"
    user.env |= {"MINE_TOKEN": made_up, "THEIRS_TOKEN": made_up, "COLOUR": "blue"}
    serving = Serving(user, {"puppet": PUPPET | {"env": {"MINE_TOKEN": "${MINE_TOKEN}"}}})
    client = serving.connect()
    names = ("MINE_TOKEN", "THEIRS_TOKEN", "COLOUR", "PATH", "GATEWRIGHT_HOME")
    assert [n for n in names if client.text("variable", name=n) == "True"] == ["MINE_TOKEN", "COLOUR", "PATH"]
    child = psutil.Process(int(client.text("pid", sleep=600)))
    serving.process.kill()
    wait_until(lambda: has_ended(child))


def test_a_held_call_runs_once_allowed_unless_its_client_has_gone(user):
    policy = "default: allow\nrules: [{id: check, ask: {tool: deploy}}]"
    client = Serving(user, None, "--ask-timeout", "60", policy=policy).stateless()

    def deploy(text):
        stream = client.post(
            HOLD | {"params": HOLD["params"] | {"name": "deploy", "arguments": {"text": text}}}
        )
        return stream, stream.next()["params"]["message"].split()[-1]

    abandoned, approval = deploy("abandoned")
    abandoned.close()
    user.cli("approvals", "allow", approval)
    wanted, approval = deploy("wanted")
    assert user.cli("approvals", "allow", approval).returncode == 0
    assert wanted.last()["result"]["content"] == rpc.text("wanted")
    assert "abandoned" not in client.text("heard")


def test_probes_and_metrics(user):
    serving = Serving(user, {"puppet": PUPPET, "dead": {"command": "false"}})
    serving.connect().call("echo")
    serving.client("/mcp/made-up").post(INITIALIZE)
    assert [serving.client(path).send("GET").status for path in ("/healthz", "/readyz")] == [200, 200]
    metrics = serving.client("/metrics").send("GET").body.decode()
    assert 'gatewright_decisions_total{server="puppet",verdict="allow"} 1.0' in metrics
    assert 'gatewright_responses_total{path="/mcp/puppet",status="202"} 1.0' in metrics
    assert "gatewright_sessions 1.0" in metrics
    assert "made-up" not in metrics


def test_a_port_in_use_is_named(user):
    config = user.write("servers.json", json.dumps({"mcpServers": {"puppet": PUPPET}}))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = user.cli("serve", "--config", config, "--listen", address)
    assert done.returncode == 2
    assert f"{address}: the port is in use" in done.stderr


def test_a_remote_server_is_guarded_like_a_program(user):
    upstream = Serving(user)
    servers = {"puppet": {"url": f"{upstream.url}/mcp/puppet"}}
    serving = Serving(user, servers, policy="default: allow\nrules: [{id: never, deny: {tool: wipe}}]")
    for client in (serving.connect(), serving.stateless()):
        assert client.text("echo", text="a") == "a"
        assert rpc.decision(client.call("wipe"))["verdict"] == "deny"
        assert "wipe" not in client.text("heard")
