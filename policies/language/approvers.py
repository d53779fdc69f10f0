"""Reads `approvers`, which names the only people who may answer a rule's question."""

from gatewright.policies.claims import PRINCIPAL
from gatewright.policies.language.document import Node
from gatewright.policies.language.locks import asks_for_lock

MAX_APPROVERS = 64


def read_approvers(fields: dict[str, Node]) -> tuple[str, ...]:
    """`fields` are a rule's."""
    if "approvers" not in fields:
        return ()
    listed = fields["approvers"]
    if "ask" not in fields:
        raise listed.error("only an `ask` rule has approvers")
    if "locked" in fields and not asks_for_lock(fields):
        raise listed.error("a rule with approvers is always locked, or a caller could lift it")
    names = []
    for node in listed.some("approvers"):
        name = node.text("an approver")
        if not PRINCIPAL.fullmatch(name):
            raise node.error(f"{name!r} is no principal's name. Use the one in the approver's token.")
        names.append(name)
    if not 0 < len(names) <= MAX_APPROVERS:
        raise listed.error(f"name from 1 to {MAX_APPROVERS} approvers")
    return tuple(dict.fromkeys(names))
