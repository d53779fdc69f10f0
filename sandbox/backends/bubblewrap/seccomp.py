"""The system calls that a confined program may not make, as classic BPF."""

import errno
import struct
from typing import Literal

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # each one's AUDIT_ARCH

# Numbers are in the order of MACHINES.
_REFUSED = {
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "mount": (165, 40),
    "umount2": (166, 39),
    "pivot_root": (155, 41),
    "chroot": (161, 51),
    "open_tree": (428, 428),
    "move_mount": (429, 429),
    "fsopen": (430, 430),
    "fsconfig": (431, 431),
    "fsmount": (432, 432),
    "fspick": (433, 433),
    "mount_setattr": (442, 442),
    "open_tree_attr": (467, 467),
    "setns": (308, 268),
    "open_by_handle_at": (304, 265),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "syslog": (103, 116),
    "kexec_load": (246, 104),
    "kexec_file_load": (320, 294),
    "init_module": (175, 105),
    "finit_module": (313, 273),
    "delete_module": (176, 106),
}
# Libraries fall back to an older call when one of these seems not to exist. A filter cannot read the
# arguments of clone3 or openat2, and cannot see what goes through a ring.
_ABSENT = {
    "clone3": (435, 435),
    "openat2": (437, 437),
    "io_uring_setup": (425, 425),
    "io_uring_enter": (426, 426),
    "io_uring_register": (427, 427),
}
_UNCOUNTED_MEMORY = {"memfd_create": (319, 279), "memfd_secret": (447, 447), "shmget": (29, 194)}
# Where the mode is among the arguments. A setuid file would outlive the sandbox.
_TAKE_A_MODE = {
    "chmod": ((90, None), 1),
    "fchmod": ((91, 52), 1),
    "fchmodat": ((268, 53), 2),
    "fchmodat2": ((452, 452), 2),
    "open": ((2, None), 2),
    "creat": ((85, None), 1),
    "openat": ((257, 56), 3),
    "mknod": ((133, None), 1),
    "mknodat": ((259, 33), 2),
}
_CLONE = (56, 220)
_UNSHARE = (272, 97)
_IOCTL = (16, 29)
_SOCKET = (41, 198)
_SOCKETPAIR = (53, 199)
_CONNECT = (42, 203)
_SECCOMP = (317, 277)

_NEW_NAMESPACES = 0x7E020000
_TIOCSTI = 0x5412
_TIOCLINUX = 0x541C
_AF_UNIX = 1
_AF_INET = 2
_AF_INET6 = 10
_AF_NETLINK = 16
_SOCK_STREAM = 1
_SOCK_SEQPACKET = 5
_X32 = 0x40000000
_SETUID = 0o4000
_NEW_LISTENER = 8

_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_IF_ANY_BIT = 0x45
_RETURN = 0x06
_ALLOW = 0x7FFF0000
_ERROR = 0x00050000
_NOTIFY = 0x7FC00000
_KILL = 0x80000000
_REFUSE = _ERROR | errno.EPERM

Code = list[tuple[int, int, int, int]]  # operation, steps to skip if true, and if false, operand


UnixSockets = Literal["refused", "supervised", "allowed"]


def install_call(machine: str) -> int:
    """The number of the system call that installs a filter."""
    return _SECCOMP[list(MACHINES).index(machine)]


def program(machine: str, *, unix_sockets: UnixSockets = "refused", count_memory: bool = False) -> bytes:
    """Builds the seccomp filter.

    Unix sockets are `allowed` to the forwarder, which puts a stricter filter on the program that it starts.
    Where they are `supervised`, `connections` makes each connection.
    """
    absent = _ABSENT | (_UNCOUNTED_MEMORY if count_memory else {})
    families = [_AF_INET, _AF_INET6, _AF_NETLINK]
    # A datagram socket can send to a path without connecting.
    only_streams = [
        _argument(1),
        (_AND, 0, 0, 0xF),
        *_among([_SOCK_STREAM, _SOCK_SEQPACKET], _ALLOW, _REFUSE),
    ]
    # A read-only mount does not stop a connection to a Unix socket, and vsock has no namespace.
    sockets = [_argument(0)]
    if unix_sockets != "refused":
        sockets += [(_IF_EQUAL, 0, len(only_streams), _AF_UNIX), *only_streams]
    sockets += _among(families, _ALLOW, _ERROR | errno.EACCES)
    rules: list[tuple[tuple[int, int | None], Code]] = [
        *((call, [_give(_REFUSE)]) for call in _REFUSED.values()),
        *((call, [_give(_ERROR | errno.ENOSYS)]) for call in absent.values()),
        *((call, _without_bits(index, _SETUID)) for call, index in _TAKE_A_MODE.values()),
        (_CLONE, _without_bits(0, _NEW_NAMESPACES)),
        (_UNSHARE, _without_bits(0, _NEW_NAMESPACES)),
        (_IOCTL, [_argument(1), *_among([_TIOCSTI, _TIOCLINUX], _REFUSE, _ALLOW)]),
        (_SOCKET, sockets),
        (_SOCKETPAIR, only_streams),
    ]
    if unix_sockets == "supervised":
        # A listener of the program's own would be asked in place of ours.
        rules += [(_CONNECT, [_give(_NOTIFY)]), (_SECCOMP, _without_bits(1, _NEW_LISTENER))]
    # The 32-bit and x32 interfaces number their calls differently, so they would slip past the rules.
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, MACHINES[machine]), _give(_KILL)]
    code += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32), _give(_REFUSE)]
    for numbers, body in rules:
        number = numbers[list(MACHINES).index(machine)]
        if number is not None:
            code += [(_IF_EQUAL, 0, len(body), number), *body]
    return b"".join(struct.pack("<HBBI", *step) for step in [*code, _give(_ALLOW)])


def _give(answer: int) -> tuple[int, int, int, int]:
    return (_RETURN, 0, 0, answer)


def _argument(index: int) -> tuple[int, int, int, int]:
    """Loads the low half of a system call's argument. The kernel ignores the rest of these."""
    return (_LOAD, 0, 0, 16 + 8 * index)


def _without_bits(index: int, bits: int) -> Code:
    return [_argument(index), (_IF_ANY_BIT, 0, 1, bits), _give(_REFUSE), _give(_ALLOW)]


def _among(values: list[int], then: int, otherwise: int) -> Code:
    tests = [(_IF_EQUAL, len(values) - place, 0, value) for place, value in enumerate(values)]
    return [*tests, _give(otherwise), _give(then)]
