"""Checking batches on every core, with the results in the log's order."""

import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING

from gatewright.audit.errors import BadRecord, LogError
from gatewright.audit.verification.batches import Batch, Check, Checked, check_batch

if TYPE_CHECKING:
    from concurrent.futures import Future

POOL_FROM_BYTES = 8 * 1024 * 1024  # below this, starting the workers costs more than they save
_MAX_WAITING_BYTES = 32 * 1024 * 1024

Results = Generator[tuple[Batch, Checked], None, None]

_check: Check | None = None  # in a worker


def checked(batches: Iterable[Batch | BadRecord], check: Check | None, size: int) -> Results:
    """Checks the batches, and yields their results in order.

    Raises the first BadRecord by its place in the log, whichever was found first.
    """
    if size >= POOL_FROM_BYTES and (count := cores()) > 1:
        yield from _in_pool(batches, check, count)
        return
    for batch in batches:
        if isinstance(batch, BadRecord):
            raise batch
        yield batch, check_batch(batch, check)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_pool(batches: Iterable[Batch | BadRecord], check: Check | None, count: int) -> Results:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # Not `fork`: the caller may have threads, or hold a lock on the log.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _start_worker, (check,))
    waiting: deque[tuple[Batch, Future[Checked]]] = deque()
    waiting_bytes = 0
    fault = None
    try:
        for batch in batches:
            if isinstance(batch, BadRecord):
                fault = batch
                break
            # A worker inherits this mask, so from its first instruction Ctrl-C is ours alone to handle.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                waiting.append((batch, pool.submit(_work, batch)))
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            waiting_bytes += sum(map(len, batch.lines))
            while len(waiting) > 3 * count or waiting_bytes > _MAX_WAITING_BYTES:
                oldest, future = waiting.popleft()
                waiting_bytes -= sum(map(len, oldest.lines))
                yield oldest, future.result()
        for oldest, future in waiting:
            yield oldest, future.result()
    except BrokenProcessPool:
        raise LogError(
            "a worker process ended before its work was done, so the log was not verified. "
            "Check that there is free memory, and try again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
    if fault:
        raise fault


def _start_worker(check: Check | None) -> None:
    global _check
    _check = check
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    parent = parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _work(batch: Batch) -> Checked:
    return check_batch(batch, _check)
