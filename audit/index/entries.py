"""Groups a query's matches into entries: each call with its results and scans."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gatewright.audit.index.index import Index
from gatewright.audit.index.query import Query, decision_of
from gatewright.audit.reader import Receipt

_PAGE = 256


class Entry(NamedTuple):
    receipt: Receipt
    sequels: list[Receipt]  # a decision's results and scans
    answers: list[Receipt]  # what became of its approval


def entries(index: Index, query: Query, last: int | None = None) -> Iterator[Entry]:
    """Yields the entries that match a query.

    Oldest first. A result or scan is an entry of its own only if it matches and its decision does not.
    """
    after = 0
    if last is not None:
        newest = (receipt for page in _pages(index, query, None, newest_first=True) for receipt in page)
        oldest = deque(islice(newest, last), maxlen=1)
        if not oldest:
            return
        after = oldest[0].seq - 1
    for page in _pages(index, query, after, newest_first=False):
        related = index.related(page)
        for receipt in page:
            found = related.get(receipt.seq, [])
            answers = [each for each in found if each.kind == "approval"]
            yield Entry(receipt, [each for each in found if each.kind != "approval"], answers)


def _pages(index: Index, query: Query, after: int | None, *, newest_first: bool) -> Iterator[list[Receipt]]:
    before = None
    while page := index.find(query, before=before, after=after, limit=_PAGE, newest_first=newest_first):
        here = {receipt.seq: receipt for receipt in page}
        yield [receipt for receipt in page if not _follows_a_match(index, query, receipt, here)]
        if len(page) < _PAGE:
            return
        before, after = (page[-1].seq, after) if newest_first else (before, page[-1].seq)


def _follows_a_match(index: Index, query: Query, receipt: Receipt, here: dict[int, Receipt]) -> bool:
    seq = decision_of(receipt)
    if seq is None:
        return False
    decision = here.get(seq) or index.get(seq)
    return decision is not None and decision.kind == "decision" and query.matches(decision)
