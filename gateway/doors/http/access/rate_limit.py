"""Limits each caller's request rate, by the generic cell rate algorithm (one timestamp a caller)."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

MAX_CALLERS = 16_384


class RateLimiter:
    def __init__(self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval = 1 / per_second
        self._burst_seconds = (burst - 1) / per_second
        self._clock = clock
        self._due: OrderedDict[str, float] = OrderedDict()

    def wait(self, caller: str) -> int:
        """Counts a request and returns 0, or returns the seconds until one would be allowed."""
        now = self._clock()
        due = max(self._due.get(caller, now), now)
        early = due - self._burst_seconds - now
        if early > 1e-9:
            return math.ceil(early)
        self._due[caller] = due + self._interval
        self._due.move_to_end(caller)
        if len(self._due) > MAX_CALLERS:
            self._due.popitem(last=False)
        return 0
