"""CSV in which no cell can be a formula, or move a terminal's cursor."""

import re
from collections.abc import Iterable, Iterator

from gatewright.audit.export.events import Event, Origin, as_text

_NAMES = ("session", "principal", "server", "method", "tool", "verdict")
_COLUMNS = ("seq", "time", "kind", *_NAMES, "rules", "outcome", "micros", "result", "effects", "details")
_OBSERVED = ("observed_verdict", "observed_rules")  # last, so that no older column moves

_MAX_CELL_LENGTH = 16_000  # Excel's cells hold 32,767 UTF-16 units

# `= + - @`, and the wide, small, raised and lowered forms that a program may fold into them.
_LEADS = (
    "=+\\-@\uff1d\uff0b\uff0d\uff20\ufe66\ufe62\ufe63\ufe6b\u207c\u207a\u207b\u208c\u208a\u208b\ufb29\u2212"
)
# Where another separator is expected, our quotes protect nothing, and a cell begins after each one.
_SEPARATORS = ",;|\uff0c\uff1b\u060c\u061b\u3001"
_BEFORE_FORMULA = re.compile(f'(?:^|[{_SEPARATORS}])[ "]*(?=[{_LEADS}])')


def lines(events: Iterable[Event], *, origins: bool) -> Iterator[bytes]:
    yield ",".join(_COLUMNS + (Origin._fields if origins else ()) + _OBSERVED).encode() + b"\r\n"
    for event in events:
        yield ",".join(map(cell, _row(event))).encode() + b"\r\n"


def cell(text: str) -> str:
    if not text.isprintable():  # tabs, line breaks and all white space but the blank are spelt out too
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    text = _BEFORE_FORMULA.sub(r"\g<0>'", text)
    if len(text) > _MAX_CELL_LENGTH:
        text = f"{text[:_MAX_CELL_LENGTH]}…"
    return '"{}"'.format(text.replace('"', '""'))


def _row(event: Event) -> list[str]:
    receipt = event.receipt
    rest = {name: value for name, value in event.members.items() if name not in (*_NAMES, "rules")}
    return [
        str(receipt.seq),
        receipt.time,
        receipt.kind,
        *map(event.text, _NAMES),
        ", ".join(event.rules),
        event.outcome,
        as_text(event.micros),
        str(event.result.seq) if event.result else "",
        ", ".join(f"{kind} {target}".rstrip() for kind, target in event.effects),
        as_text(event.action.get("arguments") if receipt.kind == "decision" else rest or None),
        *(event.origin or ()),
        event.observed_verdict,
        ", ".join(event.observed_rules),
    ]
