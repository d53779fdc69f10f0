"""Time limits and restarts, as transcripts."""

import pytest

from gatewright.gateway.mcp.backlog import MAX_DEFERRED
from gatewright.gateway.mcp.call_timeout import MAX_PAGES, START_SECONDS, CallTimeout
from support import rpc
from support.transcript import Transcript, brief

INITIALIZED = rpc.notification("notifications/initialized")


class Timed(Transcript):
    def __init__(self):
        super().__init__()
        self.now = 0
        self.timeout = CallTimeout(self.relay, 10, lambda: self.now)

    def is_overdue_after(self, seconds, **options):
        self.timeout.is_overdue()
        self.now += seconds
        return self.timeout.is_overdue(**options)

    def settle(self, method, **params):
        self.client(rpc.request(0, method, **params))
        self.server(rpc.result(0))

    def restart(self):
        self.client(rpc.call("late", "get"))
        assert self.is_overdue_after(10)
        self.timeout.abandon()
        return self._lines(self.timeout.resume())


@pytest.fixture
def relay():
    timed = Timed()
    timed.settle("initialize", protocolVersion="2025-11-25")
    timed.client(INITIALIZED)
    return timed


def test_every_open_call_fails_with_an_unknown_outcome(relay):
    relay.client(rpc.call(1, "get"))
    assert not relay.is_overdue_after(9)
    relay.client(rpc.call(2, "get"))
    assert relay.is_overdue_after(1)

    lines = relay._lines(relay.timeout.abandon())

    unknown = ("result", "unknown")
    assert brief(lines) == [("client", 1, -32603), unknown, ("client", 2, -32603), unknown]
    assert "this request" in str(lines[0])
    assert "another request" in str(lines[2])


def test_waiting_for_a_person_or_a_scan_or_the_client_does_not_count(relay):
    relay.client(rpc.call(1, "get"))
    relay.server(rpc.request("q", "elicitation/create", message="Sure?"))
    assert not relay.is_overdue_after(600)
    relay.client(rpc.result("q", action="accept"))
    assert not relay.is_overdue_after(600, listening=False)
    relay.server(rpc.result(1, content=rpc.text("slow")))
    assert not relay.is_overdue_after(600)


def test_an_id_that_is_used_again_starts_afresh(relay):
    for _ in range(3):
        relay.client(rpc.call(1, "get"))
        assert not relay.is_overdue_after(9)
        relay.server(rpc.result(1))


def test_the_setup_is_replayed_unseen_and_calls_wait_undecided(relay):
    relay.settle("logging/setLevel", level="debug")
    for method, uri in (("subscribe", "a"), ("subscribe", "b"), ("unsubscribe", "a")):
        relay.settle(f"resources/{method}", uri=uri)
    heard = relay.restart()
    decided = len(relay.calls)
    assert relay.client(rpc.call(2, "get")) == relay.client(rpc.call(3, "get")) == []
    assert relay.client(rpc.notification("notifications/cancelled", requestId=2)) == []

    for result in ({}, {}, {}, {"tools": [], "nextCursor": "next"}, {"tools": []}):
        assert len(relay.calls) == decided
        heard += relay.server(rpc.result(heard[-1][1]["id"], **result))

    assert heard.pop() == ("server", rpc.call(3, "get"))
    assert [(to, message["method"], message["params"]) for to, message in heard] == [
        ("server", "initialize", {"protocolVersion": "2025-11-25"}),
        ("server", "notifications/initialized", {}),
        ("server", "logging/setLevel", {"level": "debug"}),
        ("server", "resources/subscribe", {"uri": "b"}),
        ("server", "tools/list", {}),
        ("server", "tools/list", {"cursor": "next"}),
    ]


def test_a_new_server_may_ask_for_roots_before_it_is_ready(relay):
    relay.restart()
    relay.server(rpc.request(0, "roots/list"))
    assert relay.client(answer := rpc.result(0, roots=[])) == [("server", answer)]


def test_a_new_server_cannot_dodge_its_pins_by_not_listing(relay):
    relay.settle("tools/list")
    [(_, hello)] = relay.restart()
    relay.client(rpc.call(2, "get"))
    _, (_, listing) = relay.server(rpc.result(hello["id"]))

    assert relay.server({"jsonrpc": "2.0", "id": listing["id"], "error": {"code": 1, "message": "No."}}) == []
    assert "would not list" in relay.timeout.failure


def test_a_server_that_never_becomes_ready_ends_the_connection(relay):
    relay.restart()
    relay.client([rpc.call(2, "get")])
    assert not relay.is_overdue_after(START_SECONDS + 1)
    assert relay.timeout.failure

    [(to, [reply])] = relay.close()

    assert (to, reply["id"]) == ("client", 2)
    assert "did not run" in reply["error"]["message"]


def test_a_slow_start_is_not_an_overrun():
    relay = Timed()
    relay.client(rpc.request(0, "initialize", protocolVersion="2025-11-25"))
    assert not relay.is_overdue_after(600)


def test_a_new_server_that_refuses_the_handshake_gets_no_call(relay):
    [(_, hello)] = relay.restart()
    relay.client(rpc.call(2, "get"))
    assert relay.server({"jsonrpc": "2.0", "id": hello["id"], "error": {"code": 1, "message": "No."}}) == []
    assert "refused the handshake" in relay.timeout.failure


def test_a_new_server_cannot_list_for_ever(relay):
    heard = relay.restart()
    heard = relay.server(rpc.result(heard[-1][1]["id"]))
    for page in range(MAX_PAGES + 1):
        heard = relay.server(rpc.result(heard[-1][1]["id"], tools=[], nextCursor=f"page {page}"))
    assert heard == []
    assert "has no end" in relay.timeout.failure


def test_only_so_many_requests_wait_for_a_restart(relay):
    relay.restart()
    assert not any(relay.client(rpc.request(number, "ping")) for number in range(MAX_DEFERRED))
    assert brief(relay.client(rpc.call("extra", "get"))) == [("client", "extra", -32603)]
