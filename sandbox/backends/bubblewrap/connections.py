"""Lets a sandbox's processes use Unix sockets among themselves, and keeps the host's out of reach.

No mount stops a connection to a socket, and a seccomp filter cannot read an address. So the filter hands each
`connect` to this supervisor, which copies the address, checks it, and makes the call itself. Letting the
program's own call go on would give it time to change the address.
"""

import errno
import fcntl
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gatewright.sandbox.backends.bubblewrap import syscalls

_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_IS_VALID = 0x40082102
_REQUEST = struct.Struct("QIIiIQ6Q")  # struct seccomp_notif
_RESPONSE = struct.Struct("QqiI")
_CREDENTIALS = struct.Struct("iII")
_UNIX = struct.pack("H", socket.AF_UNIX)
_MAX_ADDRESS_BYTES = 128
_MAX_WAITING = 256
_LOW_HALF = 0x7FFFFFFF


@contextmanager
def supervising(scratch: list[Path]) -> Iterator[int]:
    """Yields the channel on which the forwarder offers its filter's listener.

    A socket may be reached if it lies in one of the `scratch` folders, which only the sandbox has.
    """
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        thread = threading.Thread(target=_supervise, args=(ours, theirs.fileno(), scratch), daemon=True)
        thread.start()
        try:
            yield theirs.fileno()
        finally:
            ours.shutdown(socket.SHUT_RDWR)
            thread.join()


def _supervise(channel: socket.socket, their_end: int, scratch: list[Path]) -> None:
    with suppress(OSError):
        asked, notes, _, _ = channel.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
        if not asked:
            return
        pid = _CREDENTIALS.unpack(notes[0][2])[0]
        try:
            os.close(_borrow(pid, their_end))
            devices = {os.stat(f"/proc/{pid}/root{folder}").st_dev for folder in scratch}
        except OSError:  # this system forbids it, so the program gets no Unix sockets
            channel.send(b"n")
            return
        channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 0)
        channel.send(b"y")
        for listener in socket.recv_fds(channel, 1, 1)[1]:
            with open(listener, "rb", buffering=0):
                _serve(listener, channel, devices)


def _serve(listener: int, channel: socket.socket, devices: set[int]) -> None:
    room = threading.Semaphore(_MAX_WAITING)
    poll = select.poll()
    poll.register(listener, select.POLLIN)
    poll.register(channel, select.POLLIN)
    while poll.poll() == [(listener, select.POLLIN)]:
        request = bytearray(_REQUEST.size)
        with suppress(OSError):  # the caller has been interrupted
            fcntl.ioctl(listener, _RECEIVE, request)
            if room.acquire(blocking=False):
                arguments = (os.dup(listener), bytes(request), devices, room)
                threading.Thread(target=_answer, args=arguments, daemon=True).start()
            else:
                _respond(listener, bytes(request), errno.EAGAIN)


def _answer(listener: int, request: bytes, devices: set[int], room: threading.Semaphore) -> None:
    try:
        _connect(listener, request, devices)
        _respond(listener, request, 0)
    except OSError as error:
        _respond(listener, request, error.errno or errno.EACCES)
    finally:
        os.close(listener)
        room.release()


def _respond(listener: int, request: bytes, error: int) -> None:
    with suppress(OSError):  # the caller has gone
        fcntl.ioctl(listener, _SEND, _RESPONSE.pack(_REQUEST.unpack(request)[0], 0, -error, 0))


def _connect(listener: int, request: bytes, devices: set[int]) -> None:
    _, thread, _, _, _, _, descriptor, pointer, size, *_ = _REQUEST.unpack(request)
    with ExitStack() as stack:
        borrowed = _borrow(thread, descriptor & _LOW_HALF)
        stack.callback(os.close, borrowed)
        address = syscalls.read_memory(thread, pointer, min(size & _LOW_HALF, _MAX_ADDRESS_BYTES))
        path = address[len(_UNIX) :].partition(b"\0")[0]
        # Any other address, an abstract one too, is looked up in the socket's own network: the sandbox's.
        if address.startswith(_UNIX) and path:
            file = _find(thread, path)
            stack.callback(os.close, file)
            if os.fstat(file).st_dev not in devices:
                raise PermissionError(errno.EACCES, "the socket may be the host's")
            address = _UNIX + b"/proc/self/fd/%d" % file
        fcntl.ioctl(listener, _IS_VALID, request[:8])  # or the id may be another process's by now
        syscalls.connect(borrowed, address)


def _borrow(thread: int, descriptor: int) -> int:
    status = Path(f"/proc/{thread}/status").read_bytes()
    process = syscalls.pidfd_open(int(re.findall(rb"(?m)^Tgid:\s*(\d+)", status)[0]))
    try:
        return syscalls.pidfd_getfd(process, descriptor)
    finally:
        os.close(process)


def _find(thread: int, path: bytes) -> int:
    root = os.open(f"/proc/{thread}/root", os.O_RDONLY | os.O_DIRECTORY)
    try:
        return syscalls.open_in_root(root, os.path.join(os.readlink(b"/proc/%d/cwd" % thread), path))
    finally:
        os.close(root)
