"""`gatewright audit verify`: check the log, or each of a fleet's, and say how much that shows."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway.cli.audit.evidence import findings, trust
from gatewright.gateway.cli.audit.evidence.replaying import Replaying
from gatewright.gateway.cli.output.printing import json_line
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.system.settings import home_path
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--key", type=Path, metavar="FILE", help="your own copy of a public key of the log, or of the fleet"
    )
    parser.add_argument(
        "--checkpoint",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="a checkpoint that was kept elsewhere, or a folder of them; may be repeated",
    )
    parser.add_argument("--replay", action="store_true", help="derive each verdict again from its policy")
    parser.add_argument(
        "--lost",
        action="append",
        default=[],
        metavar="LOG-SEQ",
        help="accept that a fleet's log stops there with no closing record; may be repeated",
    )
    add_json(parser)
    parser.set_defaults(handler=_verify)


def _verify(options: argparse.Namespace) -> int:
    try:
        for report in _reports(options):
            print(json_line(report.members) if options.json else "\n".join(map(visible, report.lines)))
    except LogError as error:
        raise UsageError(str(error)) from None
    return 0 if report.members["ok"] else 1


def _reports(options: argparse.Namespace) -> Iterable[findings.Report]:
    """The last speaks for all."""
    if replicas.in_fleet():
        from gatewright.gateway.cli.audit.evidence.fleet_findings import reports

        return reports(options.key, options.checkpoint, options.lost, replay=options.replay)
    if options.lost:
        raise UsageError("--lost needs a fleet, and GATEWRIGHT_DATABASE_URL is not set.")
    home = home_path()
    replaying = Replaying(home) if options.replay else None
    if not (options.key and any(home.glob("keys/[!.]*.voucher"))):
        return [findings.report(home, options.key, options.checkpoint, replaying)]
    with trust.rereadable(options.key) as key:
        with suppress(LogError):  # `verify` then says what is wrong with the key as it was given
            key = key and trust.key_for(home, key)
        return [findings.report(home, key, options.checkpoint, replaying)]
