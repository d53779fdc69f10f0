"""Threads that scan reported results. They are not the loop's own, for which its end would wait."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

LONG_REPORT = 64 << 10
SCANS_AT_ONCE = 2  # of long reports, and as many of short ones, which so never wait behind a long one


class Scans:
    def __init__(self) -> None:
        self._lanes = [ThreadPoolExecutor(SCANS_AT_ONCE) for _ in ("short", "long")]
        self._open: set[Future[None]] = set()

    @property
    def is_scanning(self) -> bool:
        return bool(self._open)

    async def run(self, scan: Callable[[], None], size: int) -> None:
        self._open.add(future := self._lanes[size > LONG_REPORT].submit(scan))
        future.add_done_callback(self._open.discard)
        await asyncio.wrap_future(future)
