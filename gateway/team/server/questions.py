"""Keeps an approval on the server for each question of a laptop's, and hands back the answers."""

from gatewright.gateway.storage.answers import other_than
from gatewright.gateway.storage.state.approvals import Approval, Subject
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.team.messages import Question, Questions, Replies, Reply
from gatewright.gateway.team.server.laptops import Laptop
from gatewright.gateway.team.server.office import Office


def exchange(office: Office, laptop: Laptop, request: Questions) -> Replies:
    approvals = office.store.approvals
    session = f"laptop {laptop.title} {laptop.id}"
    waiting = {(each.approval, each.policy, each.digest): each for each in request.waiting}
    replies = []
    with office.transaction(session):
        for approval in approvals.of_session(session):
            subject = approval.subject
            question = waiting.pop((subject.laptop_approval, approval.policy, approval.digest), None)
            if question is None:
                _withdraw(office, approval)
            elif approval.state == "allowed" or approval.state == "denied":
                replies.append(Reply(question.approval, question.digest, approval.state, subject.answered_by))
        for question in waiting.values():
            subject = _subject(laptop, question)
            office.announce(approvals.open(session, question.policy, question.digest, subject))
    return Replies(replies)


def _withdraw(office: Office, approval: Approval) -> None:
    """The laptop has taken its answer, or no longer needs one."""
    if approval.state == "allowed":
        office.store.approvals.close(approval.id, "used", ["allowed"])
    elif approval.state == "pending":
        office.store.approvals.close(approval.id, "cancelled", ["pending"])


def _subject(laptop: Laptop, question: Question) -> Subject:
    """The caller is whoever the laptop was enrolled for, whatever it says."""
    rules = tuple(question.rules)
    return Subject(
        server=question.server,
        method=question.method,
        tool=question.tool,
        rules=rules,
        reasons=rules,
        grants=(),
        aimed=False,
        question="\n".join(map(visible, question.text.split("\n"))),
        approvers=other_than(laptop.principal, map(visible, question.approvers)),
        caller=laptop.principal,
        laptop_approval=question.approval,
    )
