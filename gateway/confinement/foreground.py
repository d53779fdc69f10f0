"""Runs a confined command in the foreground, as a shell would: signals, the terminal and the exit status."""

import os
import select
import signal
import sys
import time
from contextlib import closing

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.confinement import jobs
from gatewright.gateway.confinement.quantities import seconds_text
from gatewright.gateway.system.processes import ProcessTree
from gatewright.gateway.system.signals import STOP_SIGNALS, signal_pipe
from gatewright.sandbox import Job

TIMED_OUT = 124  # as timeout(1) has it
PASSED_ON = (*STOP_SIGNALS, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH)


def run(confinement: jobs.Confinement, job: Job) -> int:
    """Records the sandbox, runs the command in it, and returns the command's exit status."""
    with signal_pipe(PASSED_ON) as signals, jobs.launched(job) as launch:
        _record(confinement, jobs.backend_of(job))
        tree = ProcessTree(launch.command, env=launch.env, cwd=str(job.cwd), pass_fds=launch.pass_fds)
        try:
            return _wait(tree, signals, job.profile.limits.call_timeout)
        finally:
            tree.stop(0)


def _record(confinement: jobs.Confinement, backend: str) -> None:
    try:
        with closing(storage.open_log()) as log:
            jobs.record(confinement, log, backend)
    except LogError as error:
        raise UsageError(str(error)) from None


def _wait(tree: ProcessTree, signals: int, limit: float | None) -> int:
    began = time.monotonic()
    while (status := tree.status()) is None:
        if limit and time.monotonic() - began >= limit:
            print(
                f"gatewright: stopped the command at its call_timeout of {seconds_text(limit)}",
                file=sys.stderr,
            )
            return TIMED_OUT
        for number in _received(signals, 0.1 if limit else None):
            tree.pass_on(number)
    return status


def _received(signals: int, patience: float | None) -> list[int]:
    """A child's exit also ends the wait."""
    numbers = os.read(signals, 256) if select.select([signals], [], [], patience)[0] else b""
    return [number for number in numbers if number in PASSED_ON]
