"""System calls that Python lacks, at least where it was built against old headers, as conda-forge's is.

These have the same numbers on every machine that the back end supports.
"""

import ctypes
import os
import struct

_PIDFD_SEND_SIGNAL = 424
_PIDFD_OPEN = 434
_OPENAT2 = 437
_PIDFD_GETFD = 438
_RESOLVE_IN_ROOT = 0x10
_O_PATH = 0o10000000

_libc = ctypes.CDLL(None, use_errno=True)


def pidfd_open(pid: int) -> int:
    return _call("syscall", _PIDFD_OPEN, pid, 0)


def pidfd_send_signal(process: int, number: int) -> None:
    _call("syscall", _PIDFD_SEND_SIGNAL, process, number, 0, 0)


def pidfd_getfd(process: int, descriptor: int) -> int:
    return _call("syscall", _PIDFD_GETFD, process, descriptor, 0)


def open_in_root(root: int, path: bytes) -> int:
    """Finds a file as a process with that root folder would, without opening it for reading."""
    how = struct.pack("QQQ", _O_PATH | os.O_CLOEXEC, 0, _RESOLVE_IN_ROOT)
    return _call("syscall", _OPENAT2, root, path, how, len(how))


def connect(descriptor: int, address: bytes) -> None:
    _call("connect", descriptor, address, len(address))


def read_memory(pid: int, address: int, size: int) -> bytes:
    buffer = ctypes.create_string_buffer(size)
    ours = struct.pack("PN", ctypes.addressof(buffer), size)
    theirs = struct.pack("PN", address, size)
    count = _call("process_vm_readv", pid, ours, 1, theirs, 1, 0)
    return buffer.raw[:count]


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
