"""Turns signals into bytes on a pipe, so that a poll loop handles them between frames."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@contextmanager
def signal_pipe(numbers: Sequence[int] = STOP_SIGNALS) -> Iterator[int]:
    """A descriptor that gives the number of each of these signals, and of SIGCHLD, as one byte."""
    with ExitStack() as undo:
        reader, writer = os.pipe()
        for fd in (reader, writer):
            undo.callback(os.close, fd)
            os.set_blocking(fd, False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer, warn_on_full_buffer=False))
        for number in (*numbers, signal.SIGCHLD):
            undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield reader
