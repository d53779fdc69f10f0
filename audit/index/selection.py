"""The receipts that a query picks, in the log's order: by the index where it helps, or else by a scan."""

import heapq
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from gatewright.audit.errors import BadRecord, LogError
from gatewright.audit.index.building import Progress
from gatewright.audit.index.entries import entries
from gatewright.audit.index.index import Index
from gatewright.audit.index.query import Query, decision_of
from gatewright.audit.reader import Reader, Receipt

_REMEMBERED_DECISIONS = 100_000


class Selection:
    """Reads like a `Reader`, but only the matches, and the results and scans of the decisions among them.

    The first `read` gives only the `last` so many, a decision and what came of it counting as one.
    `with_answers` adds what became of the approvals that those decisions asked for.
    """

    def __init__(
        self,
        home: Path,
        query: Query,
        *,
        last: int | None = None,
        progress: Progress | None = None,
        with_answers: bool = False,
    ) -> None:
        self._home = home
        self._query = query
        self._last = last
        self._progress = progress
        self._with_answers = with_answers
        self._reader: Reader | None = None
        self._asking: OrderedDict[str, int] = OrderedDict()  # by approval, the decision that last asked
        self._decisions: OrderedDict[int, None] = OrderedDict()

    def read(self) -> Iterator[Receipt]:
        return (receipt for _, receipt in self.picks())

    def picks(self) -> Iterator[tuple[int, Receipt]]:
        """As `read`, with each receipt after the seq of the match that it is picked for."""
        return self._scan(self._reader.read()) if self._reader else self._read_first()

    def _read_first(self) -> Iterator[tuple[int, Receipt]]:
        with closing(Index(self._home)) as index:
            if (self._query != Query() or self._last is not None) and self._is_level(index):
                self._query = self._query.with_known_files(index.newest)
                newest = index.find(limit=1, newest_first=True)
                self._reader = Reader(self._home, start=newest[0].seq + 1 if newest else 1)
                yield from self._look_up(index, newest[0].seq if newest else 0)
                return
        self._query = self._query.with_known_files(self._scan_for_newest)
        self._reader = Reader(self._home)
        last = self._last
        self._last = None
        start = None if last is None else self._start_of_last(last)
        for lead, receipt in self._scan(self._reader.read()):
            if start is None or lead >= start:
                yield lead, receipt

    def _is_level(self, index: Index) -> bool:
        """Whether the index is up to date with the log.

        Whatever keeps the index from the log's end, a scan either passes it or reports it in its place.
        """
        with suppress(LogError):
            if index.can_be_kept():
                index.refresh(self._progress)
                return True
        return False

    def _look_up(self, index: Index, newest: int) -> Iterator[tuple[int, Receipt]]:
        later: list[tuple[Receipt, int]] = []
        answered: set[int] = set()  # several decisions may share an answer
        for receipt, sequels, answers in entries(index, self._query, self._last):
            if receipt.seq > newest:  # another process has indexed more, which the next `read` gives
                break
            while later and later[0][0].seq < receipt.seq:
                yield heapq.heappop(later)[::-1]
            self._remember(receipt)
            yield receipt.seq, receipt
            if self._with_answers and _asks(receipt):
                new = [each for each in answers if each.seq > receipt.seq and each.seq not in answered]
                answered.update(each.seq for each in new)
                sequels.extend(each for each in new if not self._query.matches(each))
            for sequel in sequels:
                if sequel.seq <= newest:
                    heapq.heappush(later, (sequel, receipt.seq))
        yield from ((lead, sequel) for sequel, lead in sorted(later))

    def _scan_for_newest(self, query: Query, count: int) -> Iterable[Receipt]:
        found: deque[Receipt] = deque(maxlen=count)
        with suppress(BadRecord):  # the last pass reports it
            found.extend(filter(query.matches, Reader(self._home).read()))
        return found

    def _start_of_last(self, count: int) -> int:
        leads: deque[int] = deque([0], maxlen=count)
        with suppress(BadRecord):  # the second pass reports it
            scanned = self._scan(Reader(self._home).read())
            leads.extend(lead for lead, receipt in scanned if lead == receipt.seq)
        self._decisions.clear()
        self._asking.clear()
        return leads[0]

    def _scan(self, receipts: Iterable[Receipt]) -> Iterator[tuple[int, Receipt]]:
        for receipt in receipts:
            decision = decision_of(receipt)
            if decision is not None and decision in self._decisions:
                yield decision, receipt
            elif self._query.matches(receipt):
                self._remember(receipt)
                yield receipt.seq, receipt
            elif receipt.kind == "approval":
                asked = self._asking.get(str(receipt.fields.get("approval")))
                if asked:
                    yield asked, receipt

    def _remember(self, receipt: Receipt) -> None:
        if receipt.kind == "decision":
            self._decisions[receipt.seq] = None
            if len(self._decisions) > _REMEMBERED_DECISIONS:
                self._decisions.popitem(last=False)
        if self._with_answers and _asks(receipt):
            self._asking[receipt.fields["approval"]] = receipt.seq
            if len(self._asking) > _REMEMBERED_DECISIONS:
                self._asking.popitem(last=False)


def _asks(receipt: Receipt) -> bool:
    """Whether it is a decision that asks for an approval."""
    is_ask = receipt.kind == "decision" and receipt.fields.get("verdict") == "ask"
    return is_ask and isinstance(receipt.fields.get("approval"), str)
