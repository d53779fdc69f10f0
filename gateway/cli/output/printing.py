"""Formats counts, times, tables and warnings for the terminal."""

import json
import sys
from collections.abc import Sequence
from datetime import UTC, datetime

from gatewright.audit import BadRecord, LogError
from gatewright.errors import UsageError
from gatewright.gateway.system.terminal import visible


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def utc_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def local_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"


def say(line: str) -> None:
    print(visible(line))


def table(rows: Sequence[Sequence[str]], least: Sequence[int] = ()) -> None:
    """Each column is as wide as its widest cell, and as `least` says."""
    shown = [[*map(visible, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    widths[: len(least)] = map(max, widths, least)
    for row in shown:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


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
