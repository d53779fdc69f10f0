"""Asks a person for a yes or a no."""

import sys

from gatewright.errors import UsageError


def agrees(question: str) -> bool:
    sys.stdout.flush()
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("nothing was changed: there is no terminal to ask in. To go ahead, add --yes.")
    try:
        print(question, end="", file=sys.stderr, flush=True)  # stdout may be JSON, or a pipe
        return input().strip().lower() in ("y", "yes")
    except EOFError:
        return False
