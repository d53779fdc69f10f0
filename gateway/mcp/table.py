"""A bounded mapping that evicts its oldest entries, by their number and by their stated sizes."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

MAX_BYTES = 256 << 20


class Table(Generic[K, V]):
    def __init__(self, max_entries: int, max_bytes: int = MAX_BYTES) -> None:
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._max_entries = max_entries
        self._bytes_left = max_bytes

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        return entry[0]

    def values(self) -> list[V]:
        return [value for value, _ in self._entries.values()]

    def _has_room(self, size: int) -> bool:
        """Whether an entry fits. An empty table takes one of any size: frames have a limit of their own."""
        return not self._entries or (len(self._entries) < self._max_entries and size <= self._bytes_left)

    def put(self, key: K, value: V, size: int) -> list[V]:
        """Stores an entry.

        Returns the values that it displaced: the key's old one, then any that were evicted.
        """
        displaced = []
        replaced = self.pop(key)
        if replaced is not None:
            displaced.append(replaced)
        while not self._has_room(size):
            _, (oldest, freed) = self._entries.popitem(last=False)
            self._bytes_left += freed
            displaced.append(oldest)
        self._entries[key] = (value, size)
        self._bytes_left -= size
        return displaced

    def pop(self, key: K) -> V | None:
        entry = self._entries.pop(key, None)
        if entry is None:
            return None
        self._bytes_left += entry[1]
        return entry[0]

    def drain(self) -> list[V]:
        """Removes and returns every value."""
        values = self.values()
        self._bytes_left += sum(size for _, size in self._entries.values())
        self._entries.clear()
        return values
