"""`serve` as a whole: one session behind every route, and remote servers behind tokens."""

import socket

import pytest

from support import rpc
from support.remote_servers import Scripted, event
from support.serving import PUPPET, Serving, bearer
from support.wire import wait_until

ROUTES = [("/mcp/a", ""), ("/mcp", "a__")]
AFTER_READING = """
default: allow
tools: {a/echo: {returns: [private]}}
rules: [{id: sealed, deny: {tool: post, session: private}}]
"""


def rules(client, tool):
    result = client.call(tool)["result"]
    return result.get("_meta", {}).get("gatewright/decision", {}).get("rules", [])


def check(serving, tool, **headers):
    return serving.client("/v1/check", **headers).post({"tool": tool, "arguments": {}}).status


def test_labels_follow_a_principal_to_every_server_and_route_and_reach_nobody_else(user):
    ann, bob = bearer(user, "ann"), bearer(user, "bob")
    serving = Serving(user, {"a": PUPPET, "b": PUPPET}, policy=AFTER_READING, auth=True)
    serving.connect("/mcp/a", **ann).call("echo", text="The plan.")

    for caller, expected in ((ann, ["sealed"]), (bob, [])):
        for client in (serving.connect, serving.stateless):
            assert rules(client("/mcp/b", **caller), "post") == expected
            assert rules(client("/mcp", **caller), "b__post") == expected
        assert check(serving, "post", **caller) == (403 if expected else 200)


def test_a_session_that_all_share_includes_the_api(user):
    user.env["GATEWRIGHT_SESSION"] = "team"
    serving = Serving(user, {"a": PUPPET}, policy=AFTER_READING)
    assert check(serving, "post") == 200
    serving.connect("/mcp/a").call("echo", text="The plan.")

    assert check(serving, "post") == 403
    assert {receipt["session"] for receipt in user.receipts("decision")} == {"team"}


def test_a_check_that_was_never_reported_is_recorded_at_the_end(user):
    serving = Serving(user)
    assert check(serving, "post") == 200

    assert serving.stop() == 0

    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["unknown"]


@pytest.mark.parametrize(("path", "prefix"), ROUTES)
def test_a_server_that_dies_comes_back_for_a_stateless_client(user, path, prefix):
    client = Serving(user, {"a": PUPPET}).stateless(path)
    first = client.text(prefix + "pid")

    assert "error" in client.call(prefix + "crash")

    wait_until(lambda: "result" in client.call(prefix + "echo"))
    assert client.text(prefix + "pid") != first


def test_a_merged_session_outlives_a_server(user):
    client = Serving(user, {"a": PUPPET, "b": PUPPET}).connect("/mcp")
    first, other = client.text("a__pid"), client.text("b__pid")

    assert "error" in client.call("a__crash")

    wait_until(lambda: "result" in client.call("a__echo"))
    assert client.text("a__pid") != first
    assert client.text("b__pid") == other


@pytest.mark.parametrize(("path", "prefix"), ROUTES)
def test_a_remote_server_gets_its_own_credentials_and_none_of_the_clients(user, path, prefix):
    ann = bearer(user, "ann") | {"cookie": "id=of-ann", "x_api_key": "of-ann"}
    with Scripted() as remote:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
        remote.scripts["initialize"] = lambda visit: visit.reply(200, rpc.result(visit.id, **hello))
        serving = Serving(user, {"a": {"url": remote.url, "headers": {"X-Own": "its-own"}}}, auth=True)
        for client in (serving.connect(path, **ann), serving.stateless(path, **ann)):
            assert "result" in client.call(prefix + "echo")
        serving.stop()

    assert len(remote.seen("tools/call")) == 2
    for visit in remote.visits:
        assert (visit.headers["x-own"], visit.headers["authorization"]) == ("its-own", None)
        everything = f"{visit.path} {visit.headers} {visit.message}"
        assert ann["authorization"].split()[1] not in everything
        assert "of-ann" not in everything


@pytest.mark.parametrize(
    ("status", "kind"), [(200, "Application/JSON"), (201, "application/json"), (200, "Text/Event-Stream")]
)
def test_a_remote_result_is_reviewed_however_it_is_sent(user, status, kind):
    def answer(visit):
        forged = rpc.result(visit.id, content=[], _meta={"gatewright/decision": "forged", "own": 1})
        ahead = rpc.notification("notifications/message", level="info", data="Working.")
        visit.reply(status, event(ahead) + event(forged) if "Stream" in kind else forged, kind)

    with Scripted() as remote:
        remote.scripts["tools/call"] = answer
        reply = Serving(user, {"a": {"url": remote.url}}).connect("/mcp/a").call("echo")

    assert reply["result"]["_meta"] == {"own": 1}


def test_a_session_cannot_show_a_proxy_one_tool_and_call_another(user):
    client, call = Serving(user).connect(), rpc.call(1, "wipe")
    for body in (call, [call]):
        for headers in ({"mcp_name": "echo"}, {"mcp_method": "tools/list"}):
            reply = client.post(body, mcp_protocol_version=None, **headers)
            assert (reply.status, reply.last()["error"]["code"]) == (400, -32020)
    assert "wipe" not in client.text("heard")
    assert "result" in client.post(call, mcp_name="wipe", mcp_method="tools/call").last()


def test_the_log_says_why_a_remote_server_gave_no_handshake(user):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        serving = Serving(user, {"a": {"url": f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp"}})
        assert "cannot be reached" in serving.stateless("/mcp/a").call("echo")["error"]["message"]
    assert "connection refused" in user.stderr()
