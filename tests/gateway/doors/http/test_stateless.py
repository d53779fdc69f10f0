"""Clients of revision 2026-07-28, through a real `serve`."""

import base64
import json

import pytest

from support import rpc
from support.serving import PUPPET, Reply, Serving
from support.user import User
from support.wire import wait_until

SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
LOG = {"method": "notifications/message", "params": {"level": "info", "data": "Working."}}


@pytest.fixture(scope="module")
def serving():
    old = PUPPET | {"args": [*PUPPET["args"], "--handshake"]}
    servers = {"puppet": PUPPET, "unlisted": PUPPET, "old": old, "dead": {"command": "false"}}
    with User() as user:
        yield Serving(user, servers, policy="default: allow\nrules: [{id: check, ask: {tool: deploy}}]")
        assert "Traceback" not in user.stderr()


@pytest.fixture
def client(serving, request):
    """One with a child of its own."""
    client = serving.stateless()
    client.name = request.node.originalname
    return client


def hold(text):
    return rpc.request(1, "tools/call", name="hold", arguments={"text": text}, _meta={"progressToken": 1})


def outcome(reply):
    return reply.status, reply.last().get("error", {}).get("code")


def encoded(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def test_requests_share_one_child_for_each_client_identity(serving, client):
    assert len({client.text("pid") for _ in range(5)}) == 1
    assert client.text("pid") != serving.stateless().text("pid")
    assert "mcp-session-id" not in client.post(rpc.call(1, "echo"), mcp_session_id="ignored").headers


def test_200_concurrent_requests_with_one_id_and_token_get_only_their_own_messages(client):
    pending = [client.begin("POST", hold(f"client {number}")) for number in range(200)]
    streams = [Reply(connection) for connection in pending]
    client.call("release")
    for number, stream in enumerate(streams):
        progress = rpc.notification(
            "notifications/progress", progressToken=1, progress=1, message=f"client {number}"
        )
        assert list(stream) == [progress, progress, rpc.result(1, content=rpc.text(f"client {number}"))]


def test_subscriptions_with_one_id_stay_apart(client):
    kinds = ("tools", "prompts")
    listen = [
        rpc.request("s", "subscriptions/listen", notifications={f"{k}ListChanged": True}) for k in kinds
    ]
    streams = [client.post(request) for request in listen]
    client.call("announce")
    client.call("unsubscribe")
    for kind, stream in zip(kinds, streams, strict=True):
        acknowledged, changed, end = stream
        assert acknowledged["params"]["_meta"] == {SUBSCRIPTION: "s"}
        assert changed == rpc.notification(f"notifications/{kind}/list_changed", _meta={SUBSCRIPTION: "s"})
        assert end == rpc.result("s", resultType="complete", _meta={SUBSCRIPTION: "s"})


def test_a_log_message_is_delivered_only_if_its_request_is_beyond_doubt(client):
    assert client.post(rpc.call(1, "echo", before=[LOG])).next()["method"] == LOG["method"]
    other = client.post(hold("other"))
    assert len(list(client.post(rpc.call(1, "release", before=[LOG])))) == 1
    assert LOG["method"] not in [message.get("method") for message in other]


def test_closing_a_stream_cancels_its_request_and_nothing_else_does(client):
    kept, dropped = client.post(hold("kept")), client.post(hold("dropped"))
    assert client.post(rpc.notification("notifications/cancelled", requestId=1)).status == 202
    dropped.close()
    wait_until(lambda: "notifications/cancelled" in client.text("heard"))
    heard = json.loads(client.text("heard"))
    [id] = [m["id"] for m in heard if m["params"].get("arguments") == {"text": "dropped"}]
    assert [m["params"]["requestId"] for m in heard if m["method"] == "notifications/cancelled"] == [id]
    client.call("release")
    assert kept.last()["result"]["content"] == rpc.text("kept")


def test_a_child_that_dies_is_started_again(client):
    for _ in range(3):
        pid = client.text("pid")
        assert client.call("crash")["error"]["code"] == -32603
        assert client.text("pid") != pid


def test_a_server_that_never_starts_is_not_started_for_every_request(serving):
    replies = [serving.stateless("/mcp/dead").post(rpc.call(1, "echo")) for _ in range(8)]
    assert [reply.last()["error"]["code"] for reply in replies] == [-32603] * 8
    assert any(reply.status == 503 and reply.headers["retry-after"] for reply in replies)


def test_a_server_that_knows_only_the_handshake_can_be_used(serving):
    client = serving.stateless("/mcp/old")
    assert client.call("echo")["result"]["resultType"] == "complete"
    assert client.text("heard").count('"initialize"') == 1


def test_a_person_is_asked_in_a_result_and_the_retry_runs(client):
    meta = {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
    call = {"name": "deploy", "arguments": {"text": "done"}, "_meta": meta}
    asked = client.post(rpc.request(1, "tools/call", **call)).last()["result"]
    answers = {key: {"action": "accept"} for key in asked["inputRequests"]}
    retry = rpc.request(1, "tools/call", **call, requestState=asked["requestState"], inputResponses=answers)
    assert client.post(retry).last()["result"]["content"] == rpc.text("done")


@pytest.mark.parametrize(
    "headers",
    [
        {"mcp_protocol_version": None},
        {"mcp_protocol_version": "2025-11-25"},
        {"mcp_method": None},
        {"mcp_method": "Tools/Call"},
        {"mcp_name": None},
        {"mcp_name": "other"},
        {"mcp_name": encoded("other")},
        {"mcp_name": "=?base64?ZWNobw?="},
        {"mcp_name": "=?BASE64?ZWNobw==?="},
    ],
)
def test_headers_must_agree_with_the_body(client, headers):
    assert outcome(client.post(rpc.call(1, "echo"), **headers)) == (400, -32020)


@pytest.mark.parametrize(
    ("arguments", "headers", "agrees"),
    [
        ({"region": "eu"}, {"mcp_param_region": "eu", "mcp_name": encoded("query")}, True),
        ({"region": " Zürich"}, {"mcp_param_region": encoded(" Zürich")}, True),
        ({"region": None, "size": {"rows": 42}}, {"mcp_param_rows": "42.0", "mcp_param_unknown": "x"}, True),
        ({"region": "eu"}, {"mcp_param_region": "us"}, False),
        ({"region": "ü"}, {"mcp_param_region": "ü"}, False),
        ({"region": "eu"}, {}, False),
        ({}, {"mcp_param_region": "eu"}, False),
        ({"size": {"rows": 42}}, {"mcp_param_rows": "4_2"}, False),
    ],
)
def test_mirrored_arguments_must_agree(client, arguments, headers, agrees):
    client.post(rpc.request(1, "tools/list"))
    assert outcome(client.post(rpc.call(1, "query", **arguments), **headers)) == (
        (200, None) if agrees else (400, -32020)
    )


def test_mirrored_arguments_are_checked_even_if_nobody_has_listed_the_tools(serving):
    reply = serving.stateless("/mcp/unlisted").post(rpc.call(1, "query", region="eu"), mcp_param_region="us")
    assert outcome(reply) == (400, -32020)


def test_errors_have_the_statuses_of_the_revision(serving, client):
    assert outcome(client.post(rpc.request(1, "no/such"))) == (404, -32601)
    assert outcome(client.post(rpc.request(1, "initialize"))) == (404, -32601)
    assert outcome(client.post(rpc.call(1, "fail", code=-32021))) == (400, -32021)
    assert outcome(client.post(rpc.call(1, "fail", code=7))) == (200, 7)
    future = rpc.request(1, "tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "2099-01-01"})
    reply = client.post(future, mcp_protocol_version="2099-01-01")
    assert reply.status == 400
    assert reply.last()["error"]["data"] == {"supported": ["2026-07-28"], "requested": "2099-01-01"}
    bare = serving.client(mcp_protocol_version="2026-07-28", mcp_method="tools/list")
    assert outcome(bare.post(rpc.request(1, "tools/list"))) == (400, -32602)


@pytest.mark.parametrize("smuggled", ['"name": "deploy", "name"', '"Name": "deploy", "name"'])
def test_remapping_launders_nothing(client, smuggled):
    honest = json.dumps(rpc.request(1, "tools/call", name="echo", _meta=rpc.STATELESS))
    reply = client.post(honest.replace('"name"', smuggled).encode(), mcp_method="tools/call", mcp_name="echo")
    assert outcome(reply) == (400, -32600)


def test_half_an_emoji_gets_through(client):
    assert client.text("echo", text="cut \ud83d") == "cut \ud83d"


def test_a_session_may_begin_with_a_subscription(user):
    wanted = {"resourceSubscriptions": ["https://docs.example.com/a"]}
    listen = rpc.request(1, "subscriptions/listen", notifications=wanted)
    client = Serving(user, policy=None).stateless()
    assert client.post(listen).next()["method"] == "notifications/subscriptions/acknowledged"
