"""Runs a confined command in the foreground, as a shell would: signals, the terminal and the exit status."""

import os
import select
import signal
import sys
import time
from contextlib import ExitStack, closing

from msgspec.structs import replace

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.confinement import jobs
from gatewright.gateway.confinement.pseudo_terminal import PseudoTerminal
from gatewright.gateway.confinement.quantities import seconds_text
from gatewright.gateway.system.processes import ProcessTree
from gatewright.gateway.system.signals import STOP_SIGNALS, signal_pipe
from gatewright.sandbox import Job

TIMED_OUT = 124  # as timeout(1) has it

_PASSED_ON = (*STOP_SIGNALS, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_HANDLED = (*_PASSED_ON, signal.SIGWINCH, signal.SIGTSTP)
_TICK_SECONDS = 0.1  # no signal tells a running job that it has been brought to the foreground


def run(confinement: jobs.Confinement, job: Job) -> int:
    """Records the sandbox, runs the command in it, and returns the command's exit status."""
    backend = jobs.backend_of(job)
    limit = job.profile.limits.call_timeout
    with ExitStack() as stack:
        signals = stack.enter_context(signal_pipe(_HANDLED))
        terminal = None
        if backend == "bubblewrap" and os.isatty(1):
            terminal = PseudoTerminal(stack)
            job = replace(job, job_control=terminal.channel)
        launch = stack.enter_context(jobs.launched(job))
        _record(confinement, backend)
        tree = ProcessTree(
            launch.command,
            env=launch.env,
            cwd=str(job.cwd),
            pass_fds=launch.pass_fds,
            streams=terminal.streams() if terminal else None,
        )
        stack.callback(tree.stop, 0)
        status = _wait(tree, terminal, signals, limit)
    if status is None:
        print(
            f"gatewright: stopped the command at its call_timeout of {seconds_text(limit or 0)}",
            file=sys.stderr,
        )
        return TIMED_OUT
    return status


def _record(confinement: jobs.Confinement, backend: str) -> None:
    try:
        with closing(storage.open_log()) as log:
            jobs.record(confinement, log, backend)
    except LogError as error:
        raise UsageError(str(error)) from None


def _wait(
    tree: ProcessTree, terminal: PseudoTerminal | None, signals: int, limit: float | None
) -> int | None:
    """Returns the exit status, or None at the time limit."""
    began = time.monotonic()
    while (status := tree.status()) is None:
        if limit and time.monotonic() - began >= limit:
            return None
        if terminal is None:
            select.select([signals], [], [], _TICK_SECONDS)
        elif terminal.relay(signals, _TICK_SECONDS):
            terminal.release()
            _suspend(-os.getpgrp())  # the whole job, as the user's terminal would have
            terminal.resume()
        for number in _received(signals):
            _handle(number, tree, terminal)
    return status


def _handle(number: int, tree: ProcessTree, terminal: PseudoTerminal | None) -> None:
    if number == signal.SIGWINCH and terminal:
        terminal.resize()
    elif number == signal.SIGTSTP and not terminal:
        with tree.paused():  # or it would go on reading the keyboard
            _suspend(os.getpid())
    else:
        tree.pass_on(number)


def _suspend(target: int) -> None:
    """Stops until the shell continues us. With no shell, the kernel ignores the signal."""
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    os.kill(target, signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, handler)


def _received(signals: int) -> list[int]:
    try:
        return [number for number in os.read(signals, 256) if number in _HANDLED]
    except BlockingIOError:
        return []
