"""The order of a server's messages while some are being scanned."""

from gatewright.gateway.mcp import waiting
from support.rpc import call, notification, request, result, text
from support.transcript import Transcript, brief

SLOW, QUICK = result(1, content=text("slow")), result(2, content=text("quick"))


def two_calls() -> Transcript:
    t = Transcript()
    t.client(call(1, "read"))
    t.client(call(2, "read"))
    return t


def test_a_reply_that_is_being_scanned_delays_nothing_else() -> None:
    t, progress = two_calls(), notification("notifications/progress", progress=1)
    assert t.server(SLOW) == []
    assert t.server(progress) == [("client", progress)]
    assert t.server(QUICK) == [("client", QUICK), ("result", "ok")]
    assert t.finish_scan() == [("client", SLOW), ("result", "ok")]


def test_nothing_overtakes_a_notification() -> None:
    t, notices = (
        two_calls(),
        [notification("notifications/message", data=d) for d in ("slow", "slow too", "ok")],
    )
    assert [t.server(message) for message in (*notices, QUICK)] == [[]] * 4
    assert t.finish_scan(1) == []
    assert t.finish_scan() == [*(("client", message) for message in (*notices, QUICK)), ("result", "ok")]


def test_a_notification_waits_for_the_listing_or_the_request_that_it_is_about() -> None:
    for first in (result(1, tools=[{"name": "slow"}]), request(1, "elicitation/create", message="slow")):
        t, notice = Transcript(), notification("x/changed")
        t.client(request(1, "tools/list"))
        assert t.server(first) + t.server(notice) == []
        assert t.finish_scan() == [("client", first), ("client", notice)]


def test_a_second_reply_cannot_take_the_place_of_one_that_is_being_scanned() -> None:
    t = two_calls()
    t.server(SLOW)
    assert brief(t.server(result(1)) + t.server({**result(1), "error": {}})) == []
    assert t.finish_scan() == [("client", SLOW), ("result", "ok")]


def test_a_batch_waits_for_its_scanned_member() -> None:
    t = Transcript()
    t.client([call(1, "read"), call(2, "read")])
    assert t.server([SLOW, QUICK]) == []
    assert t.finish_scan()[0] == ("client", [QUICK, SLOW])


def test_the_relay_is_full_while_too_much_is_waiting(monkeypatch) -> None:
    monkeypatch.setattr(waiting, "MAX_WAITING", 1)
    t = two_calls()
    t.server(SLOW)
    assert t.relay.is_full
    t.finish_scan()
    assert not t.relay.is_full
