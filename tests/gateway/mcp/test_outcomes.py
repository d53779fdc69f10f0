"""Replies that are not the end of a call: requests for input, and tasks."""

import pytest

from gatewright.gateway.gate import CallResult
from support.rpc import STATELESS, Json, call, decision, notification, request, result
from support.transcript import Transcript

SAMPLING = {"method": "sampling/createMessage", "params": {"maxTokens": 5}}
NEEDS_INPUT = result(
    1, resultType="input_required", inputRequests={"a": {"method": "roots/list"}, "b": SAMPLING}
)


def with_task(*refused: str) -> Transcript:
    t = Transcript(*refused)
    t.client(call(1, "build"))
    assert t.server(result(1, resultType="task", taskId="t", status="working"))[1:] == [("result", "pending")]
    return t


def test_a_request_for_input_leaves_the_call_pending() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert t.server(NEEDS_INPUT) == [("client", NEEDS_INPUT), ("result", "pending")]


def test_a_refused_embedded_request_refuses_the_call_that_carried_it() -> None:
    t = Transcript("sampling/createMessage")
    t.governed.add("roots/list")
    t.client(request(1, "tools/call", name="read", _meta=STATELESS))
    [(to, refusal), *conclusions] = t.server(NEEDS_INPUT)
    assert (to, refusal["id"], refusal["result"]["resultType"]) == ("client", 1, "complete")
    assert decision(refusal)
    assert conclusions == [("result", "cancelled"), ("result", "error")]
    assert t.calls[-1].arguments == {"maxTokens": 5}


def test_requests_embedded_in_a_task_are_judged_too() -> None:
    t = with_task("sampling/createMessage")
    state = {"taskId": "t", "status": "input_required", "inputRequests": {"a": SAMPLING}}
    assert t.server(notification("notifications/tasks", **state)) == [("report", "refused a notification")]
    t.client(request(2, "tasks/get", taskId="t"))
    [(_, refusal)] = t.server(result(2, **state))
    assert decision(refusal)


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ({"status": "completed", "result": {}}, "ok"),
        ({"status": "completed", "result": {"isError": True}}, "error"),
        ({"status": "failed"}, "error"),
        ({"status": "cancelled"}, "cancelled"),
    ],
)
def test_a_tasks_end_records_its_call_once_however_it_is_learnt(state: Json, outcome: str) -> None:
    polled, notice = with_task(), notification("notifications/tasks", taskId="t", **state)
    polled.client(request(2, "tasks/get", taskId="t"))
    assert polled.server(result(2, taskId="t", **state))[1:] == [("result", outcome)]
    assert polled.server(notice) == [("client", notice)]
    assert with_task().server(notice) == [("client", notice), ("result", outcome)]


def test_in_the_older_shape_the_result_is_fetched_separately() -> None:
    t = Transcript()
    t.client(request(1, "tools/call", name="build", task={}))
    assert t.server(result(1, task={"taskId": "t", "status": "working"}))[1:] == [("result", "pending")]
    assert t.server(notification("notifications/tasks/status", taskId="t", status="completed"))[1:] == []
    t.client(request(2, "tasks/result", taskId="t"))
    t.server(result(2, content=[]))
    conclusion = t.commands[-1]
    assert isinstance(conclusion, CallResult)
    assert (conclusion.ruling.call.tool, conclusion.outcome) == ("build", "ok")


def test_a_task_that_is_replaced_or_never_ends_has_an_unknown_outcome() -> None:
    t = with_task()
    t.client(call(2, "build"))
    assert t.server(result(2, resultType="task", taskId="t"))[1:] == [
        ("result", "unknown"),
        ("result", "pending"),
    ]
    assert t.close() == [("result", "unknown")]
