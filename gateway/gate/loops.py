"""Notices an agent that keeps making one call that keeps being refused, or keeps failing."""

import time
from collections import deque
from collections.abc import Callable

MAX_REPEATS = 10
WITHIN_SECONDS = 60
MAX_CALLS = 256


class Loops:
    """In one process: a loop goes through one server, and is over long before a restart."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._setbacks: dict[str, deque[float]] = {}

    def note(self, digest: str) -> int:
        """The call came to nothing again. Says how many times that makes of late."""
        times = self._setbacks.pop(digest, None) or deque(maxlen=MAX_REPEATS)
        times.append(self._clock())
        self._setbacks[digest] = times
        if len(self._setbacks) > MAX_CALLS:
            del self._setbacks[next(iter(self._setbacks))]
        return self.count(digest)

    def count(self, digest: str) -> int:
        if (times := self._setbacks.get(digest)) is None:
            return 0
        since = self._clock() - WITHIN_SECONDS
        return sum(at > since for at in times)

    def forget(self) -> None:
        """Something has changed, so the same call may now go differently."""
        self._setbacks.clear()
