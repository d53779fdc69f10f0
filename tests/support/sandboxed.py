"""Run a command under bubblewrap, in a scratch user's folders."""

import subprocess
from contextlib import contextmanager

from gatewright.sandbox import Job, Profile, confine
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
