"""How often each caller may come, by the generic cell rate algorithm: one number for each."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

MAX_CALLERS = 16_384


class Rates:
    def __init__(self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval, self._credit, self._clock = 1 / per_second, (burst - 1) / per_second, clock
        self._due: OrderedDict[str, float] = OrderedDict()

    def wait(self, caller: str) -> int:
        """Zero, and the request is counted. Or the seconds until it would be."""
        now = self._clock()
        due = max(self._due.get(caller, now), now)
        if (early := due - self._credit - now) > 1e-9:
            return math.ceil(early)
        self._due[caller] = due + self._interval
        self._due.move_to_end(caller)
        if len(self._due) > MAX_CALLERS:
            self._due.popitem(last=False)
        return 0
