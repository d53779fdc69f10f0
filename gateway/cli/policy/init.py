"""`gatewright policy init`: a policy to start from."""

import argparse
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.gate.live_policy import default_file
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible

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
  # - {rule: credential-files, when: {effect: read, path: ~/work/site/.netrc}}
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="where to write it (default: your policy.yaml)"
    )
    parser.set_defaults(handler=_init)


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
