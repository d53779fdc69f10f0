"""`gatewright exec`: run any program confined."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import (
    add_policy,
    add_publish,
    add_session,
    command_of,
    named_session,
    working_folder,
)
from gatewright.gateway.confinement import foreground, frozen, jobs
from gatewright.gateway.confinement.profiles import read_profile
from gatewright.gateway.doors.egress.launch import open_egress
from gatewright.gateway.system import identity, settings
from gatewright.policies import Session
from gatewright.sandbox import Profile

_HARMLESS_VARIABLES = ("LANG", "LC_ALL", "TZ", "TERM", "COLORTERM", "NO_COLOR")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]"
    add_policy(parser)
    add_session(parser)
    add_publish(parser)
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
        interactive=True,
    )
    if options.policy is not None:  # a mistake in it is named even if there is no traffic to judge
        frozen.policy_files(options.policy, settings.home_path())
    with storage.guarding(confinement.file), storage.checkpoints_sent(), jobs.prepared(confinement) as job:
        return foreground.run(confinement, replace(job, published=tuple(options.publish)))


def _default_profile(cwd: Path) -> Profile:
    return Profile(write=jobs.project_folders(cwd), env=_HARMLESS_VARIABLES)
