"""Reads an entry of `limits`."""

import re
from decimal import Decimal

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.amounts import AMOUNTS, is_amount
from gatewright.policies.language.document import Node, did_you_mean
from gatewright.policies.language.matches import blaming
from gatewright.policies.language.rules import Limit
from gatewright.policies.matching.match import Match

KEYS = ("id", "match", "sum", "max", "per", "reason", "locked")
MAX_DAYS = 366

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,3})?) ?([smhdw])")
_SPELT_OUT = {"second": "1s", "minute": "1m", "hour": "1h", "day": "1d", "week": "1w", "month": "30d"}


def read_limit(id: str, when: tuple[Match, ...], node: Node) -> Limit:
    fields = node.mapping("a limit", KEYS)
    for key, example in (("max", "`max: 100`"), ("per", "`per: session` or `per: 1h`")):
        if key not in fields:
            raise node.error(f"the limit {id!r} has no `{key}`. Add one, such as {example}.")
    summed = None
    if "sum" in fields:
        with blaming(fields["sum"]):
            summed = Selector.parse(fields["sum"].text("sum"))
    reason = " ".join(fields["reason"].prose("reason").split()) if "reason" in fields else ""
    maximum = _maximum(fields["max"], counts=summed is None)
    per = fields["per"]
    return Limit(id, when, summed, maximum, per.text("per"), _window(per), reason, node.where)


def _maximum(node: Node, *, counts: bool) -> Decimal:
    maximum = node.scalar("max")
    if not isinstance(maximum, Decimal) or not is_amount(maximum):
        raise node.error(f"max needs {AMOUNTS}, such as 500 or 99.5, not {node.value!r}")
    if counts and maximum != maximum.to_integral_value():
        raise node.error("this limit counts calls, so max is whole. To add up an argument, give `sum`.")
    return maximum


def _window(node: Node) -> int | None:
    if (text := node.text("per")).lower() == "session":
        return None
    if not (duration := _DURATION.fullmatch(text)):
        spelt = _SPELT_OUT.get(text.lower())
        hint = (
            f"Did you mean {spelt!r}?" if spelt else did_you_mean(text, ("session", "30s", "5m", "1h", "1d"))
        )
        raise node.error(f"per is `session`, or a number with s, m, h, d or w, not {text!r}. {hint}")
    seconds = Decimal(duration[1]) * _SECONDS[duration[2]]
    if not 0 < seconds <= MAX_DAYS * _SECONDS["d"]:
        raise node.error(f"per must be longer than zero, and at most {MAX_DAYS}d")
    return int(seconds * 1000)
