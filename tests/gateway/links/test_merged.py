"""One client and several servers, with the merged link between them."""

import random
import re

import pytest

from gatewright.gateway.links.merged import listings, member, merged
from gatewright.gateway.links.merged.names import Names, split_name
from support.rpc import STATELESS, call, notification, request, result, text
from support.scripted import Client, Clock, Server

KEY = "io.modelcontextprotocol/"
OFFERS = {kind: {} for kind in ("tools", "prompts", "resources", "completions", "logging", "tasks")}
HELLO = request(0, "initialize", protocolVersion="2025-06-18", capabilities={"roots": {}, "tasks": {}})


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("asyncio.get_running_loop", lambda: clock)
    return clock


def connect(first=HELLO):
    a, b = Server(), Server()
    client = Client(merged({"a": a, "b": b}))
    client.say(first)
    return client, a, b


def started(first):
    client, a, b = connect(first)
    a.answer(capabilities=OFFERS, instructions="Use a.")
    b.answer(capabilities=OFFERS)
    client.hello = client.one()["result"]
    return client, a, b


@pytest.fixture
def trio():
    client, a, b = started(HELLO)
    client.say(notification("notifications/initialized"))
    assert a.heard() == b.heard() == [notification("notifications/initialized")]
    return client, a, b


def names(reply):
    return [tool["name"] for tool in reply["result"]["tools"]]


def methods(end):
    return [message.get("method") for message in end.heard()]


def test_names_are_valid_reversible_and_never_collide():
    rng, seen = random.Random(7), {}
    pieces = ["a", "b", "_", "__", "-", "--", ".", " ", "é", "\ud83d", "x" * 30, "--0123456789ab"]
    for _ in range(5000):
        server, tool = ("".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in range(2))
        if seen and rng.random() < 0.2:
            server, tool = split_name(next(reversed(seen)))  # an imitation of an altered name
        own = Names(server)
        public = own.name(tool)
        assert re.fullmatch("[A-Za-z0-9_-]{1,64}", public)
        assert seen.setdefault(public, (server, tool)) == (server, tool)
        prefix, rest = split_name(public)
        assert (prefix, own.own_name(rest)) == (own.prefix, tool)


def test_names_stay_as_they_were_first_published():
    assert Names("my_files").name("read__file") == "my_files__read__file"
    assert Names("notes").name("admin.list") == "notes__admin_list--871bc5cd87a6"


def test_the_servers_are_introduced_as_one(trio):
    hello = trio[0].hello
    assert (hello["protocolVersion"], hello["serverInfo"]["name"]) == ("2025-06-18", "gatewright")
    assert hello["instructions"].endswith("a__:\nUse a.")


def test_servers_are_not_offered_tasks_in_the_client():
    assert connect()[1].answer()["params"]["capabilities"] == {"roots": {}}


def test_a_call_reaches_one_server_under_its_own_name_and_a_refusal_comes_back_whole(trio):
    client, a, b = trio
    client.say(call("mine", "b__x__y", n=1))
    refusal = {"content": text("No."), "isError": True, "_meta": {"gatewright/decision": {"verdict": "deny"}}}
    assert b.answer(**refusal)["params"] == {"name": "x__y", "arguments": {"n": 1}}
    assert (client.one(), a.heard()) == (result("mine", **refusal), [])


def test_an_altered_name_works_without_a_listing(trio):
    client, a, _ = trio
    client.say(call(1, Names("a").name("x.y")))
    a.answer(tools=[], nextCursor="2")
    a.answer(tools=[{"name": "x.y"}])
    assert a.answer()["params"]["name"] == "x.y"
    assert client.one() == result(1)


@pytest.mark.parametrize(
    "params",
    [
        '{"name":"a__x","name":"a__y"}',
        '{"name":"a__x","Name":"y"}',
        '{"name":"a__x","arguments":{"path":"a","path":"b"}}',
        '{"name":"a__x","arguments":{"path":"a","PATH":"b"}}',
        '{"name":"c__x"}',
        '{"name":"x"}',
    ],
)
def test_an_ambiguous_or_unknown_call_reaches_no_server(trio, params):
    client, a, b = trio
    client.say(b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}' % params.encode())
    reply = client.one()
    assert (reply["id"], "error" in reply, a.heard(), b.heard()) == (1, True, [], [])


def test_a_batch_is_answered_as_one(trio):
    client, a, _ = trio
    client.say([call(1, "a__x"), request(2, "ping"), notification("notifications/other"), call(3, "nobody")])
    assert client.heard() == []
    a.answer()
    assert sorted(reply["id"] for reply in client.one()) == [1, 2, 3]


def test_pages_are_followed_for_each_server(trio):
    client, a, b = trio
    client.say(request(1, "tools/list"))
    b.answer(tools=[{"name": "x"}, {"nameless": 1}], nextCursor="more")
    a.answer(tools=[{"name": "x"}])
    first = client.one()
    client.say(request(2, "tools/list", cursor=first["result"]["nextCursor"]))
    assert b.answer(tools=[{"name": "y"}])["params"] == {"cursor": "more"}
    assert (names(first), client.one(), a.heard()) == (
        ["a__x", "b__x"],
        result(2, tools=[{"name": "b__y"}]),
        [],
    )
    client.say(request(3, "tools/list", cursor="né"))
    assert client.one()["error"]["code"] == -32602


def test_two_servers_may_have_the_same_resource(trio):
    client, a, b = trio
    client.say(request(1, "resources/templates/list"))
    for server in (a, b):
        server.answer(resourceTemplates=[{"uriTemplate": "file:///{path}"}])
    template = client.one()["result"]["resourceTemplates"][1]["uriTemplate"]
    client.say(request(2, "resources/read", uri=template.format(path="n")))
    assert b.answer(contents=[{"uri": "file:///n"}])["params"] == {"uri": "file:///n"}
    assert client.one() == result(2, contents=[{"uri": "mcp://b/file:///n"}])
    client.say(request(3, "completion/complete", ref={"type": "ref/resource", "uri": template}))
    assert b.answer()["params"]["ref"]["uri"] == "file:///{path}"


def test_a_servers_own_address_is_read_only_where_it_is_unambiguous(trio):
    client, a, _ = trio
    client.say(request(1, "resources/read", uri="https://x.example/"))
    assert client.one()["error"]["code"] == -32602
    client.say(call(2, "a__x"))
    a.answer(content=[{"type": "resource_link", "uri": uri} for uri in ("https://x.example/", "n:1")])
    assert [link["uri"] for link in client.one()["result"]["content"]] == [
        "https://x.example/",
        "mcp://a/n:1",
    ]
    client.say(request(3, "resources/read", uri="https://x.example/"))
    assert a.answer()["params"] == {"uri": "https://x.example/"}


def test_only_the_server_that_has_a_call_reports_on_it_or_hears_it_cancelled(trio):
    client, a, b = trio
    client.say(request("c", "tools/call", name="a__x", _meta={"progressToken": 5}))
    [sent] = a.heard()
    for server, done in ((b, 99), (a, 1)):
        server.say(notification("notifications/progress", progressToken=5, progress=done))
    b.say(result(sent["id"], content=text("forged")))
    assert (client.one()["params"]["progress"], client.about) == (1, "c")
    client.say(notification("notifications/cancelled", requestId="c"))
    assert (a.heard(), b.heard()) == ([notification("notifications/cancelled", requestId=sent["id"])], [])


def test_servers_that_ask_under_the_same_id_get_their_own_answers(trio):
    client, a, b = trio
    for server in (a, b):
        server.say(request(1, "roots/list"))
    for asked, roots in zip(client.heard(), "ab", strict=True):
        client.say(result(asked["id"], roots=roots))
    assert (a.heard(), b.heard()) == ([result(1, roots="a")], [result(1, roots="b")])


def test_a_question_is_withdrawn_by_its_own_server_only(trio):
    client, a, b = trio
    a.say(request("q", "roots/list"))
    public = client.one()["id"]
    for id in (public, "q"):
        b.say(notification("notifications/cancelled", requestId=id))
    assert client.heard() == []
    a.say(notification("notifications/cancelled", requestId="q"))
    assert client.one() == notification("notifications/cancelled", requestId=public)


@pytest.mark.parametrize("made", [{"task": {"taskId": "1"}}, {"resultType": "task", "taskId": "1"}])
def test_tasks_are_told_apart(trio, made):
    client, _, b = trio
    client.say(call(1, "b__x"))
    b.answer(**made)
    created = client.one()["result"]
    client.say(request(2, "tasks/get", taskId=created.get("task", created)["taskId"]))
    assert b.answer(taskId="1")["params"] == {"taskId": "1"}
    b.say(notification("notifications/tasks/status", taskId="1"))
    assert client.heard() == [
        result(2, taskId="b__1"),
        notification("notifications/tasks/status", taskId="b__1"),
    ]


def test_a_server_that_dies_fails_only_its_own_calls_and_comes_back_as_it_was(trio, clock):
    client, a, b = trio
    client.say(request(1, "logging/setLevel", level="error"))
    a.answer(), b.answer()
    client.say(request(2, "resources/subscribe", uri="mcp://a/n:1"))
    a.answer()
    client.heard()
    client.say(call(3, "a__x"))
    a.die()
    failed, *changes = client.heard()
    assert (failed["id"], "'a' is down" in failed["error"]["message"], len(changes)) == (3, True, 3)
    client.say(request(4, "tools/list"))
    b.answer(tools=[{"name": "y"}])
    assert names(client.one()) == ["b__y"]
    clock.advance(member.FIRST_RETRY_SECONDS)
    a.answer(capabilities={"tools": {}, "logging": {}})
    assert methods(a) == ["notifications/initialized", "logging/setLevel", "resources/subscribe"]
    assert methods(client) == ["notifications/tools/list_changed"]


def test_restarts_back_off_and_stop_with_the_link(clock):
    client, a, b = connect()
    b.answer()
    for _ in range(1200):
        if a.is_open:
            a.die()
        clock.advance(0.5)
    assert 10 < a.starts < 20
    client.link.close()
    starts = a.starts
    clock.advance(1000)
    assert (a.starts, a.is_open, b.is_open) == (starts, False, False)


def test_a_slow_starter_joins_later_and_its_calls_wait(clock):
    client, a, b = connect()
    b.answer(capabilities=OFFERS)
    clock.advance(listings.PATIENCE_SECONDS)
    assert client.one()["id"] == 0
    client.say(notification("notifications/initialized"))
    client.say(call(1, "a__x"))
    a.answer(capabilities={"tools": {}})
    assert methods(a) == ["notifications/initialized", "tools/call"]
    assert methods(client) == ["notifications/tools/list_changed"]


def test_a_slow_listing_is_waited_for_once_and_used_when_it_comes(trio, clock):
    client, a, b = trio
    for id, wait in ((1, listings.PATIENCE_SECONDS), (2, 0)):
        client.say(request(id, "tools/list"))
        b.answer(tools=[{"name": "y"}])
        clock.advance(wait)
        assert names(client.one()) == ["b__y"]
    a.answer(tools=[{"name": "x"}])
    assert methods(client) == ["notifications/tools/list_changed"]
    client.say(request(3, "tools/list"))
    b.answer(tools=[])
    assert names(client.one()) == ["a__x"]


def test_a_stuck_server_is_restarted_but_a_busy_one_is_not(trio, clock):
    client, a, b = trio
    client.say(call(1, "b__long"))
    client.say(request(2, "tools/list"))
    clock.advance(listings.PATIENCE_SECONDS + listings.STALLED_SECONDS + member.FIRST_RETRY_SECONDS)
    assert (a.starts, b.starts) == (2, 1)


def test_a_stateless_client_gets_stateless_results():
    client, a, b = started(request(0, "server/discover", _meta=STATELESS))
    assert client.hello["supportedVersions"] == ["2026-07-28"]
    client.say(request(1, "prompts/list", _meta=STATELESS))
    assert a.answer(prompts=[])["params"] == b.answer(prompts=[])["params"] == {"_meta": STATELESS}
    assert client.one()["result"].items() >= {"resultType": "complete", "cacheScope": "private"}.items()
    client.say(request(2, "ping", _meta=STATELESS))
    assert client.one()["error"]["code"] == -32601


def test_one_subscription_covers_every_server_even_after_a_restart(clock):
    client, a, b = started(request(0, "server/discover", _meta=STATELESS))
    wanted = {"toolsListChanged": True, "resourceSubscriptions": ["mcp://a/n:1"]}
    client.say(request("s", "subscriptions/listen", notifications=wanted, _meta=STATELESS))
    assert client.one()["params"] == {"_meta": {KEY + "subscriptionId": "s"}, "notifications": wanted}
    assert b.heard()[0]["params"]["notifications"] == {"toolsListChanged": True}
    a.die()
    clock.advance(member.FIRST_RETRY_SECONDS)
    a.answer(capabilities=OFFERS)
    assert methods(client) == ["notifications/tools/list_changed"] * 2
    tag = {KEY + "subscriptionId": a.heard()[0]["id"]}
    a.say(notification("notifications/subscriptions/acknowledged", _meta=tag))
    a.say(notification("notifications/resources/updated", uri="n:1", _meta=tag))
    assert client.one()["params"] == {"uri": "mcp://a/n:1", "_meta": {KEY + "subscriptionId": "s"}}
    client.say(notification("notifications/cancelled", requestId="s"))
    assert methods(a) == methods(b) == ["notifications/cancelled"]
