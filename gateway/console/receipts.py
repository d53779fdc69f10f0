"""All that the console reads from the log and from the archive of policies. Any thread may ask."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from audit import BadRecord, Index, LogError, NoLog, Query, verify_receipt
from gateway.console.causes import stopping_causes
from gateway.console.entries import Entry
from gateway.workbench.explanation import Explanation, explain_recorded
from gateway.workbench.reproduction import Replay, Reproduction

PATIENCE_SECONDS = 0.25  # for the index to catch up, and again for the solver


class Indexing(Exception):
    def __init__(self, percent: int) -> None:
        self.percent = percent


class Receipts:
    def __init__(self, home: Path) -> None:
        self._home, self._index = home, Index(home)
        self._reproduction, self._solving = Reproduction(home), threading.Lock()
        self._indexer, self._starting = threading.Thread(), threading.Lock()
        self._fault: LogError | None = None
        self._percent = self._unfinished = 0
        self.verdicts, self.interruptions = self._index.verdicts, self._index.interruptions
        self.sessions, self.names = self._index.sessions, self._index.names

    def catch_up(self) -> str:
        """Comes before any question. Returns why only a part of the log can be shown, if that is so.

        Raises `LogError`, or `Indexing` while a long log is still being read in the background.
        """
        with self._starting:
            if not self._indexer.is_alive():
                self._indexer = threading.Thread(target=self._refresh, daemon=True)
                self._indexer.start()
            indexer = self._indexer
        indexer.join(PATIENCE_SECONDS)
        if indexer.is_alive():
            raise Indexing(self._percent)
        if self._fault and not isinstance(self._fault, BadRecord):
            raise LogError(str(self._fault))
        return str(self._fault or "")

    def warm_up(self) -> None:
        """Starts the index and the solver while the person is still reaching for the link."""
        with suppress(Indexing, LogError):
            self.catch_up()
            for entry in self.latest(Query(kind="decision"), 1):
                self.explanation(entry)

    def stamp(self) -> object:
        """Changes whenever a page might."""
        try:
            damage = self.catch_up()
            return damage, self._unfinished, [r.seq for r in self._index.find(limit=1, newest_first=True)]
        except (Indexing, LogError) as error:
            return repr(error)

    def latest(self, query: Query, limit: int, *, before: int | None = None, after: int = 0) -> list[Entry]:
        """The newest first."""
        found = self._index.find(query, before=before, after=after, limit=limit, newest_first=True)
        related = self._index.related(found)
        return [Entry(receipt, related.get(receipt.seq, ())) for receipt in found]

    def get(self, seq: int) -> Entry | None:
        return next(iter(self.latest(Query(), 1, before=seq + 1, after=seq - 1)), None)

    def fault_in(self, entry: Entry) -> str:
        """What is wrong with its signature or its link to the receipt before it, if anything."""
        try:
            line = verify_receipt(self._home, entry.seq)
        except LogError as error:
            return error.why if isinstance(error, BadRecord) else str(error)
        return "" if line == entry.line else "another line stands at its place in the log"

    def explanation(self, entry: Entry) -> Explanation | None:
        return explain_recorded(self._home, entry.fields)

    def causes(self, entries: Sequence[Entry]) -> tuple[dict[int, list[str]], bool]:
        """By seq, the labels and flow flags that stopped each call; and whether there was time for all.

        The solver's answers are kept, and the stamp changes, so the next refresh gets further.
        """
        found: dict[int, list[str]] = {}
        with self._solving:
            deadline = time.monotonic() + PATIENCE_SECONDS
            for entry in entries:
                if entry.verdict in ("ask", "deny") and entry.suspects:
                    if time.monotonic() > deadline:
                        self._unfinished += 1
                        return found, False
                    if not isinstance(policy := self._reproduction.policy(entry.text("policy")), Replay):
                        found[entry.seq] = stopping_causes(policy, entry)
        return found, True

    def _refresh(self) -> None:
        try:
            with suppress(NoLog):
                self._index.refresh(self._progress)
            self._fault = None
        except LogError as error:
            self._fault = error

    def _progress(self, done: int, total: int) -> None:
        self._percent = 100 * done // max(total, 1)
