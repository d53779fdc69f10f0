"""Each message on a WebSocket is checked, in both directions."""

from contextlib import closing

import pytest

from gatewright.gateway.doors.egress.secrets import Secret, placeholder
from support.samples import ORDER, TOKEN
from support.websocket import WebSocket, serve_websocket

pytest.importorskip("mitmproxy")


def test_messages_cross_whole_and_pings_end_at_the_door(user, open_door, secure_site):
    heard = serve_websocket(secure_site, lambda message: message)
    with closing(WebSocket(open_door(secure_site.host), secure_site.url)) as socket:
        for message in ("héllo", b"\0\1\xff" * 50_000, ""):
            socket.send(message)
            assert socket.receive() == message
        assert socket.ping(b"unchecked") == b"unchecked"
        socket.send("in ", "pieces")
        assert socket.receive() == "in pieces"
    assert len(heard) == 4
    assert secure_site.seen[0].headers["Sec-WebSocket-Extensions"] is None
    assert [each["tool"] for each in user.receipts("decision")] == ["http:fetch", *["http:send"] * 4]


def test_a_secret_does_not_leave_even_in_fragments(open_door, site):
    heard = serve_websocket(site, lambda message: message)
    door = open_door(site.host, "chat.test", names={"chat.test": ["127.0.0.1"]})
    with closing(WebSocket(door, f"http://chat.test:{site.server_port}/")) as socket:
        socket.send(TOKEN[:9], TOKEN[9:])
        assert socket.receive() == (1008, "Gatewright refused a message: secret-leaving")
    assert heard == []


def test_what_comes_in_is_scanned_and_rid_of_real_secrets(open_door, site):
    serve_websocket(site, {"key": "it is plum-tuba", "order": ORDER}.get)
    secrets = (Secret("KEY", b"plum-tuba", (site.host,)),)
    door = open_door(site.host, secrets=secrets, policy="extends: balanced\nfindings: [{injection: block}]")
    with closing(WebSocket(door, site.url)) as socket:
        socket.send("key")
        assert socket.receive() == f"it is {placeholder('KEY')}"
        socket.send("order")
        assert socket.receive() == (1008, "Gatewright refused a message: gatewright/finding")


def test_a_servers_close_reaches_the_program(open_door, site):
    serve_websocket(site, lambda message: 4000)
    with closing(WebSocket(open_door(site.host), site.url)) as socket:
        socket.send("bye")
        assert socket.receive() == (4000, "")
