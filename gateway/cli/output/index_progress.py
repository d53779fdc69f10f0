"""Shows progress while the log's index is built."""

import sys
from collections.abc import Callable

_WORTH_TELLING_BYTES = 16 * 1024 * 1024


def progress() -> Callable[[int, int], None]:
    """A terminal gets one line that is redrawn; anything else gets a line for each tenth."""
    told = -1

    def tell(done: int, total: int) -> None:
        nonlocal told
        if total < _WORTH_TELLING_BYTES:
            return
        percent = 100 * done // total
        line = f"gatewright: indexing the log: {percent}%"
        if sys.stderr.isatty():
            print("\r\x1b[K" if done == total else f"\r{line}", end="", file=sys.stderr, flush=True)
        elif percent // 10 > told:
            told = percent // 10
            print(line, file=sys.stderr)

    return tell
