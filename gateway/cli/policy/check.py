"""`gatewright policy check`: a policy's first mistake, or else its idle rules."""

import argparse
import json
import sys

from gateway import settings
from gateway.cli.policy import loading
from gateway.gate.live_policy import default_reference
from gateway.terminal import visible
from policies import Policy, PolicyError, Sources


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", nargs="?", help=loading.HELP)
    parser.add_argument("--json", action="store_true", help="report as one JSON object")
    parser.set_defaults(handler=_check)


def _check(options: argparse.Namespace) -> int:
    home = settings.home_path()
    reference = options.policy or default_reference(home)
    sources = Sources()
    try:
        summary = Policy(reference, home, sources).summary()
    except PolicyError as error:
        if options.json:
            print(json.dumps({"policy": reference, "ok": False, "error": str(error)}))
        else:
            print(visible(str(error)), file=sys.stderr)
        return 1 if sources.found_any else 2
    if options.json:
        print(json.dumps({"policy": reference, "ok": True, **summary}))
    else:
        counts = "rules: {rules}, declared tools: {tools}, ASP files: {asp}, default: {default}".format_map(
            summary
        )
        print(
            f"{visible(reference)} is fine{', and only observes' if summary['observing'] else ''} ({counts})"
        )
    return 0
