"""The limits that would take a real gateway too long to reach."""

import asyncio
import json
import time

import pytest
import uvicorn
from hypothesis import given
from hypothesis import strategies as st
from uvicorn.server import ServerState

from gatewright.gateway.doors.http import connections, sessions, streams
from gatewright.gateway.doors.http.clients import EVICTABLE_SECONDS, Clients, Limits
from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.doors.http.streams import Accepts, Stream
from gatewright.gateway.mcp.routing import replaced
from gatewright.policies import Session
from support import rpc


class Wiretap:
    def __init__(self, listener=None):
        self.sent, self.closed = [], False

    def send(self, frame):
        self.sent.append(json.loads(frame))

    def close(self):
        self.closed = True


async def written(stream, then=lambda: None):
    """The body of a stream. `then` is called after each write."""
    body = bytearray()

    async def send(message):
        body.extend(message.get("body", b""))
        then()

    await stream({}, asyncio.Event().wait, send)
    return bytes(body)


def test_a_quiet_call_becomes_a_stream_with_keep_alives(monkeypatch):
    monkeypatch.setattr(streams, "KEEP_ALIVE_SECONDS", 0.01)
    stream, writes = Stream(Accepts(json=True, events=True)), iter(range(9))
    body = asyncio.run(written(stream, lambda: next(writes) == 2 and stream.answer(b"{}")))
    assert body == b":\n\n:\n\nevent: message\ndata: {}\n\n"


def test_a_client_that_is_far_behind_misses_notifications_but_not_its_reply(monkeypatch):
    monkeypatch.setattr(streams, "BACKLOG_BYTES", 100)
    stream = Stream(Accepts(json=True, events=True))
    for _ in range(1000):
        stream.notify(b'"a notice"')
    stream.answer(b'"the reply"')
    body = asyncio.run(written(stream))
    assert (body.count(b"a notice"), body.count(b"the reply")) == (10, 1)


def test_the_queue_keeps_the_newest_and_fails_a_request_that_it_drops():
    link = Wiretap()
    session = sessions.Session(lambda _: link, print)
    session.receive(rpc.frame(rpc.request("old", "roots/list")))
    for _ in range(2 * sessions.MAX_QUEUED):
        session.receive(rpc.frame(rpc.notification("notifications/message")))
    stream = session.listen()
    stream.end()
    assert asyncio.run(written(stream)).count(b"data:") == sessions.MAX_QUEUED
    assert [(reply["id"], "error" in reply) for reply in link.sent] == [("old", True)]


def test_at_the_limit_the_longest_idle_session_makes_way():
    now, ann = 0.0, Session("ann")
    clients = Clients(lambda *_: Wiretap, Limits(9, 2, 1800), lambda: now)
    listening, idle = clients.begin(ann, "a"), clients.begin(ann, "a")
    listening.listen()
    with pytest.raises(Refusal, match="limit"):
        clients.begin(ann, "a")
    now = EVICTABLE_SECONDS
    clients.begin(ann, "a")
    assert clients.session(listening.id, ann, "a") is listening
    with pytest.raises(Refusal, match="ended"):
        clients.session(idle.id, ann, "a")


@pytest.mark.parametrize(
    ("sent", "dropped"),
    [
        (b"", True),
        (b"GET /quiet HTTP/1.1\r\nHos", True),
        (b"POST /quiet HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", True),
        (b"GET /flood HTTP/1.1\r\n\r\n", True),
        (b"GET /quiet HTTP/1.1\r\n\r\n", False),
    ],
)
def test_a_client_that_stops_writing_or_reading_is_dropped(sent, dropped):
    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        body = bytes(32 << 20 if scope["path"] == "/flood" else 1)
        await send({"type": "http.response.body", "body": body, "more_body": True})
        await asyncio.Event().wait()

    async def stall():
        config, state = uvicorn.Config(app, log_config=None), ServerState()
        async with await asyncio.get_running_loop().create_server(
            lambda: connections.Connection(config, state, {}), "127.0.0.1", 0
        ) as server:
            _, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(sent)
            await asyncio.sleep(0.1)
            [connection] = state.connections
            connection.drop_if_stalled(time.monotonic())
            assert not connection.transport.is_closing()
            connection.drop_if_stalled(time.monotonic() + connections.PATIENCE_SECONDS + 1)
            closing = connection.transport.is_closing()
            connection.transport.abort()
            writer.close()
            return closing

    assert asyncio.run(stall()) == dropped


TEXT = st.text(st.characters() | st.sampled_from("\n\u2028\x85\ud83d"), max_size=5)
VALUES = st.recursive(
    TEXT | st.integers(), lambda inner: st.dictionaries(TEXT, inner, max_size=3), max_leaves=6
)


@given(st.dictionaries(TEXT, VALUES, max_size=3), TEXT | st.integers())
def test_remapping_changes_one_value_and_adds_no_line_break(others, id):
    data = json.dumps(others | {"params": others | {"token": 0}}).encode()
    changed = replaced(data, ["params", "token"], id)
    assert json.loads(changed) == json.loads(json.dumps(others | {"params": others | {"token": id}}))
    assert len(changed.decode().splitlines()) == 1


def test_remapping_rounds_no_number():
    assert (
        replaced(b'{"id":1,"n":0.10000000000000000001}', ["id"], 2) == b'{"id":2,"n":0.10000000000000000001}'
    )
