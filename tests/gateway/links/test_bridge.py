"""A client and a server of either era, with the bridge between them."""

import pytest

from gatewright.gateway.links.bridge import bridged, probe, translator
from support.rpc import STATELESS, notification, request, result, text
from support.scripted import Client, Clock, Server

KEY = "io.modelcontextprotocol/"
INFO = {"name": "old", "version": "1"}
OFFERS = {"tools": {"listChanged": True}, "resources": {"subscribe": True}, "logging": {}, "tasks": {}}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": OFFERS, "serverInfo": INFO, "instructions": "Hi."}
UNKNOWN = {"code": -32601, "message": "Method not found"}
ASKABLE = STATELESS | {KEY + "clientCapabilities": {"elicitation": {}, "roots": {}}}


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("asyncio.get_running_loop", lambda: clock)
    return clock


def call(id, meta=ASKABLE, **params):
    return request(id, "tools/call", **{"name": "t", "_meta": meta} | params)


def probed():
    server = Server()
    client = Client(bridged(server))
    client.say(call(1))
    return client, server


@pytest.fixture
def pair():
    server = Server()
    client = Client(bridged(server))
    client.say(request(0, "server/discover", _meta=ASKABLE))
    server.answer(error=UNKNOWN)
    server.answer(**HELLO)
    client.discovered = client.one()["result"]
    assert server.heard() == [notification("notifications/initialized")]
    return client, server


def test_a_handshake_passes_byte_for_byte():
    server = Server()
    client = Client(bridged(server))
    hello = b'{"jsonrpc": "2.0",  "id": 1.0, "method": "initialize"}'
    client.say(hello)
    server.say(b"anything")
    assert (server.frames, client.frames) == ([hello], [b"anything"])


@pytest.mark.parametrize("reply", [{"supportedVersions": ["2026-07-28"]}, {"error": {"code": -32022}}])
def test_a_stateless_server_is_left_alone(reply):
    client, server = probed()
    assert server.answer(**reply)["method"] == "server/discover"
    assert server.heard() == [call(1)]
    server.say(b"anything")
    assert client.frames == [b"anything"]


@pytest.mark.parametrize("reply", [{"error": UNKNOWN}, {"error": {"code": -32602}}, {}])
def test_any_other_answer_to_the_probe_brings_a_handshake(reply):
    client, server = probed()
    server.answer(**reply)
    assert server.answer(**HELLO)["params"]["capabilities"] == {"elicitation": {}}
    assert server.answer(content=text("hi"))["params"] == {"name": "t"}
    done = result(1, content=text("hi"), resultType="complete", _meta={KEY + "serverInfo": INFO})
    assert client.one() == done


def test_a_server_may_ignore_the_probe(clock):
    client, server = probed()
    server.heard()
    clock.advance(probe.PROBE_SECONDS)
    server.answer(**HELLO)
    server.answer(content=[])
    clock.advance(1000)
    assert (client.one()["id"], server.starts, client.reason) == (1, 1, None)


def test_a_slow_stateless_server_is_still_recognised(clock):
    _, server = probed()
    clock.advance(probe.PROBE_SECONDS)
    discover, hello = server.heard()
    server.say(result(discover["id"], supportedVersions=["2026-07-28"]))
    server.say({"jsonrpc": "2.0", "id": hello["id"], "error": {"code": -32600}})
    assert server.heard() == [call(1)]


@pytest.mark.parametrize("wedged", [False, True])
def test_a_server_that_the_probe_breaks_is_started_again_and_not_probed_twice(clock, wedged):
    server = Server()
    opener = bridged(server)
    client = Client(opener)
    client.say(call(1))
    clock.advance(probe.PROBE_SECONDS + probe.STUCK_SECONDS) if wedged else server.die()
    assert server.answer(**HELLO)["method"] == "initialize"
    server.answer(content=[])
    assert (client.one()["id"], server.starts, client.reason) == (1, 2, None)
    Client(opener).say(call(1))
    assert [message["method"] for message in server.heard()] == ["initialize"]


def test_a_server_that_always_dies_ends_the_link():
    client, server = probed()
    server.die()
    server.die()
    assert (client.reason, server.starts) == ("it exited", 2)


def test_discovery_comes_from_the_handshake(pair):
    found = pair[0].discovered
    assert (found["supportedVersions"], found["instructions"]) == (["2026-07-28"], "Hi.")
    assert found["capabilities"].keys() == OFFERS.keys() - {"tasks"}
    assert (found["ttlMs"], found["cacheScope"], found["resultType"]) == (0, "private", "complete")


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (call(1, STATELESS | {KEY + "protocolVersion": "2099-01-01"}), -32022),
        (call(1, {KEY + "protocolVersion": "2026-07-28"}), -32602),
        (request(1, "initialize", _meta=STATELESS), -32601),
        (request(1, "logging/setLevel", level="debug", _meta=STATELESS), -32601),
        (call(1, requestState="made up"), -32602),
    ],
)
def test_what_a_stateless_server_would_refuse_does_not_reach_the_old_one(pair, message, code):
    client, server = pair
    client.say(message)
    assert (client.one()["error"]["code"], server.heard()) == (code, [])


def test_a_missing_resource_gets_the_new_code(pair):
    client, server = pair
    client.say(request(1, "resources/read", uri="a:b", _meta=STATELESS))
    server.answer(error={"code": -32002, "message": "Gone"})
    assert client.one()["error"] == {"code": -32602, "message": "Gone"}


def test_a_reply_that_could_be_read_two_ways_fails_its_call(pair):
    client, server = pair
    client.say(call("mine"))
    server.answer(content=[], Content=text("unscanned"))
    reply = client.one()
    assert (reply["id"], reply["error"]["code"]) == ("mine", -32603)


def test_progress_and_cancellation_follow_the_call(pair):
    client, server = pair
    client.say(call("a", STATELESS | {"progressToken": "p"}))
    [sent] = server.heard()
    server.say(notification("notifications/progress", **sent["params"]["_meta"], progress=1))
    assert (client.one()["params"], client.about) == ({"progressToken": "p", "progress": 1}, "a")
    client.say(notification("notifications/cancelled", requestId="a"))
    assert server.heard() == [notification("notifications/cancelled", requestId=sent["id"])]
    server.say(result(sent["id"]))
    assert client.heard() == []


@pytest.mark.parametrize(("meta", "levels"), [({}, []), ({KEY + "logLevel": "warning"}, ["error"])])
def test_logs_go_only_to_a_request_that_asked_for_them(pair, meta, levels):
    client, server = pair
    client.say(call(1, STATELESS | meta))
    for level in ("info", "error"):
        server.say(notification("notifications/message", level=level, data=""))
    assert [message["params"]["level"] for message in client.heard()] == levels


def test_subscriptions_get_what_they_asked_for_and_share_a_resource(pair):
    client, server = pair
    wanted = {"resourceSubscriptions": ["a:/b"]}
    for id, more in enumerate([{"toolsListChanged": True}, {"promptsListChanged": True}]):
        client.say(request(id, "subscriptions/listen", notifications=wanted | more, _meta=STATELESS))
    agreed = [message["params"]["notifications"] for message in client.heard()]
    assert agreed == [wanted | {"toolsListChanged": True}, wanted]
    assert server.answer()["method"] == "resources/subscribe"
    server.say(notification("notifications/tools/list_changed"))
    for uri in ("a:/b/c", "a:/bc"):
        server.say(notification("notifications/resources/updated", uri=uri))
    assert [message["params"]["_meta"][KEY + "subscriptionId"] for message in client.heard()] == [0, 0, 1]
    client.say(notification("notifications/cancelled", requestId=0))
    assert server.heard() == []
    client.say(notification("notifications/cancelled", requestId=1))
    assert server.answer()["method"] == "resources/unsubscribe"


def park(client, server):
    client.say(call(1))
    [sent] = server.heard()
    server.say(request("q", "elicitation/create", message="Name?"))
    asked = client.one()["result"]
    [(key, question)] = asked["inputRequests"].items()
    assert question == {"method": "elicitation/create", "params": {"message": "Name?"}}
    return sent["id"], {"requestState": asked["requestState"], "inputResponses": {key: {"action": "accept"}}}


def test_a_servers_question_becomes_a_retry_and_the_tool_runs_once(pair):
    client, server = pair
    id, retry = park(client, server)
    client.say(call(2, arguments={"other": 1}, **retry))
    assert (client.one()["error"]["code"], server.heard()) == (-32602, [])
    client.say(call(3, **retry))
    assert server.heard() == [result("q", action="accept")]
    server.say(result(id, content=[]))
    assert client.one()["id"] == 3
    client.say(call(4, **retry))
    assert client.one()["error"]["code"] == -32602


def test_a_result_that_comes_before_the_retry_waits_for_it(pair):
    client, server = pair
    id, retry = park(client, server)
    server.say(result(id, content=text("gave up")))
    assert client.heard() == []
    client.say(call(2, **retry))
    assert client.one()["result"]["content"] == text("gave up")


def test_a_call_that_is_never_retried_is_cancelled(pair, clock):
    id, _ = park(*pair)
    clock.advance(translator.PARKED_SECONDS)
    refusal, cancellation = pair[1].heard()
    assert (refusal["id"], "error" in refusal, cancellation["params"]) == ("q", True, {"requestId": id})


def test_a_question_is_never_put_to_a_call_that_may_not_have_caused_it(pair):
    client, server = pair
    client.say(call(1))
    client.say(call(2))
    second = server.heard()[1]["id"]
    server.say(request("q", "elicitation/create"))
    assert (client.heard(), "error" in server.heard()[0]) == ([], True)
    server.say(request("q", "elicitation/create"), about=second)
    assert client.one()["id"] == 2


@pytest.mark.parametrize("method", ["sampling/createMessage", "roots/list"])
def test_what_was_not_offered_is_not_asked(pair, method):
    client, server = pair
    client.say(call(1))
    server.heard()
    server.say(request("q", method))
    assert (client.heard(), server.heard()[0]["error"]["code"]) == ([], -32601)
