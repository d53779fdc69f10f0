"""Requests, refusals, ids and cancellation."""

import pytest

from gatewright.gateway.mcp import exchanges
from gatewright.policies import Call
from support.rpc import STATELESS, call, decision, notification, request, result, text
from support.transcript import Transcript, brief

REFUSAL = {"verdict": "deny", "rules": ["no"], "receipt": 7}
DROPPED = [("report", "dropped a reply to no open request")]


def cancel(id: object) -> dict[str, object]:
    return notification("notifications/cancelled", requestId=id)


def test_an_allowed_call_is_recorded_after_its_reply() -> None:
    t = Transcript()
    assert t.client(call(1, "read", path="a")) == [("server", call(1, "read", path="a"))]
    assert t.calls == [Call("tools/call", "notes", "read", {"path": "a"}, None, ("/given",))]
    reply = result(1, structuredContent={"n": 2**70})
    assert t.server(reply) == [("client", reply), ("result", "ok")]


@pytest.mark.parametrize(
    "reply", [result(1, isError=True), {"jsonrpc": "2.0", "id": 1, "error": {"code": 4, "message": "no"}}]
)
def test_either_kind_of_failure_records_as_an_error(reply: object) -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert t.server(reply) == [("client", reply), ("result", "error")]


def test_a_refused_call_is_a_result_for_the_model() -> None:
    refusal = result(1, content=text("Not that."), isError=True, _meta={"gatewright/decision": REFUSAL})
    assert Transcript().client(call(1, "wipe")) == [("client", refusal)]


def test_a_stateless_refusal_has_a_result_type() -> None:
    [(_, refusal)] = Transcript().client(request(1, "tools/call", name="wipe", _meta=STATELESS))
    assert refusal["result"]["resultType"] == "complete"


def test_other_methods_are_judged_on_their_params_and_refused_with_an_error() -> None:
    t = Transcript("resources/read")
    [(to, refusal)] = t.client(request(1, "resources/read", uri="file:///a", _meta=STATELESS))
    assert (to, refusal["error"]["message"], decision(refusal)) == ("client", "Not that.", REFUSAL)
    assert (t.calls[0].tool, t.calls[0].arguments) == (None, {"uri": "file:///a"})


def test_ungoverned_traffic_passes_undecided_in_both_directions() -> None:
    t = Transcript()
    changed, unknown = notification("notifications/tools/list_changed"), request(1, "x/new", Name=1)
    assert t.server(changed) == [("client", changed)]
    assert t.client(unknown) == [("server", unknown)]
    assert t.server(result(1)) == [("client", result(1))]
    assert t.calls == []


def test_a_servers_request_can_be_refused() -> None:
    assert brief(Transcript("sampling/createMessage").server(request(1, "sampling/createMessage"))) == [
        ("server", 1, 403)
    ]


def test_a_call_without_an_id_is_judged() -> None:
    t = Transcript()
    assert t.client(notification("tools/call", name="wipe")) == [("report", "refused a notification")]
    allowed = notification("tools/call", name="read")
    assert t.client(allowed) == [("server", allowed), ("result", "unknown")]


def test_a_number_a_string_and_the_other_sides_id_stay_apart() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert t.client(request("1", "ping")) == [("server", request("1", "ping"))]
    assert t.server(request(1, "ping")) == [("client", request(1, "ping"))]
    assert t.server(result("1")) == [("client", result("1"))]
    assert t.client(result(1)) == [("server", result(1))]
    assert t.server(result(1)) == [("client", result(1)), ("result", "ok")]


@pytest.mark.parametrize(("first", "second"), [(1, 1), (1, 1.0), ("a", "a"), (0, -0.0)])
def test_an_id_is_not_free_until_it_is_answered(first: object, second: object) -> None:
    t = Transcript()
    t.client(call(first, "read"))
    assert brief(t.client(call(second, "read"))) == [("client", second, -32600)]
    assert len(t.calls) == 1
    assert t.server(result(first)) == [("client", result(first)), ("result", "ok")]
    assert t.client(call(second, "read")) == [("server", call(second, "read"))]


def test_any_number_or_text_serves_as_an_id() -> None:
    ids = [0, -1, 1.5, 2**53, 2**53 + 1, 10**30, 10**400, "", "a\nb", "a\xa0b", "\U0001f469\u200d\U0001f4bb"]
    t = Transcript()
    for id in ids:
        assert t.client(call(id, "read")) == [("server", call(id, "read"))]
    for id in reversed(ids):
        assert t.server(result(id)) == [("client", result(id)), ("result", "ok")]


@pytest.mark.parametrize(
    "id", [True, None, [1], {}, "x" * 2000, "a\0", "\ud800"], ids=lambda id: ascii(id)[:9]
)
def test_an_id_that_a_peer_could_change_is_rejected(id: object) -> None:
    assert brief(Transcript().client(call(id, "read"))) == [("client", None, -32600)]


def test_true_does_not_answer_request_one() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert brief(t.server(result(True))) == []


def test_replies_to_nothing_to_a_refused_call_or_for_a_second_time_are_dropped() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    t.client(call(2, "wipe"))
    t.server(result(1))
    assert [t.server(result(id)) for id in (1, 2, 3)] == [DROPPED] * 3
    assert t.client(result(4)) == DROPPED


def test_an_error_with_no_id_is_passed_on() -> None:
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "Parse error"}}
    assert Transcript().server(error) == [("client", error)]


def test_a_cancelled_id_stays_taken_and_its_late_reply_is_recorded() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert t.client(cancel(1)) == [("server", cancel(1)), ("result", "cancelled")]
    assert t.relay.unanswered() == 0
    assert brief(t.client(call(1, "other"))) == [("client", 1, -32600)]
    assert t.server(result(1)) == [("client", result(1)), ("result", "ok")]
    assert t.server(result(1)) == DROPPED


def test_a_server_may_cancel_a_subscription_but_not_a_call() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    t.client(request(2, "subscriptions/listen"))
    assert t.relay.unanswered() == 1
    assert [t.server(cancel(id)) for id in (1, 2)] == [[("client", cancel(1))], [("client", cancel(2))]]
    assert brief(t.close()) == [("client", 1, -32603), ("result", "unknown")]


@pytest.mark.parametrize("limit", ["MAX_OPEN", "MAX_BYTES"])
def test_open_requests_are_limited(monkeypatch: pytest.MonkeyPatch, limit: str) -> None:
    monkeypatch.setattr(exchanges, limit, 1)
    t = Transcript()
    t.client(call(1, "read"))
    assert brief(t.client(call(2, "read"))) == [("client", 2, -32600)]
    t.server(result(1))
    assert t.client(call(2, "read")) == [("server", call(2, "read"))]


def test_a_fault_in_the_judge_refuses_the_call(monkeypatch: pytest.MonkeyPatch) -> None:
    t = Transcript()
    monkeypatch.setattr(t, "decide", lambda call: 1 / 0)
    assert brief(t.client(call(1, "read"))) == [("client", 1, -32603)]
    assert t.client(request(2, "ping")) == [("server", request(2, "ping"))]
