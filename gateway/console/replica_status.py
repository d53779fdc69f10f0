"""Caches the replicas' status, so that a slow or absent database holds up no page."""

import threading
import time
from collections.abc import Callable

from gatewright.errors import UsageError
from gatewright.gateway.storage.fleet.chain import Chain, Standing
from gatewright.gateway.storage.fleet.replicas import standing

PAUSE_SECONDS = 0.5


class ReplicaStatus:
    def __init__(self, fetch: Callable[[], list[Chain]]) -> None:
        self.replicas: list[Chain] | None = None
        self.standings: dict[str, Standing] = {}  # by the log's id
        self.fault = ""  # why they may be out of date
        self._fetch, self._due = fetch, 0.0
        self._fetcher, self._starting = threading.Thread(), threading.Lock()

    def renew(self, patience: float) -> None:
        with self._starting:
            if self._fetcher.is_alive() or time.monotonic() < self._due:
                return
            fetcher = self._fetcher = threading.Thread(target=self._renew, daemon=True)
            fetcher.start()
        fetcher.join(patience)

    def _renew(self) -> None:
        try:
            replicas = self._fetch()
            self.standings = {replica.id: standing(replica) for replica in replicas}
            self.replicas, self.fault = replicas, ""
        except UsageError as error:
            self.fault = str(error)
        self._due = time.monotonic() + PAUSE_SECONDS
