"""Runs inside a sandbox: makes the sandbox's own pseudo-terminal the controlling one, and starts the program.

    job_control.py CHANNEL COMMAND...

It does a shell's part. When the program stops, as on Ctrl-Z, it writes a byte to the descriptor CHANNEL, and
continues the program when one comes back. It may use only the standard library.
"""

import fcntl
import os
import signal
import sys
import termios
from contextlib import suppress

_STDOUT = 1
_PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


def main(channel: int, command: list[str]) -> int:
    if os.getsid(0) != os.getpid():
        os.setsid()
    fcntl.ioctl(_STDOUT, termios.TIOCSCTTY, 0)
    os.set_inheritable(channel, False)
    signal.pthread_sigmask(signal.SIG_BLOCK, [*_PASSED_ON, signal.SIGTTOU])
    child = os.fork()
    if child == 0:
        _become(command)
    with suppress(OSError):  # the child does the same, and either may be first
        os.setpgid(child, child)
    for number in (*_PASSED_ON, signal.SIGTSTP):
        signal.signal(number, lambda number, _: _signal(child, number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _PASSED_ON)
    while True:
        _, status = os.waitpid(child, os.WUNTRACED)
        if not os.WIFSTOPPED(status):
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        os.write(channel, b"\0")
        os.read(channel, 1)
        _signal(child, signal.SIGCONT)


def _signal(group: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, number)


def _become(command: list[str]) -> None:
    os.setpgid(0, 0)
    os.tcsetpgrp(_STDOUT, os.getpid())
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):  # Python has changed these
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    if os.environ.get("LC_CTYPE") == "C.UTF-8" and "LANG" not in os.environ:
        del os.environ["LC_CTYPE"]  # Python's own addition
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"gatewright: cannot start {command[0]!r}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
