"""Several logs read as one: by time, and each in its own order whatever its clock did."""

import heapq
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gatewright.audit.errors import LogError, NoLog
from gatewright.audit.index.building import Progress
from gatewright.audit.index.query import Query
from gatewright.audit.index.selection import Selection
from gatewright.audit.reader import Receipt

T = TypeVar("T")


class Merged:
    """A `Selection` from each of some logs. `last` counts over all of them."""

    def __init__(
        self,
        query: Query,
        *,
        last: int | None = None,
        progress: Progress | None = None,
        with_answers: bool = False,
    ) -> None:
        self._query = query
        self._last = last
        self._progress = progress
        self._with_answers = with_answers
        self._selections: dict[Path, Selection] = {}

    def read(self, homes: Collection[Path]) -> Iterator[tuple[Path, Receipt]]:
        """What is new in each since the last `read`. A log that joins later is read from its start."""
        last = self._last
        self._last = None
        passed = passed_over(homes, self._query, last, self._progress)

        def picked(home: Path) -> Iterator[Receipt]:
            if home not in self._selections:
                self._selections[home] = Selection(
                    home, self._query, last=last, progress=self._progress, with_answers=self._with_answers
                )
            cut = passed.get(home)
            return (each for lead, each in self._selections[home].picks() if cut is None or lead > cut)

        return by_time(homes, picked, lambda receipt: receipt.time)


def by_time(
    homes: Collection[Path], read: Callable[[Path], Iterable[T]], time_of: Callable[[T], str]
) -> Iterator[tuple[Path, T]]:
    """Merges several logs' streams by time.

    A fault in one log hides nothing of the others: it is raised last. NoLog is, only if none is there.
    """
    faults: list[LogError] = []

    def stream(home: Path) -> Iterator[tuple[Path, T]]:
        try:
            for each in read(home):
                yield home, each
        except LogError as error:
            faults.append(error)

    yield from heapq.merge(*map(stream, homes), key=lambda pair: time_of(pair[1]))
    for fault in faults:
        if not isinstance(fault, NoLog):
            raise fault
    if faults and len(faults) == len(homes):
        raise faults[0]


def passed_over(
    homes: Collection[Path], query: Query, last: int | None, progress: Progress | None
) -> dict[Path, int]:
    """For each log, the seq up to which its own `last` matches are not among the `last` of all."""
    passed: dict[Path, int] = {}
    if last is None or len(homes) < 2:
        return passed

    def leads(home: Path) -> Iterator[Receipt]:
        picks = Selection(home, query, last=last, progress=progress).picks()
        return (receipt for lead, receipt in picks if lead == receipt.seq)

    newest: deque[tuple[Path, int]] = deque()
    with suppress(LogError):  # the second pass reports it
        for home, receipt in by_time(homes, leads, lambda receipt: receipt.time):
            newest.append((home, receipt.seq))
            if len(newest) > last:
                passed.update([newest.popleft()])
    return passed
