"""Tells a reader that receipts are missing, without verifying the log."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gatewright.audit import latest, loss
from gatewright.audit.errors import NoLog, unusable_log
from gatewright.audit.index.index import Index
from gatewright.audit.index.query import Query

MAX_LOSSES = 5


def refresh_and_find_losses(home: Path, index: Index, progress: Callable[[int, int], None]) -> list[str]:
    """Brings the index up to date, and says what was lost that nobody has signed for. Raises LogError."""
    try:
        kept = latest.read(latest.path_in(home))  # first, so that the log can only be longer
    except OSError as error:
        raise unusable_log(error, home) from error
    with suppress(NoLog):
        index.refresh(progress)
    # An acknowledgement names every loss that is open before it.
    signed = _last_seq(index, Query(kind=loss.ACKNOWLEDGEMENT))
    found = index.find(Query(kind=loss.KIND), after=signed, limit=MAX_LOSSES)
    losses = [str(receipt.fields.get("why")) for receipt in found]
    ends = _last_seq(index, Query())
    if kept and kept.seq > ends:
        losses.append(loss.describe(kept.seq, ends))
    return losses


def _last_seq(index: Index, query: Query) -> int:
    return next((receipt.seq for receipt in index.find(query, limit=1, newest_first=True)), 0)
