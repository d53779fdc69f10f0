"""What an approval is bound to, and how long it lasts."""

import pytest

from gatewright.audit import LogError
from gatewright.gateway.storage.state import approvals as state
from support.asking import POLICY, asking_fixture  # noqa: F401


def test_an_approval_fits_one_action_once(asking) -> None:
    t = asking()
    id = t.attempt("deploy", to="staging")
    assert t.attempt("deploy", to="staging") == id
    assert t.pending() == [id]
    assert t.allow(id)
    assert t.attempt("deploy", to="production") not in (None, id)
    assert t.attempt("deploy", to="staging") is None
    assert t.receipts("decision")[-1]["approval"] == id
    assert t.attempt("deploy", to="staging") not in (None, id)
    assert not t.allow(id)


@pytest.mark.parametrize("scope", ["once", "session"])
def test_an_approval_stays_with_its_session_and_its_policy(asking, scope) -> None:
    t = asking()
    t.allow(t.attempt("deploy"), scope)
    assert asking(session="two").attempt("deploy")
    assert asking(POLICY + "  - {id: another, deny: {tool: wipe}}\n").attempt("deploy")
    assert asking().attempt("deploy") is None


@pytest.mark.parametrize("scope", ["once", "session"])
def test_a_new_reason_asks_anew(asking, scope) -> None:
    t = asking(POLICY + "  - {id: tainted, ask: {tool: deploy, session: secret}}\n")
    t.allow(t.attempt("deploy"), scope)
    t.store.note("one", ["secret"], "notes/read", done=False)
    assert t.attempt("deploy")


@pytest.mark.parametrize(
    ("scope", "seconds"), [("once", state.ONCE_SECONDS), ("session", state.SESSION_SECONDS)]
)
def test_a_grant_expires(asking, scope, seconds) -> None:
    t = asking()
    t.allow(t.attempt("deploy"), scope)
    t.now += seconds
    assert t.attempt("deploy")


def test_a_question_expires(asking) -> None:
    t = asking()
    id = t.attempt("deploy")
    t.now += state.PENDING_SECONDS
    assert (t.pending(), t.allow(id)) == ([], False)


def test_a_grant_for_the_session_covers_its_rule_and_target_and_no_more(asking) -> None:
    t = asking()
    first, _, other = (t.attempt("save", path=f"/books/{name}", text=n) for n, name in enumerate("aab"))
    t.allow(first, "session")
    assert t.pending() == [other]
    assert [t.attempt("save", path="/books/../books/a", text=n) for n in range(3)] == [None] * 3
    assert t.attempt("save", path="/books/b")
    assert t.attempt("erase", path="/books/a")
    assert t.deny(first)
    assert t.attempt("save", path="/books/a")


def test_with_no_target_a_grant_covers_the_rule_and_the_tool(asking) -> None:
    t = asking("default: allow\nrules: [{id: check, ask: {tool: [deploy, rollback]}}]\n")
    t.allow(t.attempt("deploy", n=1), "session")
    assert t.attempt("deploy", n=2) is None
    assert t.attempt("rollback", n=1)


def test_a_grant_does_not_carry_along_what_only_the_default_stops(asking) -> None:
    t = asking(POLICY.replace("default: allow", "default: deny"))
    t.allow(t.attempt("save", path=["/books/a"]), "session")
    assert t.attempt("save", path=["/books/a"], text="more") is None
    assert t.attempt("save", path=["/books/a", "/elsewhere"])


def test_a_grant_against_the_default_keeps_to_its_kind_of_effect(asking) -> None:
    t = asking(
        "default: ask\ntools: {save: {effects: {write: $.path}}, erase: {effects: {delete: $.path}}}\n"
    )
    t.allow(t.attempt("save", path="/a"), "session")
    assert t.attempt("save", path="/a", text="more") is None
    assert t.attempt("erase", path="/a")


def test_a_call_with_too_many_targets_is_allowed_only_once(asking) -> None:
    t, paths = asking(), [f"/books/{n}" for n in range(65)]
    t.allow(t.attempt("save", path=paths), "session")
    assert [t.attempt("save", path=paths) is None for _ in range(2)] == [True, False]


def fail(*_: object) -> int:
    raise LogError("the disk is full")


def test_with_no_receipt_nothing_is_granted_but_a_denial_stands(asking, monkeypatch) -> None:
    t = asking()
    id = t.attempt("deploy")
    monkeypatch.setattr(t.log, "append", fail)
    with pytest.raises(LogError):
        t.allow(id)
    assert t.pending() == [id]
    with pytest.raises(LogError):
        t.deny(id)
    assert t.pending() == []


def test_a_call_that_was_never_dispatched_gives_its_approval_back(asking, monkeypatch) -> None:
    t = asking()
    t.allow(t.attempt("deploy"))
    with monkeypatch.context() as patch:
        patch.setattr(t.log, "append", fail)
        with pytest.raises(KeyError, match="approval"):
            t.attempt("deploy")
    assert t.attempt("deploy") is None


def test_a_flood_of_questions_is_bounded_and_pushes_out_no_grant(asking, monkeypatch) -> None:
    monkeypatch.setattr(state, "MAX_PENDING", 3)
    monkeypatch.setattr(state, "MAX_ROWS", 5)
    t, other = asking(), asking(session="two")
    t.allow(t.attempt("deploy"))
    ids = []
    for n in range(8):
        t.now += 1
        ids.append(t.attempt("deploy", n=n))
    assert t.pending() == ids[-3:]
    for n in range(3):
        other.attempt("deploy", n=n)
    assert len(t.pending()) == 4
    assert t.attempt("deploy") is None
