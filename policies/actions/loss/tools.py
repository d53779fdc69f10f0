"""Says what an MCP tool, or an HTTP request, would lose."""

import os
from collections.abc import Iterator, Sequence

from gatewright.policies.actions.arguments import chosen_operations, name_words
from gatewright.policies.actions.loss.files import Removal
from gatewright.policies.actions.urls import is_loopback
from gatewright.policies.call import Call, Effect, Loss


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Taking one of these off is undone by putting it back.
_TRIFLES = _words(
    """cart basket todo wishlist watchlist playlist favorite favourite bookmark label tag reaction star like
    assignee reviewer filter selection highlight cache cookie breakpoint tab pin reminder timer alarm"""
)
_DESTROYING = _words("delete destroy drop purge wipe erase truncate terminate flush expunge")
_EMPTYING = _words("reset empty recreate")
_STORES = _words("database db trash bin table bucket branch volume")


def of_tool(call: Call, effects: Sequence[Effect]) -> Iterator[Loss | Removal]:
    """For a call that is no shell command and no SQL. A file that is on this disk can be looked at."""
    name = name_words(call.tool or "")
    chosen = {word for each in chosen_operations(call.arguments).values() for word in name_words(each)}
    nouns = {word.removesuffix("s") for word in name}
    if _DESTROYING.isdisjoint(name) and "remove" not in name and not nouns & _EMPTYING:
        nouns |= {word.removesuffix("s") for word in chosen}  # the operation says what is acted on
    deletions = [effect for effect in effects if effect.kind == "delete"]
    is_trifle = not nouns.isdisjoint(_TRIFLES)
    for effect in deletions:
        if effect.path and os.path.lexists(effect.path):
            yield Removal(effect.path, is_tree=True)
        elif not is_trifle and not any(other.path and os.path.lexists(other.path) for other in deletions):
            yield Loss(effect.target or f"whatever {call.tool} deletes")
    if deletions or is_trifle or all(effect.kind == "read" for effect in effects):
        return

    hosts = [effect.host for effect in effects if effect.host]
    if hosts and all(map(is_loopback, hosts)):
        return
    if chosen & _DESTROYING or _DESTROYING.intersection(name[:2]) or (nouns & _EMPTYING and nouns & _STORES):
        target = next((effect.url for effect in effects if effect.url), None)
        yield Loss(target or f"whatever {call.tool} deletes")
