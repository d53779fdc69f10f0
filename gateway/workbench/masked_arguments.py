"""Finds the arguments that a receipt holds only as a digest or a mask, and the rules that read them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gatewright.policies import Match, Place, Selector

STAND_IN = "gatewright-gone"  # as a path, a host, a recipient or a program, it shows in the target

_MASK = re.compile(r"\[secret(?::[^\]]*)?\]", re.IGNORECASE)


def is_masked(text: str) -> bool:
    return bool(_MASK.search(text))


class MaskedArguments:
    """A receipt's arguments. Each place that holds a digest or a mask is called a gap."""

    def __init__(self, recorded: Mapping[str, Any]) -> None:
        self.places: list[Place] = []
        self._recorded = recorded
        filled = self._filled(recorded, ())
        self.filled: Mapping[str, Any] = filled if isinstance(filled, dict) else {}
        """The arguments, with `STAND_IN` for all that is gone."""

    def __bool__(self) -> bool:
        return bool(self.places)

    def blanked(self) -> Mapping[str, Any]:
        """The arguments, with a value in each gap of which every test is unknown."""
        return _blanked(self._recorded) if self.places else self._recorded

    def under(self, selectors: Iterable[Selector]) -> bool:
        """Whether any of these selects a gap, a part of one, or something with one in it."""
        return any(
            all(step is None or step == key for step, key in zip(selector.steps, place, strict=False))
            for selector in selectors
            for place in self.places
        )

    def tested_by(self, match: Match) -> bool:
        return self.under(comparison.selector for comparison in match.args)

    def _filled(self, value: Any, place: Place) -> Any:
        if isinstance(value, dict) and "$digest" not in value:
            return {key: self._filled(member, (*place, key)) for key, member in value.items()}
        if isinstance(value, list):
            return [self._filled(item, (*place, index)) for index, item in enumerate(value)]
        if isinstance(value, dict) or (isinstance(value, str) and _MASK.search(value)):
            self.places.append(place)
            return _MASK.sub(STAND_IN, value) if isinstance(value, str) else STAND_IN
        return value


def is_gone(text: str) -> bool:
    return STAND_IN in text or _MASK.search(text) is not None


def _blanked(value: Any) -> Any:
    if isinstance(value, dict):
        return {} if "$digest" in value else {key: _blanked(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_blanked(item) for item in value]
    return {} if isinstance(value, str) and _MASK.search(value) else value
