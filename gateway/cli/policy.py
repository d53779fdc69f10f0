"""`gatewright policy`: the policy author's commands."""

import argparse
import json
import sys
from pathlib import Path

from gateway import settings
from gateway.errors import UsageError
from gateway.gate.live_policy import default_file, default_reference
from gateway.terminal import visible
from policies import Policy, PolicyError, Sources

STARTER = """\
# A Gatewright policy. Edits apply within seconds; `gatewright policy check` finds mistakes.
version: 1
extends: balanced  # or observe, cautious, strict, or another file

# Deny beats ask, and ask beats allow, in whatever order they are written.
rules:
  # - id: payroll
  #   deny: {path: ~/work/payroll/**}
  #   reason: Payroll files stay with people.
  # - id: big-payment
  #   ask: {tool: send_money, args: {amount: {gt: 100}}}

# An exception narrows a rule, also one of the pack's. Each refusal offers one to paste here.
exceptions:
  # - {rule: credential-files, when: {effect: read, path: ~/work/site/.env}}
"""


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    init = commands.add_parser("init", help="write a policy to start from")
    init.add_argument(
        "file", nargs="?", type=Path, help="where (default: the file that `run` uses by itself)"
    )
    init.set_defaults(handler=_init)
    check = commands.add_parser("check", help="load a policy and report its first mistake")
    check.add_argument(
        "policy", nargs="?", help="a file, or a pack's name (default: the one that `run` uses)"
    )
    check.add_argument("--json", action="store_true", help="report as one JSON object")
    check.set_defaults(handler=_check)


def _init(options: argparse.Namespace) -> int:
    path = options.file or default_file(settings.make_home())
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(STARTER)
    except FileExistsError:
        raise UsageError(f"{path} already exists, and was left as it is") from None
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    use = (
        "Pass it to `gatewright run --policy`."
        if options.file
        else "It applies wherever no --policy is given."
    )
    print(f"Wrote {visible(str(path))}\n{use}")
    return 0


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
