"""The tools that are held, with what changed in each."""

import hashlib
import json
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.console.rendering import MAX_TEXT_LENGTH
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.pins import REASONS
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.pins import Change, Pin

MAX_CARDS = 20
MAX_MEMBERS = 2000  # comparing takes time by the square of the lines


class Card(NamedTuple):
    id: str
    name: str
    because: str
    lines: list[str] | None  # None if the change cannot be shown whole


def tools(store: Store, _: Asked) -> Values:
    held = store.pins.changes()
    cards = [
        Card(_id(pin, change), pin.name, REASONS.get(change.because, change.because), _lines(pin, change))
        for pin, change in held[:MAX_CARDS]
    ]
    return {"cards": cards, "more": len(held) - len(cards)}


def accept(store: Store, asked: Asked) -> str:
    shown = [pair for pair in store.pins.changes() if _id(*pair) == asked.get("change")]
    if shown and _lines(*shown[0]) is None:
        raise UsageError("this change is too large to show here. See `gatewright tools diff`.")
    if not (accepted := [*interventions.accept(store.pins, shown)]):
        raise UsageError("nothing was accepted: the tool is no longer held as it was shown.")
    return f"Accepted {accepted[0]}"


def _id(pin: Pin, change: Change) -> str:
    """Differs as soon as either side of the diff does."""
    shown = [pin.server, pin.tool, pin.definition.digest, change.definition.digest]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()


def _lines(pin: Pin, change: Change) -> list[str] | None:
    text = f"{pin.definition.text}{change.definition.text}"
    if change.definition.text is None or sum(map(text.count, ",[{")) > MAX_MEMBERS:
        return None
    lines = interventions.difference(pin, change)[2:]
    return None if any(len(line) > MAX_TEXT_LENGTH for line in lines) else lines
