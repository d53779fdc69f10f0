"""Which receipts a command is about."""

import argparse
import re
from collections import OrderedDict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from audit import Receipt

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_REMEMBERED_DECISIONS = 100_000


def moment(text: str) -> str:
    """An ISO time (local, unless it names a zone) or a time ago, in the sortable form that receipts use."""
    try:
        if ago := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw])", text):
            when = datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        else:
            when = datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time. Write one like 2026-03-01, 2026-03-01T14:30Z, 90s, 10m, 2h or 7d."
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


def chosen(options: argparse.Namespace) -> "Filter":
    """By all the options but `--rule`, which may name a rule that no receipt does."""
    members = {name: getattr(options, name, None) for name in ("session", "server", "tool", "verdict")}
    return Filter(since=options.since, until=options.until, rule=None, members=members)


class Filter:
    """Admits the receipts that meet every condition given, and what came of the decisions among them."""

    def __init__(
        self, *, since: str | None, until: str | None, rule: str | None, members: Mapping[str, str | None]
    ) -> None:
        self._since, self._until, self._rule = since, until, rule
        self._members = {name: value for name, value in members.items() if value is not None}
        self._decisions: OrderedDict[int, None] = OrderedDict()

    def admits(self, receipt: Receipt) -> bool:
        decision = receipt.fields.get("decision")
        if receipt.kind in ("result", "scan") and isinstance(decision, int) and decision in self._decisions:
            return True
        if not self.matches(receipt):
            return False
        if receipt.kind == "decision":
            self._decisions[receipt.seq] = None
            if len(self._decisions) > _REMEMBERED_DECISIONS:
                self._decisions.popitem(last=False)
        return True

    def matches(self, receipt: Receipt) -> bool:
        rules = receipt.fields.get("rules")
        return (
            (self._since is None or receipt.time >= self._since)
            and (self._until is None or receipt.time <= self._until)
            and (self._rule is None or (isinstance(rules, list) and self._rule in rules))
            and all(receipt.fields.get(name) == value for name, value in self._members.items())
        )
