"""What has been taken from one limit, and when, in a fixed amount of space. Times are milliseconds."""

import functools
from decimal import Decimal

from msgspec import Struct

from gatewright.policies import EXACT

MAX_ENTRIES = 128


class Entry(Struct, array_like=True, gc=False):
    """Charges made from `first` to `last`. All count as made at `last`, so none is let go early."""

    first: int
    last: int
    amount: Decimal


class Ledger(Struct, array_like=True):
    """The charges against one limit. A `window` of None is a whole session."""

    entries: list[Entry] = []  # the oldest first
    span: int = 0  # the longest window that has used it: policies may share a limit's id
    latest: int = 0  # no charge is dated before this, whatever the clock says
    lapsed: list[Entry] = []  # what last left the window all at once. It counts again if the clock was wrong.

    def used(self, now: int, window: int | None) -> Decimal:
        amounts = [entry.amount for entry in self._within(now, window)]
        return functools.reduce(EXACT.add, amounts, Decimal(0))

    def frees(self, amount: Decimal, now: int, window: int) -> int | None:
        """When this much of what is used will have left the window."""
        for entry in self._within(now, window):
            amount = EXACT.subtract(amount, entry.amount)
            if amount <= 0:
                return entry.last + window
        return None

    def add(self, amount: Decimal, now: int, window: int | None) -> int:
        """Records a charge, and returns its date, by which it can be taken back."""
        if window is not None:
            self.span = max(self.span, window)
            self.latest = max(self.latest, now)
            self._drop_old(now)
        if self.entries and self.entries[-1].last == self.latest:
            self.entries[-1].amount = EXACT.add(self.entries[-1].amount, amount)
        elif amount:
            self.entries.append(Entry(self.latest, self.latest, amount))
        if len(self.entries) > MAX_ENTRIES:
            self._merge_closest()
        return self.latest

    def take_back(self, amount: Decimal, date: int) -> None:
        for entry in self.entries:
            if entry.first <= date <= entry.last:
                entry.amount = max(EXACT.subtract(entry.amount, amount), Decimal(0))
        self.entries = [entry for entry in self.entries if entry.amount]

    def _within(self, now: int, window: int | None) -> list[Entry]:
        if window is None:
            return self.entries
        return [entry for entry in (*self.lapsed, *self.entries) if entry.last + window > now]

    def _drop_old(self, now: int) -> None:
        kept = [entry for entry in self.entries if entry.last + self.span > now]
        if self.entries and not kept:
            total = functools.reduce(EXACT.add, [entry.amount for entry in self.entries])
            self.lapsed = [Entry(self.entries[0].first, self.entries[-1].last, total)]
        self.entries = kept

    def _merge_closest(self) -> None:
        lengths = [b.last - a.first for a, b in zip(self.entries, self.entries[1:], strict=False)]
        index = lengths.index(min(lengths))
        earlier = self.entries.pop(index)
        later = self.entries[index]
        later.first, later.amount = earlier.first, EXACT.add(earlier.amount, later.amount)
