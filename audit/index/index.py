"""The index of a log. It holds places and sums; every receipt that it gives is read from the log."""

import sqlite3
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, TypeVar

from gatewright.audit import segments
from gatewright.audit.errors import BadRecord, LogError, NoLog, unusable_log
from gatewright.audit.index import building, lookups, totals
from gatewright.audit.index.building import MAX_SEQ, Progress, Stale
from gatewright.audit.index.query import Query
from gatewright.audit.index.store import Store
from gatewright.audit.reader import Receipt

T = TypeVar("T")

_EVERYTHING = Query()


class Index:
    """Searches and counts a log's receipts.

    Answers as of the last `refresh`, which the first question implies. Threads may share one.

    With no log, every answer is empty. Where `home` is read-only, the log is scanned into a temporary file.
    """

    def __init__(self, home: Path) -> None:
        self._folder = segments.folder_in(home)
        self._store = Store(home / "index")
        self._thread_lock = threading.RLock()
        self._is_open = False

    def refresh(self, progress: Progress | None = None) -> None:
        """Catch up with the log, telling `progress` the bytes done and the bytes to do.

        Raises NoLog; or BadRecord at a line that is no receipt, and then answers for what precedes it.
        """
        self._refresh(progress, afresh=False)

    def exists(self) -> bool:
        return self._store.exists()

    def can_be_kept(self) -> bool:
        """Whether the index can be saved. If not, a `Reader` answers a single question sooner."""
        return self._folder.is_dir() and self._store.is_writable()

    def find(
        self,
        query: Query = _EVERYTHING,
        *,
        before: int | None = None,
        after: int | None = None,
        limit: int = 100,
        newest_first: bool = False,
    ) -> list[Receipt]:
        """The first `limit` matches whose seq lies strictly between `after` and `before`."""
        low, high = _bounds(after, before)

        def first_matches(db: sqlite3.Connection) -> list[Receipt]:
            matches = lookups.matching(db, self._folder, query, low, high, newest_first=newest_first)
            return list(islice(matches, limit))

        return self._ask(first_matches) or []

    def find_calls(
        self, query: Query, *, before: int | None = None, after: int | None = None, limit: int = 100
    ) -> list[Receipt]:
        """The newest decisions that match, by themselves or with their results and scans."""
        low, high = _bounds(after, before)
        return self._ask(lambda db: [*islice(lookups.calls(db, self._folder, query, low, high), limit)]) or []

    def newest(self, query: Query, count: int) -> list[Receipt]:
        return self.find(query, limit=count, newest_first=True)

    def get(self, seq: int) -> Receipt | None:
        return next(iter(self.find(after=seq - 1, before=seq + 1)), None)

    def related(self, decisions: Iterable[Receipt]) -> dict[int, list[Receipt]]:
        """By each decision's seq: its results and scans, and the answers to its approval, oldest first."""
        wanted = [receipt for receipt in decisions if receipt.kind == "decision"]

        def gather(db: sqlite3.Connection) -> dict[int, list[Receipt]]:
            found = lookups.sequels(db, self._folder, wanted)
            for decision in wanted:
                approval = decision.fields.get("approval")
                if isinstance(approval, str):
                    answers = lookups.answers(db, self._folder, approval)
                    found[decision.seq] = sorted(found[decision.seq] + answers, key=lambda each: each.seq)
            return found

        return self._ask(gather) or {decision.seq: [] for decision in wanted}

    def answers(self, approval: str) -> list[Receipt]:
        """What became of an approval, which another log may have asked for."""
        return self._ask(lambda db: lookups.answers(db, self._folder, approval)) or []

    def verdicts(
        self, *, since: str | None = None, until: str | None = None, seconds: int = 3600
    ) -> list[totals.Bucket]:
        """Decisions by bucket of so many `seconds`, less empty ones. The span widens to whole minutes."""
        return self._ask(lambda db: totals.verdicts(db, since, until, seconds)) or []

    def interruptions(
        self, *, since: str | None = None, until: str | None = None, limit: int = 10
    ) -> list[totals.Interruptions]:
        """The rules that asked or denied most. The span is widened to whole minutes."""
        return self._ask(lambda db: totals.interruptions(db, since, until, limit)) or []

    def sessions(
        self, *, name: str | None = None, limit: int = 100, offset: int = 0
    ) -> list[totals.SessionTotals]:
        """The most recently active first; or the one of that `name`."""
        return self._ask(lambda db: totals.sessions(db, name, limit, offset)) or []

    def names(self, member: Literal["server", "tool", "rule", "kind"], *, limit: int = 500) -> list[str]:
        """The distinct values of a member, in order."""
        return self._ask(lambda db: totals.names(db, member, limit)) or []

    def close(self) -> None:
        with self._thread_lock:
            self._store.close()
            self._is_open = False

    def _refresh(self, progress: Progress | None, *, afresh: bool) -> None:
        with self._thread_lock:
            try:
                if not segments.listing(self._folder):
                    self.close()
                    raise NoLog(self._folder)
                with self._store.turn():
                    if not afresh:
                        with suppress(Stale, sqlite3.DatabaseError, FileNotFoundError):
                            return self._catch_up(progress)
                    self._store.discard()
                    return self._catch_up(progress)
            except OSError as error:
                raise unusable_log(error, self._folder) from error
            except (Stale, sqlite3.DatabaseError) as error:
                self.close()
                raise self._failed(error) from error

    def _catch_up(self, progress: Progress | None) -> None:
        self._store.open()
        self._is_open = True
        building.catch_up(self._store.db, segments.listing(self._folder), progress)

    def _ask(self, question: Callable[[sqlite3.Connection], T]) -> T | None:
        """The answer, from a new index if this one proves wrong; None if there is no log."""
        with self._thread_lock:
            failure: Exception = Stale()
            for attempt in range(3):  # as it stands; caught up; rebuilt
                try:
                    if attempt or not self._is_open:
                        with suppress(BadRecord):
                            self._refresh(None, afresh=attempt == 2)
                    return question(self._store.db)
                except NoLog:
                    return None
                except (Stale, sqlite3.DatabaseError) as error:
                    failure = error
                except OSError as error:
                    raise unusable_log(error, self._folder) from error
            raise self._failed(failure) from failure

    def _failed(self, error: Exception) -> LogError:
        if isinstance(error, Stale):
            return LogError(f"{self._folder} was cut or replaced while being read. Read it again.")
        return LogError(f"cannot index {self._folder}: {error}. Check that its disk has room.")


def _bounds(after: int | None, before: int | None) -> tuple[int, int]:
    low = 1 if after is None else max(after + 1, 1)
    high = MAX_SEQ if before is None else min(before - 1, MAX_SEQ)
    return low, high
