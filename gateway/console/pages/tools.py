"""The tools that are held, with what changed or was found in each."""

import hashlib
import json
from itertools import islice
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.console.diffs import Line, marked
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.console.rendering import MAX_TEXT_LENGTH
from gatewright.gateway.gate import interventions
from gatewright.gateway.gate.pins import REASONS
from gatewright.gateway.gate.standing import FlaggedTool, flagged_tools
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.pins import FILES, Change, Definition, Pin

MAX_CARDS = 20
MAX_LINES = 2000  # of both sides. Comparing takes time by their square


class Card(NamedTuple):
    id: str
    name: str
    because: str  # empty if it has not changed
    lines: list[Line] | None  # None if they cannot be shown whole
    flagged: FlaggedTool | None


def tools(store: Store, _: Asked) -> Values:
    flagged = {(each.server, each.tool): each for each in flagged_tools(store)}
    held = [(pin, change, flagged.pop((pin.server, pin.tool), None)) for pin, change in store.pins.changes()]
    cards = [_changed_card(*each) for each in held[:MAX_CARDS]]
    cards += [_flagged_card(store, each) for each in islice(flagged.values(), MAX_CARDS - len(cards))]
    return {"cards": cards, "more": len(held) + len(flagged) - len(cards)}


def accept(store: Store, asked: Asked) -> str:
    shown = [pair for pair in store.pins.changes() if _id(*pair) == asked.get("change")]
    for pin, change in shown:
        if _lines(pin, change) is None:
            raise UsageError("this change is too large to show here. See `gatewright tools diff`.")
        for flagged in flagged_tools(store):
            if (flagged.server, flagged.tool) == (pin.server, pin.tool):
                raise UsageError(f"nothing was accepted. {interventions.still_refused(flagged)}")
    if not (accepted := [*interventions.accept(store, shown)]):
        raise UsageError("nothing was accepted: the tool is no longer held as it was shown.")
    return f"Accepted {accepted[0]}"


def _changed_card(pin: Pin, change: Change, flagged: FlaggedTool | None) -> Card:
    lines = _lines(pin, change)
    because = REASONS.get(change.because, change.because)
    return Card(_id(pin, change), pin.name, because, None if lines is None else marked(lines), flagged)


def _flagged_card(store: Store, flagged: FlaggedTool) -> Card:
    pin = store.pins.find(flagged.server, flagged.tool)
    lines = None
    if pin and pin.definition.text and len(pin.definition.text) <= MAX_TEXT_LENGTH:
        lines = marked([f" {line}" for line in interventions.definition_lines(pin.definition)])
    id = hashlib.sha256(json.dumps(flagged).encode()).hexdigest()
    return Card(id, f"{flagged.server}/{flagged.tool}", "", lines, flagged)


def _id(pin: Pin, change: Change) -> str:
    """Differs as soon as either side of the diff does."""
    shown = [pin.server, pin.tool, pin.definition.digest, change.definition.digest]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()


def _lines(pin: Pin, change: Change) -> list[str] | None:
    sides = (pin.definition, change.definition)
    if change.definition.text is None or sum(_line_count(pin, side) for side in sides) > MAX_LINES:
        return None
    lines = interventions.difference(pin, change)[2:]
    return None if any(len(line) > MAX_TEXT_LENGTH for line in lines) else lines


def _line_count(pin: Pin, definition: Definition) -> int:
    """A tool's is estimated, since laying out a deeply nested one is itself slow."""
    if pin.server == FILES:
        return len(interventions.definition_lines(definition))
    return sum(map((definition.text or "").count, ",[{"))
