"""Thread pools that scan reported results. The loop's default executor would make shutdown wait for them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

LONG_REPORT = 64 << 10
SCANS_AT_ONCE = 2  # of long reports, and as many of short ones, which so never wait behind a long one


class Scans:
    def __init__(self) -> None:
        self._short = ThreadPoolExecutor(SCANS_AT_ONCE)
        self._long = ThreadPoolExecutor(SCANS_AT_ONCE)
        self._open: set[Future[None]] = set()

    @property
    def is_scanning(self) -> bool:
        return bool(self._open)

    async def run(self, scan: Callable[[], None], size: int) -> None:
        pool = self._long if size > LONG_REPORT else self._short
        future = pool.submit(scan)
        self._open.add(future)
        future.add_done_callback(self._open.discard)
        await asyncio.wrap_future(future)
