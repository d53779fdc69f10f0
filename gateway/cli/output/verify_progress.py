"""Shows a verification's progress on a terminal's stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PAUSE_SECONDS = 0.25
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress() -> Iterator[Callable[[int, int], None] | None]:
    """A quick verification shows nothing, and a slow one leaves nothing behind."""
    began = drawn = time.monotonic()

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        if (now := time.monotonic()) - drawn >= _PAUSE_SECONDS and done:
            drawn, left = now, (now - began) * (total - done) / done
            text = f"Verifying: {done / total:.0%} of {total / 2**20:,.0f} MiB, about {left:.0f} s left"
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)

    try:
        yield draw if sys.stderr.isatty() else None
    finally:
        if drawn != began:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
