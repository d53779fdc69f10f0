"""What a process under bubblewrap inherits, which system calls it may make, and when it ends."""

import errno
import os
import pickle
import platform
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gatewright.sandbox import (
    SandboxError,
    confine,
)
from support.programs import require
from support.sandboxed import job, python, run, shell

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def test_no_capabilities_no_private_settings_and_no_writable_proc(user, anyone):
    script = "grep -E '^Cap|NoNewPrivs' /proc/self/status; grep ' /proc ' /proc/mounts; ls /etc /etc/ssl"
    said = anyone(lambda: shell(user, script)).stdout
    assert re.findall(r"Cap\w+:\s(\w+)", said) == ["0" * 16] * 5
    assert "NoNewPrivs:\t1" in said
    assert "proc /proc proc ro," in said
    assert {"shadow", "ssh", "private", "machine-id"}.isdisjoint(said.split())


def test_variables_reach_the_program_and_nothing_else(user, monkeypatch):
    monkeypatch.setenv("UNLISTED", "unlisted-value")
    confined = job(user, "sh", "-c", "cat /proc/1/environ /proc/1/cmdline; echo; env", env={"A": "canary"})
    first, rest = run(confined).stdout.split("\n", 1)
    assert "canary" not in first
    assert {line.split("=")[0] for line in rest.splitlines()} == {"A", "HOME", "PATH", "PWD"}
    with confine(confined) as launch:
        assert "canary" not in repr(launch)


def test_a_variable_cannot_smuggle_in_options(user):
    with pytest.raises(SandboxError, match="NUL"):
        shell(user, "true", env={"A": "x\0--share-net"})


def test_stdin_is_the_programs_and_no_other_file_is_left_open(user):
    assert run(job(user, "sh", "-c", "cat; ls /proc/$$/fd"), input="hi\n").stdout == "hi\n0\n1\n2\n"


# Each has arguments that would do nothing if it were let through.
CALLS = {
    "ptrace": ((101, 117), (2, 0), errno.EPERM),
    "keyctl": ((250, 219), (9999,), errno.EPERM),
    "io_uring_setup": ((425, 425), (0, 0), errno.ENOSYS),
    "clone3": ((435, 435), (0, 0), errno.ENOSYS),
    "unshare a user namespace": ((272, 97), (0x10000000,), errno.EPERM),
    "mount": ((165, 40), (0, 0, 0, 0, 0), errno.EPERM),
    "TIOCSTI": ((16, 29), (-1, 0x5412, 0), errno.EPERM),
    "TIOCSTI with high bits": ((16, 29), (-1, 0x1_0000_5412, 0), errno.EPERM),
    "another ioctl": ((16, 29), (-1, 0x5413, 0), errno.EBADF),
    "x32 getpid": ((0x40000027, 0x40000027), (), errno.EPERM),
    "vsock": ((41, 198), (40, 99, 0), errno.EACCES),
    "datagram pair": ((53, 199), (1, 2, 0, 0), errno.EPERM),
    "setuid bit": ((91, 52), (-1, 0o4755), errno.EPERM),
}


def test_dangerous_system_calls_are_refused(user):
    column = platform.machine() == "aarch64"
    calls = [(numbers[column], *arguments) for numbers, arguments, _ in CALLS.values()]
    code = f"""from ctypes import *
for call in {calls}:
    set_errno(0); CDLL(None, use_errno=True).syscall(*map(c_long, call)); print(get_errno())"""
    answers = map(int, python(user, code).stdout.split())
    assert dict(zip(CALLS, answers, strict=True)) == {name: call[2] for name, call in CALLS.items()}


def test_a_python_without_memfd_create_is_enough(user, monkeypatch):
    for module, name in ((os, "memfd_create"), (os, "pidfd_open"), (signal, "pidfd_send_signal")):
        monkeypatch.delattr(module, name, raising=False)
    test_leaving_the_context_ends_the_sandbox(user)


def test_the_sandbox_dies_with_its_parent(user):
    code = """import pickle, subprocess, sys
from gatewright import sandbox
with sandbox.confine(pickle.load(sys.stdin.buffer)) as launch:
    subprocess.run(launch.command, env=launch.env, pass_fds=launch.pass_fds)"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdin.write(pickle.dumps(job(user, "sh", "-c", "setsid sleep 60 & echo up; wait")))
        parent.stdin.flush()
        assert parent.stdout.readline() == b"up\n"
        parent.kill()
        assert parent.communicate(timeout=20)[0] == b""  # the pipe closes only when all of them are gone


def test_leaving_the_context_ends_the_sandbox(user):
    with confine(job(user, "sh", "-c", "echo up; sleep 60")) as launch:
        process = subprocess.Popen(launch.command, env={}, pass_fds=launch.pass_fds, stdout=subprocess.PIPE)
        assert process.stdout.readline() == b"up\n"
    process.communicate(timeout=20)
    assert process.returncode == 128 + signal.SIGKILL


def test_strace_sees_in_from_outside(user, door):
    trace = user.root / "trace"
    around = [require("strace"), "-f", "--seccomp-bpf", "-e", "trace=openat", "-o", trace]
    assert run(job(user, "cat", "/canary", egress=door), around).returncode == 1
    assert '"/canary"' in Path(trace).read_text()
