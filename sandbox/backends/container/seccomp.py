"""podman's list of allowed system calls, without those that lead deepest into the kernel."""

import errno
import json
import socket
from pathlib import Path

from gatewright.sandbox.job import SandboxError

_CLONE_NEWUSER = 0x10000000
_FAMILIES = (2, 10, 16)  # IPv4, IPv6 and netlink: those that the network's namespace contains
_REFUSED = (
    *("unshare", "setns", "mount", "umount", "umount2", "pivot_root", "chroot"),
    *("ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd"),
    *("add_key", "keyctl", "request_key", "bpf", "perf_event_open", "userfaultfd"),
    "socketcall",
)
# A filter cannot see their arguments. Told that they do not exist, programs fall back to older calls.
_ABSENT = ("clone3", "io_uring_setup", "io_uring_enter", "io_uring_register")


def tightened(path: Path) -> str:
    replaced = {*_REFUSED, *_ABSENT, "clone", "socket", "socketpair"}
    try:
        profile = json.loads(path.read_bytes())
        rules = [
            {**rule, "names": names}
            for rule in profile["syscalls"]
            if (names := [name for name in rule["names"] if name not in replaced])
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SandboxError(
            f"cannot read the seccomp profile {path}: install containers-common ({error})"
        ) from None
    rules += [
        _allow("clone", _masked(0, _CLONE_NEWUSER, 0)),
        {**_error(("clone",), errno.EPERM), "args": [_masked(0, _CLONE_NEWUSER, _CLONE_NEWUSER)]},
        # A read-only mount does not stop a connection to a Unix socket, even from a pair of datagram ones.
        *(_allow("socket", _masked(0, 0xFFFFFFFF, family)) for family in _FAMILIES),
        *(
            _allow("socketpair", _masked(1, 0xF, kind))
            for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
        ),
        _error(_REFUSED, errno.EPERM),
        _error(_ABSENT, errno.ENOSYS),
    ]
    if profile.get("defaultAction") in ("SCMP_ACT_ALLOW", "SCMP_ACT_LOG"):
        raise SandboxError(f"the seccomp profile {path} allows what it does not list: use podman's own")
    # Only this machine's own calls: a 32-bit program reaches sockets in a way that hides the arguments.
    return json.dumps({**profile, "archMap": [], "architectures": [], "syscalls": rules})


def _masked(index: int, mask: int, value: int) -> dict[str, object]:
    return {"index": index, "value": mask, "valueTwo": value, "op": "SCMP_CMP_MASKED_EQ"}


def _allow(name: str, argument: dict[str, object]) -> dict[str, object]:
    return {"names": [name], "action": "SCMP_ACT_ALLOW", "args": [argument]}


def _error(names: tuple[str, ...], number: int) -> dict[str, object]:
    return {"names": names, "action": "SCMP_ACT_ERRNO", "errnoRet": number}
