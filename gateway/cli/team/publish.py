"""`gatewright team publish`: show what a policy newly allows, and send it to every laptop."""

import argparse
import sys
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import say
from gatewright.gateway.cli.output.questions import agrees
from gatewright.gateway.cli.policy import diff
from gatewright.gateway.cli.policy.inputs import known_tools
from gatewright.gateway.system import settings
from gatewright.gateway.workbench import team_policy


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="one policy file; it may extend a pack")
    parser.add_argument("--dry-run", action="store_true", help="only compare; exit with 1 if it loosens")
    parser.set_defaults(handler=_publish)


def _publish(options: argparse.Namespace) -> int:
    from gatewright.gateway.team.server import published
    from gatewright.gateway.team.server.office import office_for_command

    home = settings.make_home()
    text = team_policy.read(options.file, home)
    with office_for_command() as office:
        current = published.latest(office)
    if current and current.text == text:
        print(f"That is policy {current.number} already.")
        return 0
    difference = team_policy.compare(current.text if current else None, text, home, known_tools.pinned())
    loosens = bool(difference.changes or difference.doubts)  # a refusal that becomes a question counts too
    for line in diff.lines(difference):
        say(line)
    if options.dry_run:
        return int(loosens)
    if loosens and not _confirmed():
        print("Nothing was published.")
        return 1
    with office_for_command() as office:
        policy = published.publish(office, text, current, loosens=loosens)
    print(f"Published policy {policy.number}. Laptops that are at work have it within a minute.")
    return 0


def _confirmed() -> bool:
    """There is no flag for this, so that no script loosens a team's policy."""
    if not (sys.stdin and sys.stdin.isatty()):
        sys.stdout.flush()
        raise UsageError(
            "nothing was published: a looser policy needs a person to confirm it, in a terminal."
        )
    return agrees("Loosen the policy of every laptop? [y/N] ")
