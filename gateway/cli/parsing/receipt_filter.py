"""The options that select receipts."""

import argparse
import re
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from gatewright.audit import Query

_UNITS = {"s": "seconds", "m": "minutes", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(text: str) -> str:
    """An ISO time (local, unless it names a zone) or a time ago, in the sortable form that receipts use."""
    try:
        if ago := re.fullmatch(r"(\d+(?:\.\d+)?)(min|[smhdw])", text):
            when = datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        else:
            when = datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time. Write one like 2026-03-01, 2026-03-01T14:30Z, 90s, 10min, 2h or 7d."
        ) from None
    return when.isoformat(timespec="microseconds").replace("+00:00", "Z")


def add_options(parser: argparse.ArgumentParser, *, verdicts: bool) -> None:
    for bound in ("--since", "--until"):
        parser.add_argument(bound, type=moment, metavar="WHEN", help="an ISO time, or a time ago such as 7d")
    for name in ("session", "server", "tool"):
        parser.add_argument(f"--{name}", metavar="NAME", help=f"only this {name}")
    if verdicts:
        parser.add_argument("--verdict", choices=("allow", "ask", "deny"), help="only this recorded verdict")
        parser.add_argument("--rule", metavar="ID", help="only calls that this rule decided, or would decide")


def chosen(options: argparse.Namespace) -> Query:
    """By all the options but `--rule`, which may name a rule that no receipt does."""
    names = ("since", "until", "session", "server", "tool", "verdict")
    given: dict[str, Any] = {name: getattr(options, name, None) for name in names}
    return Query(**given)


def add_log_options(parser: argparse.ArgumentParser) -> None:
    add_options(parser, verdicts=False)
    parser.add_argument("--verdict", choices=("allow", "ask", "deny"), help="only this verdict")
    parser.add_argument("--rule", metavar="ID", help="only calls that this rule decided, or would have")
    parser.add_argument("--search", metavar="TEXT", help="only receipts that hold each of these words")
    parser.add_argument("--last", type=_count, metavar="N", help="only the newest N; a call counts once")


def chosen_in_log(options: argparse.Namespace) -> Query:
    return replace(chosen(options), rule=options.rule, text=options.search)


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,100}", text) or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a count. Write a whole number from 1 up.")
    return min(int(text), sys.maxsize)
