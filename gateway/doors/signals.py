"""Turns signals into bytes on a pipe, so that a poll loop handles them between frames."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@contextmanager
def signal_pipe() -> Iterator[int]:
    """A descriptor that gives the number of each stop signal, and of SIGCHLD, as one byte."""
    with ExitStack() as undo:
        reader, writer = os.pipe()
        for fd in (reader, writer):
            undo.callback(os.close, fd)
            os.set_blocking(fd, False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer, warn_on_full_buffer=False))
        for number in (*STOP_SIGNALS, signal.SIGCHLD):
            undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield reader
