"""Tries the state and the log on a thread of its own, so that a hung database stalls no other route."""

import asyncio
import queue
import threading
from contextlib import suppress

from gatewright.audit import Log
from gatewright.gateway import storage
from gatewright.gateway.gate.ruling import cause_of
from gatewright.gateway.system import diagnostics

PATIENCE_SECONDS = 0.8
"""A kubelet waits for one second."""


class Readiness:
    def __init__(self, log: Log) -> None:
        self.problem: str | None = None
        """As of the last `look`. It names no cause, since anyone may ask."""
        self._log, self._store, self._loop = log, storage.open_store(), asyncio.get_running_loop()
        self._trial: asyncio.Future[str | None] | None = None
        self._wanted: queue.SimpleQueue[asyncio.Future[str | None]] = queue.SimpleQueue()
        self._cause: str | None = None
        threading.Thread(target=self._work, daemon=True).start()

    async def look(self) -> str | None:
        """However many ask, one trial runs at a time."""
        if self._trial is None or self._trial.done():
            self._trial = self._loop.create_future()
            self._wanted.put(self._trial)
        done, _ = await asyncio.wait([self._trial], timeout=PATIENCE_SECONDS)
        self.problem = done.pop().result() if done else "the state or the log does not answer"
        return self.problem

    def _work(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while True:
                self._loop.call_soon_threadsafe(self._wanted.get().set_result, self._try())

    def _try(self) -> str | None:
        problem = "the state cannot be read"
        try:
            self._store.refresh()
            self._store.check()
            problem = "the log cannot be written"
            self._log.check()
        except Exception as error:
            if (cause := cause_of(error)) != self._cause:
                diagnostics.warn("not ready", cause=cause)
            self._cause = cause
            return problem
        if self._cause:
            diagnostics.info("ready again")
        self._cause = None
        return None
