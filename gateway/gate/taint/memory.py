"""Looks terms up among the passages that a session remembers."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from gatewright.gateway.gate.taint.words import Keys
from gatewright.gateway.storage.state.passages import Remembered, Role
from gatewright.policies import is_loopback

FEW_TERMS = 16  # up to here, searching every passage is quicker than making an index

BENEATH = "beneath:"  # before a domain: the passage names a host beneath it

USERS: tuple[Role, ...] = ("prompt", "user")
FINDINGS: tuple[Role, ...] = ("finding", "flagged")
REQUESTS: tuple[Role, ...] = ("request", *FINDINGS)
STRANGERS: tuple[Role, ...] = ("prose", *REQUESTS)
_SIGHTINGS: tuple[Role, ...] = ("field", "ran", "echo", *STRANGERS)


class Memory:
    """A session's passages as of one moment, the oldest first."""

    def __init__(self, passages: Sequence[Remembered], keys: Keys) -> None:
        self._passages = passages
        self._keys = keys
        self._places: dict[str, list[int]] = {}

    def of_role(self, roles: Collection[Role]) -> list[Remembered]:
        return [passage for passage in self._passages if passage.role in roles]

    def holding(self, terms: Iterable[str], roles: Collection[Role]) -> list[Remembered]:
        """The passages that hold every one of these terms."""
        places: set[int] | None = None
        for term in terms:
            if places is None:
                places = set(self._places_of(term))
            else:
                places.intersection_update(self._places_of(term))
            if not places:
                break
        passages = (self._passages[place] for place in sorted(places or ()))
        return [passage for passage in passages if passage.role in roles]

    def holds_any(self, passage: Remembered, terms: Iterable[str]) -> bool:
        return any(self._keys.of(term) in passage.keys for term in terms)

    def first_sighting(self, name: str) -> Remembered | None:
        """Where a name was first met.

        That stands, or a stranger could have their address echoed in a field.
        """
        return next(iter(self.holding([name], _SIGHTINGS)), None)

    def chooser(self, name: str) -> Remembered | None:
        """The stranger's passage in which an address was first met, unless the user has named it too."""
        first = self.first_sighting(name)
        if first is None or first.role not in STRANGERS:
            return None
        if is_loopback(name) or self.is_named_by_user([name]):
            return None
        return first

    def precedes(self, one: Remembered, other: Remembered) -> bool:
        return self._passages.index(one) < self._passages.index(other)

    def is_named_by_user(self, terms: Iterable[str]) -> bool:
        return bool(self.holding(terms, USERS))

    def is_listed(self, name: str) -> bool:
        """Whether it was first met as a field's value, in the project's text or in an unprompted call."""
        first = self.first_sighting(name)
        return first is not None and first.role in ("field", "ran")

    def _places_of(self, term: str) -> list[int]:
        key = self._keys.of(term)
        if len(self._places) >= FEW_TERMS:
            return self._index.get(key, [])
        if key not in self._places:
            self._places[key] = [place for place, each in enumerate(self._passages) if key in each.keys]
        return self._places[key]

    @functools.cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for place, passage in enumerate(self._passages):
            for key in passage.keys.split():
                index[key].append(place)
        return index
