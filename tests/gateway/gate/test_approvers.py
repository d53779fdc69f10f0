"""Rules that name their approvers, and the notices about them."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.errors import UsageError
from gatewright.gateway.gate.chat_messages import notice
from gatewright.gateway.gate.notices import Notices
from gatewright.gateway.storage.answers import Answer, receipt, record
from gatewright.gateway.workbench.reproduction import Reproduction
from support import console
from support.asking import asking_fixture  # noqa: F401 (a fixture)

POLICY = """default: allow
tools:
  save: {effects: {write: $.path}}
rules:
  - {id: first, ask: {tool: save}, approvers: [dana, erin]}
  - {id: second, ask: {path: /books/**}, approvers: [erin, finn]}
"""
LINK = "https://gatewright.example/approve?id=1"


def waiting(gateway, path):
    gateway.shake_hands(elicitation={})
    return gateway.store.approvals.find(gateway.attempt("save", path=path))


def test_only_one_whom_every_rule_names_can_allow_and_only_once(asking):
    gateway = asking(POLICY)
    approval = waiting(gateway, "/books/a")

    def allow(via, by):
        return record(gateway.store.approvals, gateway.log, approval, Answer("allowed", via, "session", by))

    assert not any(allow(via, "erin") for via in ("cli", "console", "elicitation", "client"))
    assert [allow("page", by) for by in ("dana", "finn", "erin", "erin")] == [False, False, True, False]
    assert [gateway.attempt("save", path="/books/a") is None for _ in range(2)] == [True, False]


def run_with_answer(gateway, via, by):
    """Signs an answer as whoever holds the log's key could. Returns its receipt, and the call's decision."""
    approval = waiting(gateway, "/books/a")
    answer = receipt(approval, "allowed", via, "once", by)
    gateway.store.approvals.allow(approval.id, "allowed", sign=lambda: gateway.log.append("approval", answer))
    assert gateway.attempt("save", path="/books/a") is None
    return answer, gateway.receipts("decision")[-1]


@pytest.mark.parametrize(
    ("via", "by", "state"),
    [("page", "erin", "replayed"), ("page", "dana", "contradicted"), ("cli", "erin", "contradicted")],
)
def test_replay_takes_only_the_answer_of_one_whom_every_rule_names(asking, via, by, state):
    gateway = asking(POLICY)
    _, decision = run_with_answer(gateway, via, by)
    assert Reproduction(gateway.home).check(decision).state == state


def test_replay_takes_a_laptops_answer_only_with_the_servers_receipt(asking, tmp_path):
    gateway = asking(POLICY)
    answer, decision = run_with_answer(gateway, "page", "erin")
    server = tmp_path / "server"
    server.mkdir()
    states = []
    with closing(Log(server)) as log:
        for outcome in ("denied", "allowed"):
            there = {"approval": "0" * 12, "laptop_approval": answer["approval"], "outcome": outcome}
            log.append("approval", answer | there)
            states.append(Reproduction(gateway.home, [("1", server)], is_laptop=True).check(decision).state)
    assert states == ["unknown", "replayed"]


def test_a_laptop_takes_no_answers_on_a_page_of_its_own(tmp_path):
    notices = Notices(home=tmp_path, page=LINK)
    assert notices.has_page
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "enrolment.json").touch()
    assert not notices.has_page


def test_a_notice_keeps_the_agents_words_as_text(asking):
    path = "/a/[x](y) <!here> {{DATE(1)}}"
    approval = waiting(asking(POLICY), path)
    question = approval.subject.question.replace("\n", "&" * 5000 + "\n", 1)
    approval = replace(approval, subject=replace(approval.subject, caller="ada", question=question))

    *quoting, link = (block["text"] for block in notice(approval, LINK, "hooks.slack.com")["blocks"])
    assert link == {"type": "mrkdwn", "text": f"<{LINK}|Review and answer>"}
    assert all(each["type"] == "plain_text" and 0 < len(each["text"]) <= 3000 for each in quoting)
    assert "&lt;!here&gt;" in quoting[1]["text"]

    for_teams = notice(approval, LINK, "prod-1.westus.logic.azure.com")
    assert (for_teams["type"], for_teams["id"]) == ("message", approval.id)
    [attachment] = for_teams["attachments"]
    card = attachment["content"]
    runs = [run["text"] for block in card["body"] for run in block["inlines"]]
    assert (path in "".join(runs), any("{{" in run for run in runs)) == (True, False)
    assert card["actions"][0]["url"] == LINK


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("deny: {}, approvers: [dana]", "only an `ask` rule"),
        ("ask: {}, approvers: []", "approvers"),
        ("ask: {}, approvers: ['dana, erin']", "no principal's name"),
        ("ask: {}, approvers: [dana], locked: false", "always locked"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(asking, rule, cause):
    with pytest.raises(UsageError, match=cause):
        asking(f"rules: [{{id: a, {rule}}}]")


def test_a_later_file_cannot_except_it_and_a_new_approver_is_a_loosening(user):
    old = user.write("old.yaml", f"version: 1\n{POLICY}")
    heir = f"extends: {old}\nexceptions: [{{rule: first, when: {{}}}}]"
    checked = user.cli("policy", "check", user.policy(heir))
    assert "first is locked" in checked.stdout + checked.stderr
    new = user.write("new.yaml", old.read_text().replace("dana", "dana, gus"))
    done = user.cli("policy", "diff", old, new)
    assert (done.returncode, "first can now be approved by gus" in done.stdout) == (1, True)


def test_the_console_names_the_approvers_and_offers_no_yes(user, monkeypatch):
    assert user.wrap(policy=POLICY).verdict("save", path="/a") == "ask"
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    with console.visiting(user.state) as visitor:
        card = visitor.get("/approvals")
    assert ("Only dana or erin can approve" in card, "answer=once" in card) == (True, False)
