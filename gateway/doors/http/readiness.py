"""Checks that the state and the log work, on a thread of its own so that a hung database stalls no route."""

import asyncio
import queue
import threading
from contextlib import suppress

from gatewright.audit import Log
from gatewright.gateway import storage
from gatewright.gateway.gate import cause_of
from gatewright.gateway.system import diagnostics

PATIENCE_SECONDS = 0.8
"""A kubelet waits for one second."""


class Readiness:
    def __init__(self, log: Log) -> None:
        self.problem: str | None = None
        """The result of the last check. It names no cause, since anyone may ask."""
        self._log = log
        self._store = storage.open_store()
        self._loop = asyncio.get_running_loop()
        self._probe: asyncio.Future[str | None] | None = None
        self._requests: queue.SimpleQueue[asyncio.Future[str | None]] = queue.SimpleQueue()
        self._cause: str | None = None
        threading.Thread(target=self._work, daemon=True).start()

    async def check(self) -> str | None:
        """Returns the problem, or None if the gateway is ready. Concurrent callers share one probe."""
        if self._probe is None or self._probe.done():
            self._probe = self._loop.create_future()
            self._requests.put(self._probe)
        done, _ = await asyncio.wait([self._probe], timeout=PATIENCE_SECONDS)
        if done:
            self.problem = done.pop().result()
        else:
            self.problem = "the state or the log does not answer"
        return self.problem

    def _work(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while True:
                probe = self._requests.get()
                self._loop.call_soon_threadsafe(probe.set_result, self._check_state_and_log())

    def _check_state_and_log(self) -> str | None:
        problem = "the state cannot be read"
        try:
            self._store.refresh()
            self._store.check()
            problem = "the log cannot be written"
            self._log.check()
        except Exception as error:
            cause = cause_of(error)
            if cause != self._cause:
                diagnostics.warn("not ready", cause=cause)
            self._cause = cause
            return problem
        if self._cause:
            diagnostics.info("ready again")
        self._cause = None
        return None
