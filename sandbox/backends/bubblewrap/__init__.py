"""The back end that uses Linux namespaces, through bubblewrap.

Start at `launch`. `layout` plans the mounts, `seccomp` filters system calls, and `watch` enforces limits.
`connections` supervises Unix sockets.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from gatewright.sandbox import forwarding, runtime, toolchains
from gatewright.sandbox.backends.bubblewrap import seccomp, user_namespaces
from gatewright.sandbox.backends.bubblewrap.watch import watching
from gatewright.sandbox.job import Job, Launch, SandboxError

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *(
        "--unshare-cgroup-try",
        "--hostname",
        "sandbox",
        "--cap-drop",
        "ALL",
        "--die-with-parent",
        "--new-session",
    ),
)
_MAX_STACK_BYTES = 8 << 20
# Node 24 maps this much at its start and uses little of it. What it does use is watched from outside.
_NODE_RESERVE = 640 << 20


def why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux: give the profile an `image` for a container, or run a WASI module"
    if platform.machine() not in seccomp.MACHINES:
        return f"there is no seccomp filter for {platform.machine()}: use a container or a WASI module"
    bwrap = _bwrap()
    if bwrap is None:
        return "bwrap is not installed: install your system's bubblewrap package"
    return _trial(bwrap)


def why_unsuitable(job: Job) -> str | None:
    limits = job.profile.limits
    if job.profile.image:
        return "it cannot run an `image`: take that out, or use `backend: container`"
    if (limits.memory or limits.processes) and _prlimit() is None:
        return "`limits` needs prlimit: install your system's util-linux package"
    if job.stages and not _has_overlays():
        return "`stage` needs bubblewrap 0.11 or later: upgrade it, or list the folder under `write`"
    return None


@contextmanager
def launch(job: Job) -> Iterator[Launch]:
    from gatewright.sandbox.backends.bubblewrap.layout import (
        Layout,  # needs fcntl, and `why_unavailable` must work anywhere
    )

    found = toolchains.find(job) if job.toolchains else runtime.find(job)
    if found.caches and not _has_overlays():
        found = replace(found, caches=())
    with ExitStack() as cleanup:
        passed: list[int] = []

        def hand_over(data: bytes) -> str:
            descriptor = cleanup.enter_context(tempfile.TemporaryFile()).fileno()
            passed.append(descriptor)
            os.pwrite(descriptor, data, 0)
            return str(descriptor)

        layout = Layout(job, found, cleanup)
        for name, text in _identity(job).items():
            layout.put(Path("/etc", name), "--ro-bind-data", hand_over(os.fsencode(text)))
        for path, text in found.texts.items():
            layout.put(path, "--ro-bind-data", hand_over(os.fsencode(text)))
        for each in job.placed:
            layout.place(each)
        env = {"PATH": found.search_path, "HOME": str(runtime.home_of(job)), **found.env, **job.env}
        command = (*_limits(job, found), *found.command)
        has_forwarder = bool(job.egress or job.forwards or job.published or job.toolchains)
        preludes = []
        if job.job_control is not None:
            preludes.append(forwarding.job_control(job.job_control))
        if has_forwarder:
            supervision = _supervision(job, layout.scratch_folders(), cleanup)
            preludes.append(forwarding.forwarding(job, _filter(job, "refused"), supervision, cleanup))
        for prelude in preludes:
            for inside, outside in prelude.mounts.items():
                layout.put(inside, "--ro-bind", str(outside))
            passed += prelude.pass_fds
            env = env | prelude.env
            command = (*prelude.prefix, *command)
        options = [*_ISOLATION, *layout.arguments(), "--chdir", str(job.cwd)]
        options += ["--seccomp", hand_over(_filter(job, "allowed" if has_forwarder else "refused"))]
        options += ["--info-fd", report := hand_over(b"")]
        options += [word for name, value in env.items() for word in ("--setenv", name, value)]
        # Options go through a file, since anyone can read a command line. bwrap's own environment stays
        # empty, since the sandbox can read it in /proc/1.
        start = (str(_bwrap()), "--args", hand_over(_joined(options)), "--", *command)
        cleanup.enter_context(watching(int(report), job.profile.limits))
        yield Launch(start, {}, tuple(passed))


def _joined(options: list[str]) -> bytes:
    if any("\0" in word for word in options):
        raise SandboxError("a path or a variable holds a NUL character: take it out")
    return b"".join(os.fsencode(word) + b"\0" for word in options)


def _supervision(job: Job, scratch: list[Path], cleanup: ExitStack) -> forwarding.Supervision | None:
    """Development tools talk among themselves over Unix sockets. A server is spared the cost."""
    if not job.toolchains:
        return None
    from gatewright.sandbox.backends.bubblewrap.connections import supervising

    channel = cleanup.enter_context(supervising(scratch))
    call = seccomp.install_call(platform.machine())
    return forwarding.Supervision(channel, call, _filter(job, "supervised").hex())


def _filter(job: Job, unix_sockets: seccomp.UnixSockets) -> bytes:
    limited = job.profile.limits.memory is not None
    return seccomp.program(platform.machine(), unix_sockets=unix_sockets, count_memory=limited)


def _limits(job: Job, found: runtime.Runtime) -> tuple[str, ...]:
    """Returns the prlimit command that applies the job's limits.

    Set inside, where the count of processes is the sandbox's own. Node cannot live with RLIMIT_AS.
    """
    limits = job.profile.limits
    flags = []
    if limits.memory:
        reserve = _NODE_RESERVE if any(path.name == "node" for path in found.files) else 0
        flags += [f"--data={limits.memory + reserve}", f"--stack={_MAX_STACK_BYTES}"]
    if limits.processes:
        flags += [f"--nproc={limits.processes + 1}"]  # bwrap's own first process counts
    return (str(_prlimit()), *flags, "--") if flags else ()


def _identity(job: Job) -> dict[str, str]:
    """Returns the sandbox's passwd, group and hosts files. git and ssh insist on knowing their user."""
    uid = os.getuid()
    gid = os.getgid()
    return {
        "passwd": f"sandbox:x:{uid}:{gid}:sandbox:{runtime.home_of(job)}:/bin/sh\n",
        "group": f"sandbox:x:{gid}:\n",
        "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    }


@cache
def _trial(bwrap: str) -> str | None:
    command = [bwrap, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", bwrap, "--version"]
    done = subprocess.run(command, env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode == 0:
        return None
    return f"bwrap cannot make a sandbox here ({done.stderr.strip()}): {user_namespaces.fix(bwrap)}"


@cache
def _has_overlays() -> bool:
    return b"--overlay-src" in subprocess.run([str(_bwrap()), "--help"], capture_output=True).stdout


def _bwrap() -> str | None:
    # The system's comes first: the search path often has a folder that an earlier sandbox could write.
    return shutil.which("bwrap", path=os.pathsep.join(runtime.SYSTEM_PATH)) or shutil.which("bwrap")


def _prlimit() -> str | None:
    return shutil.which("prlimit", path=os.pathsep.join(runtime.SYSTEM_PATH))
