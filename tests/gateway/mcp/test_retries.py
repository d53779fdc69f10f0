"""Questions in revision 2026-07-28, where the answer comes with a retry."""

import pytest

from gatewright.gateway.mcp import holds
from gatewright.gateway.mcp.elicitation import KEY
from support.asking import POLICY, asking_fixture  # noqa: F401
from support.rpc import STATELESS, decision, request, result

META = {**STATELESS, "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
YES = {"action": "accept"}
DEPLOY = request(1, "tools/call", name="deploy", arguments={"to": "staging"}, _meta=META)
READ = request(1, "resources/read", uri="notes://plan", _meta=META)
NAME = {"name": {"method": "elicitation/create", "params": {"message": "Name?"}}}


def again(first: dict, id: int, **params: object) -> dict:
    return {**first, "id": id, "params": {**first["params"], **params}}


def asked(t, message: dict = DEPLOY) -> str:
    [(to, reply)] = t.client(message)
    assert (to, reply["result"]["resultType"]) == ("client", "input_required")
    assert reply["result"]["inputRequests"][KEY]["method"] == "elicitation/create"
    return reply["result"]["requestState"]


def answering(state: str, id: int = 2, answer: object = YES, first: dict = DEPLOY, **params: object) -> dict:
    return again(first, id, requestState=state, inputResponses={KEY: answer}, **params)


def is_refused(lines: list) -> bool:
    [(to, reply)] = lines
    return to == "client" and decision(reply) is not None and reply["result"]["resultType"] == "complete"


@pytest.mark.parametrize("first", [DEPLOY, READ], ids=["tool", "resource"])
def test_a_yes_reaches_the_server_as_the_plain_request(asking, first) -> None:
    t = asking()
    assert t.client(answering(asked(t, first), first=first)) == [("server", again(first, 2))]


@pytest.mark.parametrize("answer", [YES, {"action": "cancel"}])
def test_a_state_is_good_for_one_answer(asking, answer) -> None:
    t = asking()
    state = asked(t)
    t.client(answering(state, answer=answer))
    assert is_refused(t.client(answering(state, 3)))


def test_a_state_fits_only_its_request_and_its_gateway(asking) -> None:
    t = asking()
    state = asked(t)
    assert is_refused(t.client(answering(state, arguments={"to": "production"})))
    assert is_refused(elsewhere := asking().client(answering(state)))
    assert "only the one that asked can take the answer" in str(elsewhere)
    for forged in (state[:-1], state.partition(".")[0], "gatewright/é.é"):
        assert is_refused(t.client(answering(forged)))
    assert t.endings() == []
    assert t.client(answering(state, name="read")) == [("server", again(DEPLOY, 2, name="read"))]


def test_an_answer_with_no_state_is_not_one(asking) -> None:
    t = asking()
    asked(t)
    assert asked(t, again(DEPLOY, 2, inputResponses={KEY: YES}))
    assert t.endings() == []


def test_a_yes_is_too_late_after_a_denial_or_expiry(asking) -> None:
    t = asking()
    state = asked(t)
    t.deny(*t.pending())
    assert is_refused(t.client(answering(state)))
    state = asked(t)
    t.now += 3600
    assert is_refused(t.client(answering(state)))


def test_a_no_stands_though_a_grant_came_meanwhile(asking) -> None:
    t = asking()
    state = asked(t)
    t.allow(t.attempt("deploy", to="elsewhere"), "session")
    assert is_refused(t.client(answering(state, answer={"action": "decline"})))


@pytest.mark.parametrize("state", [{}, {"requestState": "s"}, {"requestState": "gatewright/inner"}])
@pytest.mark.parametrize("first", [DEPLOY, READ], ids=["tool", "resource"])
def test_the_retry_that_a_server_asks_for_is_not_asked_about_again(asking, first, state) -> None:
    t = asking()
    t.client(answering(asked(t, first), first=first))
    t.server(result(2, resultType="input_required", inputRequests=NAME, **state))
    retry = again(first, 3, inputResponses={"name": YES}, **state)
    assert t.client(retry) == [("server", retry)]
    assert [to for to, _ in t.client({**retry, "id": 4})] == ["client"]


def test_a_servers_state_continues_no_other_call(asking) -> None:
    t = asking()
    t.client(answering(asked(t)))
    t.server(result(2, resultType="input_required", requestState="s"))
    assert asked(t, again(DEPLOY, 3, requestState="s", arguments={"to": "production"}))
    assert asked(t, again(DEPLOY, 4, requestState="other"))


def test_a_question_in_mid_exchange_keeps_what_was_meant_for_the_server(asking) -> None:
    t = asking(POLICY + "  - {id: tainted, ask: {tool: deploy, session: secret}}\n")
    t.client(answering(asked(t)))
    t.server(result(2, resultType="input_required", inputRequests=NAME, requestState="s"))
    t.store.note("one", ["secret"], "notes/read", done=False)
    retry = again(DEPLOY, 3, inputResponses={"name": YES}, requestState="s")
    assert t.client(answering(asked(t, retry), 4)) == [("server", {**retry, "id": 4})]


def burst(t) -> tuple[list[dict], list]:
    calls = [again(DEPLOY, n, name="save", arguments={"path": "/books/a", "text": n}) for n in range(20)]
    return calls, [line for message in calls for line in t.client(message)]


def test_a_burst_waits_behind_its_first_questions(asking) -> None:
    t = asking()
    calls, questions = burst(t)
    assert len(questions) == holds.ALIKE_AT_ONCE
    state, answer = questions[0][1]["result"]["requestState"], {**YES, "content": {"scope": "session"}}
    lines = t.client(answering(state, 99, answer, calls[0]))
    assert [(to, m["id"]) for to, m in lines] == [("server", id) for id in (99, *range(3, 20))]


def test_questions_that_a_client_dropped_hold_nothing_up_for_long(asking) -> None:
    t = asking()
    calls, _ = burst(t)
    assert [decision(reply)["verdict"] for _, reply in t.tick(holds.TURN_SECONDS)] == ["ask"] * 17
    assert asked(t, calls[-1])
