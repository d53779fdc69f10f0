"""Says whose a rule or a limit is, and whom to ask about one that the user cannot change."""

from gatewright.policies.language.rules import Limit, Rule

_OWNERS = {
    "organisation": "the organisation's administrator",
    "team": "the team's lead",
    "user": "whoever keeps the policy",
    "project": "the project's maintainers",
}


def of_layer(entry: Rule | Limit) -> str:
    """Follows its id."""
    return "" if entry.layer == "user" else f" (the {entry.layer}'s)"


def whom_to_ask(entry: Rule | Limit) -> str:
    """Empty if the user's own policy can change it."""
    is_theirs = entry.layer == "project" or (isinstance(entry, Limit) and entry.layer != "user")
    if not entry.locked and not is_theirs:
        return ""
    why = "It is locked" if entry.locked else f"It is the {entry.layer}'s to change"
    return f"{why}. The user can ask {(entry.contact or _OWNERS[entry.layer]).rstrip('.')}."
