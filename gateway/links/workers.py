"""Threads for scans that would stall a poll loop, and a pipe that wakes it when one is done."""

import os
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from gatewright.gateway.mcp import Scan

# Each size of text has threads of its own, so that a short one never queues behind a long one.
LANES = (16 << 10, 512 << 10)
THREADS_PER_LANE = 2
IDLE_SECONDS = 1  # after which the memory that scans have freed goes back to the system
SWITCH_SECONDS = 0.0005
"""The loop waits this long for a busy worker after each system call. Python's default is ten times more."""


class Workers:
    """The relay limits how many scans are waiting."""

    def __init__(self) -> None:
        self._lanes: dict[int, SimpleQueue[Scan]] = {}
        self._done: SimpleQueue[Scan] = SimpleQueue()
        self.busy = 0
        self.fd, self._waker = os.pipe()
        os.set_blocking(self._waker, False)

    def submit(self, scan: Scan) -> None:
        size = scan.inspection.unscanned_length
        lane = sum(size > limit for limit in LANES)
        if lane not in self._lanes:
            from gatewright.gateway.system import allocator  # ctypes would slow the start

            allocator.share_one_arena()
            sys.setswitchinterval(SWITCH_SECONDS)
            self._lanes[lane] = SimpleQueue()
            for _ in range(THREADS_PER_LANE):
                threading.Thread(target=self._work, args=[self._lanes[lane]], daemon=True).start()
        self.busy += 1
        self._lanes[lane].put(scan)

    def collect(self) -> list[Scan]:
        """The scans that have ended. Call it when `fd` is readable."""
        os.read(self.fd, 1 << 16)
        scans = []
        with suppress(Empty):
            while True:
                scans.append(self._done.get_nowait())
        self.busy -= len(scans)
        return scans

    def _work(self, lane: SimpleQueue[Scan]) -> None:
        from gatewright.gateway.system import allocator

        while True:
            self._run(lane.get())  # in a frame of its own, so that an idle thread holds no text
            with suppress(Empty):
                while True:
                    self._run(lane.get(timeout=IDLE_SECONDS))
            allocator.give_back()

    def _run(self, scan: Scan) -> None:
        scan.inspection.scan()
        self._done.put(scan)
        with suppress(BlockingIOError):  # a full pipe will wake the loop as well
            os.write(self._waker, b"\0")
