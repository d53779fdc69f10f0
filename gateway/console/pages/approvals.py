"""The calls that wait for a person, and the answers to them."""

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.approvals import Answer
from gatewright.gateway.storage.state import Store

MAX_CARDS = 50

_ANSWERS = {
    "once": Answer("allowed", "console"),
    "session": Answer("allowed", "console", "session"),
    "project": Answer("allowed", "console", "project"),
    "deny": Answer("denied", "console"),
}


def approvals(store: Store, _: Asked) -> Values:
    pending = store.approvals.pending()
    cards = [(approval, _sections(approval.subject.question)) for approval in pending[:MAX_CARDS]]
    return {"cards": cards, "more": len(pending) - len(cards)}


def answer(store: Store, asked: Asked) -> str:
    """Allows or denies one approval. Its id is never reused, so it names exactly what was shown."""
    if not (given := _ANSWERS.get(asked.get("answer", ""))):
        raise UsageError(f"an answer is one of {', '.join(_ANSWERS)}")
    return interventions.answer(store.approvals, asked.get("id", ""), given)


def _sections(question: str) -> list[tuple[str, list[str]]]:
    """The same words as in a terminal: the gateway's titles, each with its indented lines."""
    sections: list[tuple[str, list[str]]] = []
    for line in question.split("\n")[1:]:
        if line.startswith("  ") and sections:
            sections[-1][1].append(line[2:])
        elif not line.endswith(":"):
            sections.append(("What is at stake", [line]))
        else:
            sections.append((line.removesuffix(":"), []))
    return sections
