"""Asks a person for a yes or a no."""

import sys

from gatewright.errors import UsageError


def agrees(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        sys.stdout.flush()
        raise UsageError("nothing was changed: there is no terminal to ask in. To go ahead, add --yes.")
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False
