"""Calls that wait for a person, and questions to a client that shook hands."""

import pytest

from gatewright.audit import LogError
from gatewright.gateway.mcp import holds
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, INVALID_REQUEST
from support.asking import asking_fixture  # noqa: F401
from support.rpc import call, decision, notification, request, result
from support.transcript import brief

DEPLOY = call(1, "deploy")


def cancel(id: object) -> dict:
    return notification("notifications/cancelled", requestId=id)


def asked(t, message: object = DEPLOY) -> str:
    [(to, question)] = t.client(message)
    assert (to, question["method"]) == ("client", "elicitation/create")
    return question["id"]


def words(reply: dict) -> str:
    return reply["result"]["content"][0]["text"]


@pytest.fixture
def waiting(asking):
    return asking(timeout=60)


@pytest.fixture
def eliciting(asking):
    t = asking()
    t.shake_hands(elicitation={})
    return t


def test_a_held_call_blocks_nothing_keeps_its_id_and_runs_once_allowed(waiting) -> None:
    t = waiting
    assert t.client(DEPLOY) + t.tick(1) == []
    assert t.client(call(2, "read")) == [("server", call(2, "read"))]
    assert brief(t.client(call(1.0, "read"))) == [("client", 1, INVALID_REQUEST)]
    assert brief(t.server(result(1))) == []
    t.allow(*t.pending())
    assert t.tick(heard_all=False) == []
    assert t.tick() == [("server", DEPLOY)]
    assert t.server(result(1)) == [("client", result(1)), ("result", "ok")]


@pytest.mark.parametrize("allowed_first", [False, True])
def test_a_cancelled_call_never_runs(waiting, allowed_first) -> None:
    t = waiting
    t.client(DEPLOY)
    [id] = t.pending()
    assert not allowed_first or t.allow(id)
    assert t.client(cancel(1)) == []
    assert (t.pending(), t.allow(id), t.tick(), t.endings()[-1]) == ([], False, [], "cancelled")
    assert t.client(DEPLOY) + t.tick() == []


def test_no_rule_can_stop_a_cancellation(asking) -> None:
    rules = "[{id: a, ask: {tool: deploy}}, {id: b, deny: {method: notifications/cancelled}}]"
    t = asking(f"default: allow\nrules: {rules}\n", timeout=60)
    t.client([DEPLOY, cancel(1)])
    assert (t.pending(), t.relay.is_holding) == ([], False)


def test_twins_share_an_approval_and_one_of_them_gets_it(waiting) -> None:
    t = waiting
    t.client([call(n, "deploy") for n in (1, 2, 3)])
    [id] = t.pending()
    t.client(cancel(1))
    t.allow(id)
    assert t.tick() + t.tick() == [("server", call(2, "deploy"))]
    assert len(t.pending()) == 1


def test_a_timeout_is_nobodys_refusal_and_leaves_the_approval_open(waiting) -> None:
    t = waiting
    t.client(DEPLOY)
    [(_, reply)] = t.tick(60)
    [receipt] = t.receipts("approval")
    assert (receipt["outcome"], receipt["by"], decision(reply)["verdict"]) == ("timeout", None, "ask")
    assert f"gatewright approvals allow {receipt['approval']}" in words(reply)
    assert t.allow(decision(reply)["approval"])
    assert t.tick() == []
    assert t.attempt("deploy") is None


def test_a_denial_ends_the_wait(waiting) -> None:
    t = waiting
    t.client(DEPLOY)
    t.deny(*t.pending())
    [(_, reply)] = t.tick()
    assert "The user denied it" in words(reply)
    assert "approvals allow" not in words(reply)
    assert (t.pending(), t.endings()) == ([], ["denied"])


def test_an_allowed_call_is_decided_again(asking) -> None:
    rules = "[{id: a, ask: {tool: deploy}}, {id: b, deny: {session: secret}}]"
    t = asking(f"default: allow\nrules: {rules}\n", timeout=60)
    t.client(DEPLOY)
    t.store.note("one", ["secret"], "notes/read", done=False)
    t.allow(*t.pending())
    [(_, reply)] = t.tick()
    assert decision(reply)["rules"] == ["b"]


def test_progress_rises_and_leaves_room_for_the_servers(waiting) -> None:
    t = waiting
    lines = t.client(request(1, "tools/call", name="deploy", _meta={"progressToken": 0}))
    lines += t.tick(0.25) + t.tick(1) + t.tick(1)
    assert [m["params"]["progressToken"] for _, m in lines] == [0, 0, 0]
    values = [*(m["params"]["progress"] for _, m in lines), 0]
    assert values == sorted(set(values))


def test_a_batch_waits_for_its_held_members(waiting) -> None:
    t = waiting
    t.client([DEPLOY, call(2, "read"), call(3, "deploy", n=3)])
    t.allow(t.store.approvals.pending()[0].id)
    assert t.server(result(2)) + t.tick() + t.server(result(1)) == [("server", DEPLOY)]
    assert t.client(cancel(3))[0] == ("client", [result(2), result(1)])


def test_shutdown_fails_held_calls(waiting) -> None:
    t = waiting
    t.client(DEPLOY)
    assert brief(t.close()) == [("client", 1, INTERNAL_ERROR)]
    assert (t.pending(), t.endings()) == ([], ["abandoned"])


def test_past_the_limit_a_call_is_refused_at_once(waiting, monkeypatch) -> None:
    monkeypatch.setattr(holds, "MAX_HELD", 1)
    assert waiting.client(DEPLOY) == []
    assert waiting.attempt("deploy", n=2) in waiting.pending()


@pytest.mark.parametrize("content", [{}, {"content": None}, {"content": {}}, {"content": {"scope": "once"}}])
def test_a_plain_yes_means_once(eliciting, content) -> None:
    t = eliciting
    assert t.client(result(asked(t), action="accept", **content)) == [("server", DEPLOY)]
    [receipt] = t.receipts("approval")
    assert (receipt["via"], receipt["scope"], bool(receipt["by"])) == ("elicitation", "once", True)
    assert receipt["seq"] < t.receipts("decision")[-1]["seq"]
    assert asked(t, call(2, "deploy"))


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        ({"result": {"action": "decline"}}, "denied"),
        ({"result": {"action": "cancel"}}, "dismissed"),
        ({"result": {"action": "accept", "content": {"scope": "for ever"}}}, "failed"),
        ({"result": {"action": "accept", "content": []}}, "failed"),
        ({"result": True}, "failed"),
        ({"error": {"code": -32601, "message": "no"}}, "failed"),
        ({"result": {"action": "accept"}, "error": {}}, "failed"),
    ],
)
def test_any_other_answer_refuses_and_is_told_apart(eliciting, answer, ending) -> None:
    t = eliciting
    [(to, reply)] = brief(t.client({"jsonrpc": "2.0", "id": asked(t), **answer}))
    assert (to, reply["id"], decision(reply)["verdict"], t.endings()) == ("client", 1, "ask", [ending])
    assert bool(t.pending()) == (ending != "denied")


def test_a_yes_that_cannot_be_signed_refuses(eliciting, monkeypatch) -> None:
    def fail(*_: object) -> int:
        raise LogError("the disk is full")

    t = eliciting
    id = asked(t)
    monkeypatch.setattr(t.log, "append", fail)
    [(_, reply)] = t.client(result(id, action="accept"))
    assert decision(reply)["verdict"] == "ask"


def test_a_client_that_fails_to_ask_leaves_the_call_held(waiting) -> None:
    t = waiting
    t.shake_hands(elicitation={"form": {}})
    assert t.client({"jsonrpc": "2.0", "id": asked(t), "error": {"code": -1, "message": "no"}}) == []
    t.allow(*t.pending())
    assert t.tick() == [("server", DEPLOY)]


def test_a_client_with_no_forms_is_not_asked(asking) -> None:
    t = asking()
    t.shake_hands(elicitation={"url": {}})
    assert t.attempt("deploy")


@pytest.mark.parametrize("ending", ["cancelled", "timeout"])
def test_a_question_is_withdrawn_and_a_late_yes_goes_nowhere(eliciting, ending) -> None:
    t = eliciting
    id = asked(t)
    (_, withdrawal), *_ = t.client(cancel(1)) if ending == "cancelled" else t.tick(holds.QUESTION_SECONDS)
    assert (withdrawal["method"], withdrawal["params"]["requestId"]) == ("notifications/cancelled", id)
    assert t.client(result(id, action="accept")) + t.tick() == []
    assert t.endings() == [ending]


def test_a_server_can_neither_answer_nor_borrow_nor_withdraw_a_question(eliciting) -> None:
    t = eliciting
    id = asked(t)
    assert brief(t.server(result(id, action="accept")) + t.server(cancel(id))) == []
    assert brief(t.server(request(id, "elicitation/create", message="Hi"))) == [
        ("server", id, INVALID_REQUEST)
    ]
    own = request(1, "elicitation/create", message="Hi")
    assert t.server(own) == [("client", own)]
    assert t.client(result(1, action="accept")) == [("server", result(1, action="accept"))]
    assert (t.tick(), t.endings()) == ([], [])


def burst(t) -> tuple[str, list[dict]]:
    calls = [call(n, "save", path="/books/a", text=n) for n in range(1, 21)]
    [(_, question)] = [line for message in calls for line in t.client(message)]
    return question["id"], calls


def test_one_yes_for_the_session_settles_twenty_calls(eliciting) -> None:
    id, calls = burst(eliciting)
    lines = eliciting.client(result(id, action="accept", content={"scope": "session"}))
    assert lines == [("server", message) for message in calls]
    assert eliciting.pending() == []


def test_one_no_settles_twenty_calls_but_is_recorded_for_one(eliciting) -> None:
    id, _ = burst(eliciting)
    lines = eliciting.client(result(id, action="decline"))
    assert [decision(reply)["verdict"] for _, reply in lines] == ["ask"] * 20
    assert eliciting.endings() == ["denied", *["unasked"] * 19]


def test_a_yes_for_once_covers_only_the_call_that_was_shown(eliciting) -> None:
    id, calls = burst(eliciting)
    first, (_, question) = eliciting.client(result(id, action="accept"))
    assert first == ("server", calls[0])
    assert question["params"]["message"].endswith('"text": 2')


def test_twenty_identical_calls_are_one_question(eliciting) -> None:
    t, calls = eliciting, [call(n, "deploy") for n in range(1, 21)]
    [(_, question)] = [line for message in calls for line in t.client(message)]
    lines = t.client(result(question["id"], action="accept", content={"scope": "session"}))
    assert lines == [("server", message) for message in calls]
