"""The calls that wait for a person, and the answers to them."""

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.standing import standings
from gatewright.gateway.storage.answers import Answer
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.approvals import Approval

MAX_CARDS = 50

_ON_PASSAGES = (
    "It may come from someone else's text",
    "If that text is harmless",
    "  gatewright session dismiss ",
)
_ANSWERS = {
    "once": Answer("allowed", "console"),
    "session": Answer("allowed", "console", "session"),
    "project": Answer("allowed", "console", "project"),
    "deny": Answer("denied", "console"),
}


def approvals(store: Store, _: Asked) -> Values:
    pending = [each for each in standings(store, store.approvals.pending()) if each.status != "unknown"]
    pending.sort(key=lambda each: each.status == "void")
    cards = [(each, _card_sections(each.approval)) for each in pending[:MAX_CARDS]]
    return {"cards": cards, "more": len(pending) - len(cards)}


def answer(store: Store, asked: Asked) -> str:
    """Allows or denies one approval. Its id is never reused, so it names exactly what was shown."""
    if not (given := _ANSWERS.get(asked.get("answer", ""))):
        raise UsageError(f"an answer is one of {', '.join(_ANSWERS)}")
    id = asked.get("id", "")
    approval = store.approvals.find(id) if id.isprintable() else None
    if approval and approval.state == "pending":  # the card may be older than what stands in the way
        [standing] = standings(store, [approval])
        if given.ending == "allowed" and standing.obstacle:
            raise UsageError(f"nothing was allowed. {standing.obstacle}")
        if given.ending == "denied" and standing.is_in_client:
            raise UsageError(f"nothing was denied. {standing.note}")
    return interventions.answer(store, id, given)


def _card_sections(approval: Approval) -> list[tuple[str, list[str]]]:
    """A card quotes its passages whole and has a button for them, so the question's lines on them go."""
    lines = approval.subject.question.split("\n")
    return sections("\n".join(line for line in lines if not line.startswith(_ON_PASSAGES)))


def sections(question: str) -> list[tuple[str, list[str]]]:
    """The same words as in a terminal: the gateway's titles, each with its indented lines."""
    found: list[tuple[str, list[str]]] = []
    for line in question.split("\n")[1:]:
        if line.startswith("  ") and found:
            found[-1][1].append(line[2:])
        elif not line.endswith(":"):
            found.append(("What is at stake", [line]))
        else:
            found.append((line.removesuffix(":"), []))
    return found
