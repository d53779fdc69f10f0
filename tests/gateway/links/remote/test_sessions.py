"""Order, expiry, streams and outages."""

import asyncio
import queue
import threading
import time

import pytest

from support import rpc
from support.remote_client import linked
from support.remote_servers import HELLO, Scripted, event, sdk_server
from support.wire import PATIENCE

pytestmark = pytest.mark.anyio

CALL, NOTICE = rpc.call(1, "echo"), rpc.notification("notifications/message")


def error(id, message):
    return {"jsonrpc": "2.0", "id": id, "error": {"code": -32000, "message": message}}


async def test_the_handshake_comes_first_and_the_session_is_deleted_last(server):
    accepted = []

    def slowly(visit):
        time.sleep(0.1)
        accepted.append(len(server.seen("tools/call")))
        visit.as_usual()

    server.scripts["notifications/initialized"] = slowly
    async with linked(server.url) as end:
        await end.shake_hands()
        await end.ask(CALL)
    assert accepted == [0]
    assert [visit.what for visit in server.visits[2:]] == ["GET", "tools/call", "DELETE"]
    carried = {(v.headers["mcp-session-id"], v.headers["mcp-protocol-version"]) for v in server.visits[1:]}
    assert carried == {("s1", "2025-06-18")}


async def test_calls_run_side_by_side(server):
    all_there = threading.Barrier(40, timeout=PATIENCE)
    server.scripts["tools/call"] = lambda visit: (all_there.wait(), visit.as_usual())
    async with linked(server.url) as end:
        end.send(*(rpc.call(id, "echo") for id in range(40)))
        assert sorted([await end.next() for _ in range(40)], key=lambda r: r["id"]) == [
            rpc.result(id) for id in range(40)
        ]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (404, lambda id: b""),
        (400, lambda id: b""),
        (400, lambda id: error(None, "Bad Request: Server not initialized")),
        (400, lambda id: error(id, "Bad Request: No valid session ID provided")),
    ],
)
async def test_an_expired_session_is_replaced_once_and_unseen(server, status, body):
    def script(visit):
        visit.reply(status, body(visit.id)) if visit.headers["mcp-session-id"] == "s1" else visit.as_usual()

    server.scripts |= {"tools/call": script, "ping": script}
    async with linked(server.url) as end:
        await end.shake_hands()
        end.send(*(rpc.call(id, "echo") for id in (1, 2, 3)))
        assert sorted([(await end.next()).get("result") == {} for _ in range(3)]) == [True] * 3
    assert [visit.message["params"] for visit in server.seen("initialize")] == [HELLO, HELLO]
    assert (len(server.seen("notifications/initialized")), end.frames.qsize()) == (2, 0)


@pytest.mark.parametrize(
    "script",
    [
        lambda visit: visit.reply(400, error(visit.id, "no such session in the timetable")),
        lambda visit: visit.reply(404, error(visit.id, "no such file")),
        lambda visit: visit.reply(500, b"session failed"),
        lambda visit: visit.reply(303, Location="/elsewhere"),
        lambda visit: None,
    ],
)
async def test_a_call_that_may_have_run_is_not_sent_again(server, script):
    server.scripts["tools/call"] = script
    async with linked(server.url) as end:
        await end.shake_hands()
        await end.failure(CALL)
    assert (len(server.seen("tools/call")), len(server.seen("initialize"))) == (1, 1)


async def test_broken_streams_are_taken_up_where_they_stopped(server):
    def get(visit):
        rest = {None: b"id: g1\nretry: 1\n\n", "g1": b"id: g2\n" + event(NOTICE), "p1": event(rpc.result(1))}
        visit.stream(rest.get(visit.headers["last-event-id"], b""))

    server.scripts |= {
        "GET": get,
        "tools/call": lambda visit: visit.stream(b'id: p1\n\nid: p2\ndata: {"id":1,'),
    }
    async with linked(server.url) as end:
        await end.shake_hands()
        assert await end.next() == NOTICE
        assert await end.ask(CALL) == rpc.result(1)
    assert len(server.seen("tools/call")) == 1


@pytest.mark.parametrize("stateless", [True, False])
async def test_cancelling_closes_the_stream_and_tells_only_a_session(server, stateless):
    closed = threading.Event()
    server.scripts["tools/call"] = lambda visit: (
        visit.stream(event(NOTICE)),
        visit.rfile.read(),
        closed.set(),
    )
    async with linked(server.url) as end:
        if not stateless:
            await end.shake_hands()
        await end.ask(rpc.request(1, "tools/call", name="slow", _meta=rpc.STATELESS if stateless else {}))
        end.send(rpc.notification("notifications/cancelled", requestId=1))
        assert await asyncio.to_thread(closed.wait, PATIENCE)
    assert (len(server.seen("notifications/cancelled")), end.frames.qsize()) == (not stateless, 0)


async def test_a_call_that_is_cancelled_while_it_waits_is_never_sent(server):
    async with linked(server.url) as end:
        end.send(CALL, rpc.notification("notifications/cancelled", requestId=1))
        await end.ask(rpc.request(2, "ping"))
    assert not server.seen("tools/call")


async def test_nothing_is_delivered_while_paused(server):
    async with linked(server.url) as end:
        end.link.pause(True)
        end.send(CALL)
        await asyncio.sleep(0.3)
        assert end.frames.empty()
        end.link.pause(False)
        assert await end.next() == rpc.result(1)


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_real_server_that_died_works_again_when_it_is_back(transport):
    with Scripted() as placeholder:
        port = placeholder.server_port
    async with linked(placeholder.url) as end:
        with sdk_server(transport, port=port):
            await end.shake_hands()
            assert "result" in await end.ask(rpc.call(1, "echo", text="a"))
        await end.failure(rpc.call(2, "echo", text="b"))
        assert "cannot be reached: connection refused" in await end.failure(rpc.call(3, "echo", text="c"))
        with sdk_server(transport, port=port):
            assert (await end.ask(rpc.call(4, "echo", text="d")))["result"]["content"] == rpc.text("d")


async def test_an_old_server_cannot_send_our_calls_to_another_origin(server):
    with Scripted() as other:
        server.scripts["initialize"] = lambda visit: visit.reply(405)
        server.scripts["GET"] = lambda visit: visit.stream(
            b"event: endpoint\ndata: %s\n\n" % other.url.encode()
        )
        async with linked(server.url) as end:
            assert "another origin" in await end.failure(rpc.request(0, "initialize", **HELLO))
        assert other.visits == []


async def test_on_an_old_server_an_oversize_reply_fails_one_call_and_a_closed_stream_the_rest(server):
    events = queue.Queue()

    def get(visit):
        visit.stream(b"event: endpoint\ndata: /messages\n\n")
        for data in iter(events.get, None):
            visit.wfile.write(data)

    def call(visit):
        visit.reply(202, b"Accepted")
        events.put(event(rpc.result(visit.id, text="x" * visit.id)) if visit.id else None)

    server.scripts |= {"GET": get, "tools/call": call}
    async with linked(server.url, max_bytes=10_000, transport="sse") as end:
        assert "size limit" in await end.failure(rpc.call(50_000, "echo"))
        assert "result" in await end.ask(CALL)
        assert "closed its stream" in await end.failure(rpc.call(0, "echo"))
