from support.rpc import call, decision, notification, request, result
from support.transcript import Transcript, brief


def test_members_are_judged_apart_and_answered_together() -> None:
    t = Transcript()
    note = notification("notifications/initialized")
    sent = t.client([call(1, "wipe"), call(2, "read"), note, request(3, "ping")])
    assert sent == [("server", call(2, "read")), ("server", note), ("server", request(3, "ping"))]
    assert t.server(result(2)) == []
    [(to, [refusal, *answers]), conclusion] = t.server(result(3))
    assert (to, answers, conclusion) == ("client", [result(2), result(3)], ("result", "ok"))
    assert decision(refusal)


def test_a_bad_member_fails_alone() -> None:
    t = Transcript()
    repeated = b'{"jsonrpc":"2.0","id":2,"method":"ping","method":"tools/call"}'
    batch = b'[ {"jsonrpc":"2.0","id":1,"method":"ping"} ,%s, 5,[]]' % repeated
    assert brief(t.client(batch)) == [("server", {"jsonrpc": "2.0", "id": 1, "method": "ping"})]
    [(_, replies)] = t.server(result(1))
    assert [(r["id"], "error" in r) for r in replies] == [(2, True), (None, True), (None, True), (1, False)]


def test_the_array_counts_towards_the_depth_limit() -> None:
    t = Transcript(max_depth=2)
    assert t.client(request(1, "ping")) == [("server", request(1, "ping"))]
    [(to, [reply])] = brief(t.client([request(2, "ping")]))
    assert (to, reply["error"]["code"]) == ("client", -32700)


def test_notifications_alone_get_no_reply() -> None:
    assert Transcript().client([notification("x/y")]) == [("server", notification("x/y"))]


def test_empty_unclosed_and_overlong_batches_are_rejected_whole() -> None:
    for batch in ([], b"[{}", b"[{}]]", b"[{},]", [notification("x/y")] * 1025):
        assert brief(Transcript().client(batch)) == [("client", None, -32600)]


def test_a_cancelled_member_does_not_hold_up_the_rest() -> None:
    t = Transcript()
    t.client([request(1, "ping"), request(2, "ping")])
    t.server(result(1))
    assert t.client(notification("notifications/cancelled", requestId=2))[1:] == [("client", [result(1)])]


def test_a_dying_server_completes_the_array() -> None:
    t = Transcript()
    t.client([request(1, "ping"), request(2, "ping")])
    t.server(result(1))
    [(_, [answered, failed])] = t.close()
    assert (answered, failed["id"], failed["error"]["code"]) == (result(1), 2, -32603)


def test_gathered_replies_keep_to_the_size_limit() -> None:
    t = Transcript(max_bytes=1000)
    t.client([request(1, "ping"), request(2, "ping")])
    t.server(result(1, pad="x" * 600))
    [(_, replies)] = t.server(result(2, pad="x" * 600))
    assert ["error" in reply for reply in replies] == [False, True]


def test_a_servers_batch_is_treated_the_same_way() -> None:
    t = Transcript()
    t.client(request(1, "ping"))
    assert t.server([result(1), request(9, "ping")]) == [
        ("client", result(1)),
        ("client", request(9, "ping")),
    ]
    assert t.client([result(9)]) == [("server", [result(9)])]
