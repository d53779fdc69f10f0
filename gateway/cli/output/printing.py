"""What the `audit` commands print alike."""

import json
import sys

from audit import BadRecord, LogError
from gateway.errors import UsageError
from gateway.terminal import visible


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def json_line(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))  # ASCII only, so it is as safe in a terminal as the table


def unreadable(error: LogError) -> int:
    if not isinstance(error, BadRecord):
        raise UsageError(str(error)) from None
    warn(str(error))
    return 1


def warn(message: str) -> None:
    sys.stdout.flush()
    print("gatewright:", visible(message), file=sys.stderr)
