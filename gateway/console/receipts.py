"""All that the console reads from the logs and from the archives of policies. Any thread may ask."""

import functools
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from gatewright.audit import BadRecord, LogError, Query, verify_receipt
from gatewright.errors import GatewrightError
from gatewright.gateway.console.causes import stopping_causes
from gatewright.gateway.console.entries import Entry
from gatewright.gateway.console.indexes import Indexes
from gatewright.gateway.console.positions import Position
from gatewright.gateway.console.replica_status import ReplicaStatus
from gatewright.gateway.storage.fleet.chain import Chain
from gatewright.gateway.storage.fleet.replicas import others
from gatewright.gateway.workbench.explanation import Explanation, explain_recorded
from gatewright.gateway.workbench.reproduction import Replay, Reproduction

PATIENCE_SECONDS = 0.25  # for the replicas, for the indexes to catch up, and for the solver


class Indexing(GatewrightError):
    def __init__(self, percent: int) -> None:
        self.percent = percent


class Receipts:
    def __init__(self, replicas: Callable[[], list[Chain]]) -> None:
        self.roster, self.logs = ReplicaStatus(replicas), Indexes()
        self._reproduction, self._solving = functools.lru_cache(maxsize=16)(Reproduction), threading.Lock()
        self._indexer, self._starting = threading.Thread(), threading.Lock()
        self._faults: list[LogError] = []
        self._percent = self._unfinished = 0

    def catch_up(self) -> str:
        """Comes before any question. Returns why only a part of a log can be shown, if that is so.

        Raises `LogError`, or `Indexing` while a long log is still being read in the background.
        """
        self.roster.renew(PATIENCE_SECONDS)
        if (replicas := self.roster.replicas) is None:
            raise LogError(self.roster.fault) if self.roster.fault else Indexing(0)
        with self._starting:
            if not self._indexer.is_alive():
                self._indexer = threading.Thread(target=self._refresh, args=[replicas], daemon=True)
                self._indexer.start()
            indexer = self._indexer
        indexer.join(PATIENCE_SECONDS)
        if indexer.is_alive():
            raise Indexing(self._percent)
        for fault in (faults := self._faults):
            if not isinstance(fault, BadRecord):
                raise LogError(str(fault))
        return "; ".join(map(str, faults))

    def warm_up(self) -> None:
        """Starts the index and the solver while the person is still reaching for the link."""
        with suppress(Indexing, LogError):
            self.catch_up()
            for entry in self.logs.latest(Query(kind="decision"), 1):
                self.explanation(entry)

    def stamp(self) -> object:
        """Changes whenever a page might."""
        try:
            damage = self.catch_up()
            heads = [(replica, head and head.seq) for replica, head in self.logs.heads()]
            return damage, self.logs.losses, self.roster.fault, self._unfinished, heads
        except (Indexing, LogError) as error:
            return repr(error)

    def fault_in(self, entry: Entry) -> str:
        """What is wrong with its signature or its link to the receipt before it, if anything."""
        try:
            line = verify_receipt(entry.replica.home, entry.seq)
        except LogError as error:
            return error.why if isinstance(error, BadRecord) else str(error)
        return "" if line == entry.receipt.line else "another line stands at its place in the log"

    def explanation(self, entry: Entry) -> Explanation | None:
        rest = others(entry.replica, self.roster.replicas or [])
        return explain_recorded(entry.replica.home, entry.fields, rest)

    def causes(self, entries: Sequence[Entry]) -> tuple[dict[Position, list[str]], bool]:
        """The labels and flow flags that stopped each call; and whether there was time for all.

        The solver's answers are kept, and the stamp changes, so the next refresh gets further.
        """
        found: dict[Position, list[str]] = {}
        with self._solving:
            deadline = time.monotonic() + PATIENCE_SECONDS
            for entry in entries:
                if entry.verdict in ("ask", "deny") and entry.suspects:
                    if time.monotonic() > deadline:
                        self._unfinished += 1
                        return found, False
                    policy = self._reproduction(entry.replica.home).policy(entry.text("policy"))
                    if not isinstance(policy, Replay):
                        found[entry.place] = stopping_causes(policy, entry)
        return found, True

    def _refresh(self, replicas: list[Chain]) -> None:
        self._faults = self.logs.refresh(replicas, self._progress)

    def _progress(self, done: int, total: int) -> None:
        self._percent = 100 * done // max(total, 1)
