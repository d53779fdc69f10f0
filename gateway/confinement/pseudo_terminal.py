"""Gives a sandbox a terminal of its own, and relays it to the user's.

The sandbox never holds the user's terminal, so it cannot type into the shell, read what is typed there while
it is suspended, or leave the terminal's modes changed.
"""

import fcntl
import os
import select
import socket
import termios
import tty
from contextlib import ExitStack, suppress
from typing import Any

_STDOUT = 1
_CHUNK_BYTES = 65536


class PseudoTerminal:
    """Stands in for the terminal at this process's stdout."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._master, self._slave = os.openpty()
        cleanup.callback(os.close, self._master)
        cleanup.callback(os.close, self._slave)
        self._keyboard = _STDOUT
        if os.isatty(0):
            self._keyboard = 0
        ours, theirs = map(cleanup.enter_context, socket.socketpair())
        self._channel = ours
        self.channel = theirs.fileno()
        self._typed = b""
        self._modes: list[Any] | None = None  # the user's, while ours are in force
        self._is_open = True
        os.set_blocking(self._master, False)
        termios.tcsetattr(self._slave, termios.TCSANOW, termios.tcgetattr(_STDOUT))
        self.resize()
        cleanup.callback(self.release)

    def streams(self) -> list[int | None]:
        """The sandbox's stdin, stdout and stderr. One that is redirected stays as it is."""
        return [self._slave if os.isatty(stream) else None for stream in range(3)]

    def resize(self) -> None:
        with suppress(OSError):
            fcntl.ioctl(self._master, termios.TIOCSWINSZ, fcntl.ioctl(_STDOUT, termios.TIOCGWINSZ, bytes(8)))

    def relay(self, wake: int, patience: float) -> bool:
        """Carries what is ready, waiting at most until `wake` is readable. True if the program stopped."""
        self._take_keyboard()
        readers = [wake, self._master, self._channel.fileno()]
        if self._modes is not None and not self._typed:
            readers.append(self._keyboard)
        writers = [self._master] if self._typed else []
        readable, writable, _ = select.select(readers, writers, [], patience)
        if self._master in readable:
            self._show()
        if writable:
            with suppress(BlockingIOError):
                self._typed = self._typed[os.write(self._master, self._typed) :]
        if self._keyboard in readable:
            self._read_keys()
        return self._channel.fileno() in readable and bool(self._channel.recv(_CHUNK_BYTES))

    def release(self) -> None:
        """Shows what is left, and gives the user's terminal back as it was."""
        for _ in range(16):  # more than a terminal holds; something inside may still be writing
            if not self._show():
                break
        if self._modes is not None:
            # Unread input is dropped: it may be the terminal's answer to a question that the program printed.
            with suppress(termios.error):
                termios.tcsetattr(_STDOUT, termios.TCSAFLUSH, self._modes)
            self._modes = None

    def resume(self) -> None:
        self._take_keyboard()
        self.resize()
        self._channel.send(b"\0")

    def _take_keyboard(self) -> None:
        if self._modes is None and self._is_open and _is_foreground():
            with suppress(termios.error):
                modes = termios.tcgetattr(_STDOUT)
                tty.setraw(_STDOUT, termios.TCSADRAIN)
                self._modes = modes
                self.resize()

    def _read_keys(self) -> None:
        with suppress(OSError):
            self._typed = os.read(self._keyboard, _CHUNK_BYTES)
        if not self._typed:  # it has hung up
            self._is_open = False
            self.release()

    def _show(self) -> bool:
        try:
            output = os.read(self._master, _CHUNK_BYTES)
        except BlockingIOError:
            return False
        with suppress(OSError):  # it has hung up
            while output:
                select.select([], [_STDOUT], [])
                with suppress(BlockingIOError):
                    output = output[os.write(_STDOUT, output) :]
        return True


def _is_foreground() -> bool:
    try:
        return os.tcgetpgrp(_STDOUT) == os.getpgrp()
    except OSError:  # not our controlling terminal, so no shell competes for it
        return True
