"""Run a command under bubblewrap, in a scratch user's folders."""

import ctypes
import os
import pickle
import subprocess
import sys
import traceback
from contextlib import contextmanager

from gatewright.sandbox import Job, Profile, confine
from support.containers import NOBODY
from support.programs import require
from support.wire import PATIENCE


def job(user, *command, profile=None, env=None, **fields):
    require("bwrap")
    env = {"HOME": str(user.home), **(env or {})}
    return Job(profile or Profile(), tuple(map(str, command)), user.work, env, user.root / "cache", **fields)


def run(job, around=(), **options):
    with confine(job) as launch:
        options |= {"env": launch.env, "pass_fds": launch.pass_fds, "timeout": PATIENCE}
        return subprocess.run([*around, *launch.command], capture_output=True, text=True, **options)


def shell(user, script, **fields):
    return run(job(user, "sh", "-c", script, **fields))


def python(user, code, **fields):
    return run(job(user, sys.executable, "-c", code, **fields))


def unprivileged(user, work):
    """The result of `work()`, in a fork that has given up root if it had it."""
    if os.getuid() != 0:
        return work()
    shell(user, "true")  # imports what the other user may not be able to read
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", user.root], check=True)
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            ctypes.CDLL(None).prctl(4, 1)  # dumpable again, as if it had been started by that user
            os.write(writer, pickle.dumps(work()))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as results:
        result = results.read()
    os.waitpid(child, 0)
    return pickle.loads(result)


@contextmanager
def started(job):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        confine(job) as launch,
        subprocess.Popen(launch.command, env=launch.env, pass_fds=launch.pass_fds, **pipes) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
