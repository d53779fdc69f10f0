"""`gatewright exec`: run any program confined."""

import argparse
import os
import select
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import (
    add_policy,
    add_session,
    command_of,
    named_session,
    working_folder,
)
from gatewright.gateway.confinement import frozen, jobs
from gatewright.gateway.confinement.profiles import read_profile
from gatewright.gateway.confinement.quantities import seconds_text
from gatewright.gateway.doors.egress.launch import open_egress
from gatewright.gateway.system import identity, settings
from gatewright.gateway.system.processes import ProcessTree
from gatewright.gateway.system.signals import STOP_SIGNALS, signal_pipe
from gatewright.policies import Session
from gatewright.sandbox import Profile

TIMED_OUT = 124  # as timeout(1) has it
PASSED_ON = (*STOP_SIGNALS, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH)
_HARMLESS_VARIABLES = ("LANG", "LC_ALL", "TZ", "TERM", "COLORTERM", "NO_COLOR")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]"
    add_policy(parser)
    add_session(parser)
    parser.add_argument(
        "--sandbox",
        type=Path,
        metavar="PROFILE",
        help="what it may touch (default: the working folder, and no network)",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="the program to run")
    parser.set_defaults(handler=execute)


def execute(options: argparse.Namespace) -> int:
    if not (command := command_of(options)):
        raise UsageError("exec needs a command, as in: gatewright exec -- make test")
    cwd, environ = Path(working_folder()), settings.inheritable()
    confinement = jobs.Confinement(
        read_profile(options.sandbox, environ) if options.sandbox else _default_profile(cwd),
        options.sandbox and options.sandbox.expanduser().absolute(),
        tuple(command),
        cwd,
        environ,
        options.policy,
        named_session(options.session) or identity.client_session(),
        identity.server_name(command),
        Session(identity.principal()),
        open_egress,
    )
    if options.policy is not None:  # a mistake in it is named even if there is no traffic to judge
        frozen.policy_files(options.policy, settings.home_path())
    with (
        storage.guarding(confinement.file),
        storage.checkpoints_sent(),
        signal_pipe(PASSED_ON) as signals,
        jobs.prepared(confinement) as job,
    ):
        _record(confinement, jobs.backend_of(job))
        if early := [number for number in _received(signals, 0) if number != signal.SIGWINCH]:
            return 128 + early[0]
        with jobs.confined_command(job) as tree:
            return _wait(tree, signals, job.profile.limits.call_timeout)


def _default_profile(cwd: Path) -> Profile:
    if Path.home().resolve().is_relative_to(cwd):
        raise UsageError(
            f"with no profile the command may write the working folder, and {cwd} holds your whole home. "
            "Start from a project's folder, or give --sandbox PROFILE."
        )
    return Profile(write=(cwd,), env=_HARMLESS_VARIABLES)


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
