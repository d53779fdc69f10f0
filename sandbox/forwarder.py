"""Runs inside a sandbox: carries a loopback port to the egress door's socket, and starts the program.

    forwarder.py PORT SOCKET FILTER COMMAND...

FILTER is a seccomp program in hex, or empty. It binds the command and not the forwarder.
`sandbox.forwarding` brings this file in with an interpreter, so it may use only the standard library.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from threading import Thread, stack_size

_PR_SET_DUMPABLE = 4
_PR_SET_SECCOMP = 22
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2


def main(port: str, door: str, rules: str, *command: str) -> None:
    listener = socket.create_server(("127.0.0.1", int(port)), backlog=128)
    if rules:
        _prctl(_PR_SET_DUMPABLE, 0)  # keeps the program out of the forwarder's memory; exec undoes it
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        _become(command, bytes.fromhex(rules))
    elif os.fork() == 0:  # twice, so that the program has no child that it did not start
        _serve(listener, door)
    os._exit(0)


def _become(command: tuple[str, ...], rules: bytes) -> None:
    if rules:
        _install(rules)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would pass that on
        signal.signal(number, signal.SIG_DFL)
    if os.environ.get("LC_CTYPE") == "C.UTF-8" and "LANG" not in os.environ:
        del os.environ["LC_CTYPE"]  # Python's own addition
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"gatewright: cannot start {command[0]!r}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)


def _install(rules: bytes) -> None:
    import ctypes

    code = ctypes.create_string_buffer(rules)
    header = (ctypes.c_ulong * 2)(len(rules) // 8, ctypes.addressof(code))
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(header))


def _prctl(option: int, first: int, second: int = 0) -> None:
    import ctypes

    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), f"prctl {option} failed")


def _serve(listener: socket.socket, door: str) -> None:
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # or the program's peer would never see them close
        os.dup2(nothing, stream)
    stack_size(256 * 1024)
    while True:
        with suppress(OSError, RuntimeError):  # a connection past the limits is dropped
            Thread(target=_carry, args=(listener.accept()[0], door), daemon=True).start()


def _carry(inside: socket.socket, door: str) -> None:
    with suppress(OSError), inside, socket.socket(socket.AF_UNIX) as outside:
        inside.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        outside.connect(door)
        replies = Thread(target=_copy, args=(outside, inside), daemon=True)
        replies.start()
        _copy(inside, outside)
        replies.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(*sys.argv[1:])
