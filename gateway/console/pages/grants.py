"""What a person has allowed that is still in force, and revoking it."""

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.approvals import sections
from gatewright.gateway.console.pages.page import Asked, Values, number
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.standing import grants_in_force
from gatewright.gateway.storage.answers import Answer
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.approvals import Approval

ROWS = 100


def grants(store: Store, asked: Asked) -> Values:
    skip = number(asked, "skip") or 0
    found = grants_in_force(store)[::-1][skip:]
    rows = [(grant, _covered(grant)) for grant in found[:ROWS]]
    return {"rows": rows, "skip": skip, "older": skip + ROWS if len(found) > ROWS else None}


def revoke(store: Store, asked: Asked) -> str:
    id = asked.get("id", "")
    if id not in (grant.id for grant in store.approvals.grants()):
        raise UsageError("nothing was revoked: that grant has been used, or has ended.")
    return interventions.answer(store, id, Answer("denied", "console"))


def _covered(grant: Approval) -> list[str]:
    """In the words of the question that was answered."""
    subject = grant.subject
    if grant.state == "remembered":
        return [f"{subject.host} for {subject.project}"]
    told = dict(sections(subject.question))
    if grant.state == "granted":
        return told.get("Allowing it for the session covers", [])
    act = told.get("What it would do", []) + told.get("Its arguments, in the agent's words", [])
    return act + told.get("Allowing it also covers", [])
