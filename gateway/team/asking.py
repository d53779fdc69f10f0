"""Takes a laptop's questions for approvers to its server, and applies their answers."""

from contextlib import closing
from pathlib import Path

from gatewright.gateway import storage
from gatewright.gateway.storage.answers import Answer, record
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.approvals import Approval
from gatewright.gateway.team import client
from gatewright.gateway.team.enrolment import Enrolment
from gatewright.gateway.team.messages import (
    MAX_NAMES,
    MAX_QUESTION_LENGTH,
    MAX_QUESTIONS,
    Question,
    Questions,
    Replies,
    as_text,
)

_CUT = "\n(the rest is NOT SHOWN)"


def exchange(home: Path, enrolled: Enrolment, *, was_asking: bool) -> bool:
    """Returns whether the server now has questions from this laptop. Raises `GatewrightError`."""
    with closing(Store(home)) as store:
        pending = [each for each in store.approvals.pending() if each.subject.approvers]
        waiting = {(each.id, each.digest): each for each in pending[-MAX_QUESTIONS:]}
        if not waiting and not was_asking:
            return False
        replies = client.call(enrolled, "approvals", Questions([*map(_question, waiting.values())]), Replies)
        for reply in replies.given:
            approval = waiting.get((reply.approval, reply.digest))
            if approval:
                with closing(storage.open_log()) as log:
                    record(store.approvals, log, approval, Answer(reply.outcome, "page", by=reply.by))
    return bool(waiting)


def _question(approval: Approval) -> Question:
    subject = approval.subject
    text = subject.question
    if len(text) > MAX_QUESTION_LENGTH:
        text = text[: MAX_QUESTION_LENGTH - len(_CUT)] + _CUT
    return Question(
        approval=approval.id,
        policy=approval.policy,
        digest=approval.digest,
        server=as_text(subject.server),
        method=as_text(subject.method),
        tool=subject.tool and as_text(subject.tool),
        rules=[as_text(rule) for rule in subject.rules[:MAX_NAMES]],
        approvers=list(subject.approvers or ()),
        text=text,
    )
