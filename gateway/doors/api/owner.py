"""A thread that owns the gates, since they are for one thread, and that keeps their policy fresh."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from gatewright.gateway.gate.checks import Checks
from gatewright.gateway.gate.gates import TICK_SECONDS, Gates

_T = TypeVar("_T")


class Owner:
    """Raises what opening the gates does."""

    def __init__(self, policy: str | None) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[Checks], Any], Future[Any]] | None] = SimpleQueue()
        self._lock, self._is_closed, self._pid = threading.Lock(), False, os.getpid()
        opened: Future[None] = Future()
        self._thread = threading.Thread(
            target=self._own, args=(policy, opened), name="gatewright", daemon=True
        )
        self._thread.start()
        opened.result()

    def run(self, job: Callable[[Checks], _T]) -> _T:
        if os.getpid() != self._pid:
            raise RuntimeError("a Gatekeeper does not survive a fork. Make one in each process.")
        answer: Future[_T] = Future()
        with self._lock:
            if self._is_closed:
                raise RuntimeError("this Gatekeeper is closed")
            self._jobs.put((job, answer))
        return answer.result()

    def close(self) -> None:
        if os.getpid() == self._pid:
            with self._lock:
                self._is_closed = True
                self._jobs.put(None)
            if threading.current_thread() is not self._thread:  # the garbage collector may call from it
                self._thread.join()

    def _own(self, policy: str | None, opened: Future[None]) -> None:
        try:
            gates = Gates(policy)
        except Exception as error:
            opened.set_exception(error)
            return
        with gates, closing(Checks(gates)) as checks:
            opened.set_result(None)
            while self._work(checks, time.monotonic() + TICK_SECONDS):
                gates.tick()

    def _work(self, checks: Checks, until: float) -> bool:
        """False once it has been closed."""
        with suppress(Empty):
            while (left := until - time.monotonic()) > 0:
                if (entry := self._jobs.get(timeout=left)) is None:
                    return False
                job, answer = entry
                try:
                    answer.set_result(job(checks))
                except Exception as error:
                    answer.set_exception(error)
        return True
