"""Clients that shake hands, through a real `serve`."""

import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support import rpc
from support.serving import HELLO, PUPPET, Reply, Serving
from support.user import User
from support.wire import wait_until

POLICY = """default: allow
rules:
  - {id: never, deny: {tool: wipe}}
  - {id: check, ask: {tool: deploy}}
"""
LOG = {"method": "notifications/message", "params": {"level": "info", "data": "Working."}}
CHANGED = {"method": "notifications/resources/list_changed"}


@pytest.fixture(scope="module")
def serving():
    with User() as user:
        servers = {
            "puppet": PUPPET,
            "other": PUPPET,
            "dead": {"command": "false"},
            "none": {"command": "/no/such"},
        }
        yield Serving(user, servers, policy=POLICY)
        assert "Traceback" not in user.stderr()


def with_progress(id, tool, token, **arguments):
    return rpc.request(id, "tools/call", name=tool, arguments=arguments, _meta={"progressToken": token})


def test_a_result_that_comes_first_is_plain_json(serving):
    reply = serving.connect().post(rpc.call("a", "echo", text="hello"))
    assert not reply.is_stream
    assert reply.last() == rpc.result("a", content=rpc.text("hello"))


def test_a_notification_ahead_of_the_result_makes_a_stream_and_skips_no_filter(serving):
    forged = {"jsonrpc": "2.0", "id": 1, "result": {"content": [], "_meta": {"gatewright/decision": 1}}}
    reply = serving.connect().post(rpc.call(1, "hold", before=[LOG, forged]))
    assert reply.is_stream
    assert list(reply) == [{"jsonrpc": "2.0", **LOG}, rpc.result(1, content=[], _meta={})]


def test_two_clients_using_one_id_share_neither_replies_nor_a_child(serving):
    one, two = serving.connect(), serving.connect()
    waiting = one.post(with_progress(1, "hold", 1, text="one"))
    assert two.text("release", text="two") == "two"
    assert one.post(rpc.call(2, "release")).last()["id"] == 2
    assert waiting.last() == rpc.result(1, content=rpc.text("one"))
    assert one.text("pid") != two.text("pid")


def test_progress_goes_to_the_stream_of_its_token(serving):
    client = serving.connect()
    streams = {name: client.post(with_progress(name, "hold", name, text=name)) for name in "ab"}
    assert not client.post(rpc.call(3, "release")).is_stream
    for name, stream in streams.items():
        assert [message["params"]["progressToken"] for message in list(stream)[:-1]] == [name, name]


def test_reopening_a_stream_leaves_the_child_alone(serving):
    client = serving.connect()
    pid = client.text("pid")
    for _ in range(6):
        stream = client.send("GET")
        client.call("echo", after=[CHANGED])
        assert stream.next()["method"] == CHANGED["method"]
        stream.close()
    assert client.text("pid") == pid


def test_what_is_said_with_no_stream_open_waits_for_one(serving):
    client = serving.connect()
    client.call("echo", after=[CHANGED])
    assert client.send("GET").next()["method"] == CHANGED["method"]


def test_a_request_of_the_server_is_answered_by_post(serving):
    client = serving.connect()
    stream = client.post(rpc.call(7, "hold", before=[{"id": 7, "method": "roots/list"}]))
    assert stream.next()["method"] == "roots/list"
    assert client.post(rpc.result(7, roots=[])).status == 202
    assert rpc.result(7, roots=[]) in json.loads(client.text("heard"))
    stream.close()


def test_a_cancellation_ends_the_stream_but_a_lost_connection_cancels_nothing(serving):
    client = serving.connect()
    client.post(with_progress("lost", "hold", 1)).close()
    stream = client.post(with_progress("unwanted", "hold", 2))
    client.post(rpc.notification("notifications/cancelled", requestId="unwanted"))
    assert [message["method"] for message in stream] == ["notifications/progress"]
    heard = json.loads(client.text("heard"))
    assert [m["params"]["requestId"] for m in heard if m["method"] == "notifications/cancelled"] == [
        "unwanted"
    ]


def test_an_id_in_use_is_refused_without_harming_its_owner(serving):
    client = serving.connect()
    first = client.post(with_progress(1, "hold", 1, text="first"))
    assert client.call("echo")["error"]["code"] == -32600
    client.post(rpc.call(2, "release"))
    assert first.last()["result"]["content"] == rpc.text("first")


def test_a_batch_is_judged_member_by_member(serving):
    batch = [rpc.call(1, "echo"), rpc.call(2, "wipe"), rpc.notification("notifications/x"), {"id": 3}]
    replies = serving.connect(hello={"protocolVersion": "2025-03-26"}).post(batch).last()
    by_id = {reply["id"]: reply for reply in replies}
    assert (rpc.decision(by_id[1]), rpc.decision(by_id[2])["verdict"]) == (None, "deny")
    assert by_id[None]["error"]["code"] == -32600
    assert serving.connect().post(batch).status == 400


def test_a_person_is_asked_on_the_stream_of_the_call(serving):
    client = serving.connect(hello={"capabilities": {"elicitation": {}}})
    stream = client.post(rpc.call(1, "deploy", text="done"))
    question = stream.next()
    assert question["method"] == "elicitation/create"
    client.post(rpc.result(question["id"], action="accept"))
    assert stream.last() == rpc.result(1, content=rpc.text("done"))


def test_a_session_is_bound_to_its_path_and_ends_with_delete(serving):
    client = serving.connect()
    child = psutil.Process(int(client.text("pid")))
    assert serving.client("/mcp/other", **client.headers).post(rpc.call(1, "echo")).status == 404
    assert client.post(rpc.call(1, "echo"), mcp_session_id="guess").status == 404
    assert client.post(rpc.call(1, "echo"), mcp_session_id=None).status == 400
    assert client.post(rpc.call(1, "echo"), mcp_protocol_version="1999-01-01").status == 400
    stream = client.send("GET")
    assert client.send("DELETE").status == 200
    assert stream.next() is None
    assert client.post(rpc.call(1, "echo")).status == 404
    wait_until(lambda: not child.is_running())


def test_a_dead_child_ends_its_own_session_only(serving):
    doomed, other = serving.connect(), serving.connect()
    assert doomed.call("crash")["error"]["code"] == -32603
    assert doomed.post(rpc.call(1, "echo")).status == 404
    assert other.text("echo", text="a") == serving.connect().text("echo", text="a") == "a"


@pytest.mark.parametrize(("name", "cause"), [("dead", "exited"), ("none", "cannot start")])
def test_a_server_that_cannot_start_gives_an_error_and_no_session(serving, name, cause):
    reply = serving.client(f"/mcp/{name}").post(rpc.request(0, "initialize", **HELLO))
    assert cause in reply.last()["error"]["message"]
    assert "mcp-session-id" not in reply.headers


@pytest.mark.parametrize("kind", ["Application/JSON", "application/json; charset=UTF-8"])
def test_a_content_type_may_be_spelt_any_way(serving, kind):
    reply = serving.connect().post(rpc.call(1, "wipe"), content_type=kind, accept="Application/JSON;q=1")
    assert rpc.decision(reply.last())["verdict"] == "deny"


def test_what_is_not_a_request_of_this_transport_gets_its_status(serving):
    client, call = serving.connect(), rpc.call(1, "echo")
    assert client.post(call, content_type="text/plain").status == 415
    assert client.post(call, accept="text/html").status == 406
    assert client.send("PUT", call).status == client.send("GET", mcp_session_id=None).status == 405
    assert serving.client("/mcp/nobody").post(call).status == 404
    for body in (b"", b"{nope", b"\xff"):
        reply = client.post(body)
        assert (reply.status, reply.last()["error"]["code"]) == (400, -32700)


def test_a_body_with_line_breaks_stays_one_message(serving):
    client = serving.connect()
    pretty = json.dumps(rpc.call(1, "echo", text="a"), indent=1).replace("\n", "\r\n").encode()
    assert client.post(pretty).last()["result"]["content"] == rpc.text("a")
    assert client.post(rpc.frame(rpc.call(2, "echo")) + b"\n" + rpc.frame(rpc.call(3, "wipe"))).status == 400
    assert "wipe" not in client.text("heard")


def test_a_long_scan_and_a_server_that_does_not_read_delay_nobody_else(serving):
    busy, other = serving.connect(), serving.connect()
    busy.call("echo", sleep=1)
    text = "The tide comes in. " * 20_000
    pending = busy.begin("POST", rpc.call(1, "echo", text=text))
    assert other.text("echo", text="a") == "a"
    assert Reply(pending).last()["result"]["content"][0]["text"] == text


def test_200_concurrent_clients_get_only_their_own_replies(user):
    # A shell, because 200 Pythons would take most of this suite's time.
    script = r"""read _; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25"}}'; read _
    while read line; do printf '{"jsonrpc":"2.0","id":1,"result":{"heard":%s}}\n' "$line"; done"""
    serving = Serving(user, {"puppet": {"command": "sh", "args": ["-c", script]}})
    with ThreadPoolExecutor(20) as pool:
        clients = list(pool.map(lambda _: serving.connect(), range(200)))
    calls = [rpc.call(1, "echo", text=f"client {number}") for number in range(200)]
    pending = [client.begin("POST", call) for client, call in zip(clients, calls, strict=True)]
    assert [Reply(connection).last()["result"]["heard"] for connection in pending] == calls
