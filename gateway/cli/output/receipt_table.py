"""Receipts as a table, with a call and its result on one row.

The log has not been verified at this point, so any member may be missing or of the wrong type.
"""

import json
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gatewright.audit import LogError, Receipt
from gatewright.gateway.storage.fleet.chain import Chain
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench.call_summary import status_of, telling_effects

# Rows are printed as they are read, so widths are fixed. Each title has the width that a cell is
# padded to, and the width that it is cut at.
_COLUMNS = {
    "SEQ": (5, 16),
    "TIME": (19, 19),
    "SESSION": (20, 40),
    "TOOL": (28, 60),
    "VERDICT": (7, 7),
    "OUTCOME": (24, 80),
    "ACTION": (0, 120),
}
_FLEET_COLUMNS = {"REPLICA": (16, 40), **_COLUMNS}
_GRANTS = ("network", "secrets", "write", "stage", "read")

# How many rows may wait behind a call whose ending has not been read. Later, that gets a row of its own.
_WAITING_ROWS = 1000


@dataclass
class _Row:
    chain: Chain
    receipt: Receipt
    result: Receipt | None = None
    answers: list[Receipt] = field(default_factory=list)

    @property
    def is_waiting(self) -> bool:
        may_run = self.receipt.kind == "decision" and self.receipt.fields.get("verdict") in ("allow", "ask")
        return may_run and self.result is None


class Table:
    def __init__(self, *, names_replicas: bool, is_pending: Callable[[str], bool]) -> None:
        """`is_pending` says whether an approval still waits for a person."""
        self._is_pending = is_pending
        self.is_empty = True
        self._columns = _FLEET_COLUMNS if names_replicas else _COLUMNS

    def rows(self, receipts: Iterable[tuple[Chain, Receipt]]) -> Iterator[str]:
        """The lines for `receipts`. The titles come once, before the table's first row."""
        for row in _paired(receipts):
            if self.is_empty:
                self.is_empty = False
                yield self._line(self._columns)
            cells = _cells(row, self._is_pending)
            yield self._line([row.chain.name, *cells] if row.chain.id else cells)

    def _line(self, cells: Iterable[str]) -> str:
        fitted = (_fit(cell, *widths) for cell, widths in zip(cells, self._columns.values(), strict=True))
        return "  ".join(fitted).rstrip()


def _paired(receipts: Iterable[tuple[Chain, Receipt]]) -> Iterator[_Row]:
    rows: OrderedDict[tuple[str, int], _Row] = OrderedDict()
    try:
        for index, (chain, receipt) in enumerate(receipts):
            if receipt.kind == "approval":
                for earlier in rows.values():
                    if earlier.receipt.fields.get("approval") == receipt.fields.get("approval"):
                        earlier.answers.append(receipt)
            decision = receipt.fields.get("decision") if receipt.kind == "result" else None
            row = rows.get((chain.id, decision)) if isinstance(decision, int) else None
            if row and row.result is None:
                row.result = receipt
            else:
                # A tampered log may repeat a seq, and the repeat must not hide the first.
                rows[chain.id, ~index if (chain.id, receipt.seq) in rows else receipt.seq] = _Row(
                    chain, receipt
                )
            while rows and (len(rows) > _WAITING_ROWS or not next(iter(rows.values())).is_waiting):
                yield rows.popitem(last=False)[1]
    except LogError:
        yield from rows.values()
        raise
    yield from rows.values()


def _fit(cell: str, width: int, limit: int) -> str:
    text = visible(cell)
    if len(text) > limit:  # both ends of a path or a command matter more than its middle
        text = f"{text[: limit // 2]}…{text[-((limit - 1) // 2) :]}"
    return text.ljust(width)


def _cells(row: _Row, is_pending: Callable[[str], bool]) -> list[str]:
    receipt, fields = row.receipt, row.receipt.fields
    match receipt.kind:
        case "decision":
            story = [_text(fields.get("verdict")), _outcome(row, is_pending), _action(fields)]
        case "result":
            story = ["-", _ending(fields), f"result of {_text(fields.get('decision'))}"]
        case "scan":
            story = ["-", "withheld" if fields.get("withheld") else "flagged", _findings(fields)]
        case "reset":
            story = ["-", "reset", f"cleared {_text(fields.get('labels'))}"]
        case "restore":
            story = ["-", "restored", f"{_text(fields.get('snapshot'))} in {_text(fields.get('folder'))}"]
        case "install" | "uninstall":
            story = ["-", f"{receipt.kind}ed", _text(fields.get("file"))]
        case "claim":
            story = ["-", "sent back" if fields.get("blocked") else "false claim", _claims(fields)]
        case "dismiss":
            story = ["-", "dismissed", f"{_text(fields.get('passage'))}, from {_text(fields.get('source'))}"]
        case "approval":
            answer = " ".join(_text(fields[key]) for key in ("outcome", "scope") if fields.get(key))
            story = [
                "-",
                f"approval {answer}",
                f"{_text(fields.get('approval'))}, via {_text(fields.get('via'))}",
            ]
        case "pin":
            story = ["-", f"pin: {_text(fields.get('event'))}", ""]
        case "manifest":
            story = ["-", f"manifest: {_text(fields.get('event'))}", _text(fields.get("version"))]
        case "vet":
            story = [_text(fields.get("verdict")), "vetted", _grounds(fields.get("reasons"))]
        case "sandbox":
            story = ["-", f"confined: {_text(fields.get('backend'))}", _grants(fields)]
        case "model":
            story = ["-", "sent to the model", _text(fields.get("url"))]
        case "stage":
            story = ["-", f"stage: {_text(fields.get('event'))}", _staged(fields)]
        case "token":
            whose = f"{_text(fields.get('token'))}, of {_text(fields.get('principal'))}"
            story = ["-", f"token {_text(fields.get('event'))}", whose]
        case "team":
            about = (
                f"policy {_text(fields['number'])}"
                if "number" in fields
                else _text(fields.get("principal", ""))
            )
            story = ["-", f"team: {_text(fields.get('event'))}", about]
        case "opening" | "closing":
            story = ["-", f"gateway {receipt.kind}", f"run {_text(fields.get('run'))}"]
        case "rotation":
            story = ["-", "key rotation", f"key {_text(fields.get('key'))} was retired"]
        case "prune":
            story = ["-", "pruned", f"receipts up to {_text(fields.get('through'))} were removed"]
        case "loss":
            story = ["-", "LOST", _text(fields.get("why"))]
        case "acknowledgement":
            story = ["-", "acknowledged", f"{_text(fields.get('principal'))} signed for the lost receipts"]
        case "recovery":
            story = ["-", "recovery", f"a torn line was set aside as {_text(fields.get('file'))}"]
        case other:
            story = ["-", other, ""]
    called = [fields.get("server"), fields.get("tool") or fields.get("method")]
    tool = "/".join(_text(part) for part in called if part) or "-"
    return [str(receipt.seq), _local(receipt.time), _text(fields.get("session")), tool, *story]


def _outcome(row: _Row, is_pending: Callable[[str], bool]) -> str:
    fields = row.receipt.fields
    status = status_of(row.receipt, [*row.answers, *filter(None, [row.result])], is_pending)
    if row.result:
        outcome = ": ".join(filter(None, [status, _ending(row.result.fields)]))
    elif fields.get("verdict") == "allow":
        outcome = "no result"
    elif status:
        outcome = f"{status}: {_rules(fields)}"
    else:
        outcome = f"refused: {_text(fields.get('error')) if fields.get('error') else _rules(fields)}"
    observed = fields.get("observed")
    if isinstance(observed, dict) and observed.get("verdict") != fields.get("verdict"):
        outcome += f" (would {_text(observed.get('verdict'))}: {_rules(observed)})"
    return outcome


def _ending(result: dict[str, Any]) -> str:
    outcome, micros = _text(result.get("outcome")), result.get("micros")
    if not isinstance(micros, int) or not 0 <= micros < 2**53:
        return outcome
    return f"{outcome} {micros / 1e3:.1f} ms" if micros < 1e6 else f"{outcome} {micros / 1e6:.1f} s"


def _claims(fields: dict[str, Any]) -> str:
    listed = fields.get("discrepancies")
    found = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    return ", ".join(f"{_text(each.get('claim'))}: {_text(each.get('problem'))}" for each in found)


def _findings(scan: dict[str, Any]) -> str:
    listed = scan.get("findings")
    findings = (
        [finding for finding in listed if isinstance(finding, dict)] if isinstance(listed, list) else []
    )
    found = dict.fromkeys(f"{_text(f.get('kind'))} ({_text(f.get('done'))})" for f in findings)
    if scan.get("decision") is not None:
        return f"{', '.join(found)} in the result of {_text(scan['decision'])}"
    return f"{', '.join(found)} in {'a definition' if scan.get('channel') == 'description' else 'a message'}"


def _grounds(reasons: object) -> str:
    listed = [reason for reason in reasons if isinstance(reason, dict)] if isinstance(reasons, list) else []
    return ", ".join(dict.fromkeys(_text(reason.get("rule")) for reason in listed))


def _grants(sandbox: dict[str, Any]) -> str:
    """The program, and what it was given."""
    given = [f"{key} {_listed(sandbox[key])}" for key in _GRANTS if sandbox.get(key)]
    offline = [] if sandbox.get("network") else ["no network"]
    return f"{_text(sandbox.get('program'))}: {'; '.join([*offline, *given])}"


def _staged(stage: dict[str, Any]) -> str:
    name, count = _text(stage.get("stage")), stage.get("changes")
    if count is not None:
        name += f", {_text(count)} change{'' if count == 1 else 's'}"
    detail = stage.get("error") or stage.get("paths")
    return f"{name}: {_listed(detail)}" if detail else name


def _listed(items: object) -> str:
    return ", ".join(map(_text, items)) if isinstance(items, list) else _text(items)


def _rules(decision: dict[str, Any]) -> str:
    rules = decision.get("rules")
    return ", ".join(map(_text, rules)) if rules and isinstance(rules, list) else "default"


def _action(decision: dict[str, Any]) -> str:
    """The effects and their targets; where none has a target, the arguments as well."""
    action = decision.get("action")
    if not isinstance(action, dict):
        return ""
    effects = telling_effects(decision)
    parts = [f"{effect.kind} {effect.target}".rstrip() for effect in effects]
    if len(", ".join(parts)) > _COLUMNS["ACTION"][1] and len(parts) > 1:
        parts = [f"{effect.kind} {_fit(effect.brief_target, 0, 60)}".rstrip() for effect in effects]
        while len(parts) > 1 and len(", ".join(parts)) > _COLUMNS["ACTION"][1] - len(", and 999 more"):
            parts.pop()
        if len(parts) < len(effects):
            parts.append(f"and {len(effects) - len(parts)} more")
    summary = ", ".join(parts)
    if any(effect.target for effect in effects) or not action.get("arguments"):
        return summary
    return f"{summary} {_text(action['arguments'])}".lstrip()


def _local(time: str) -> str:
    try:
        return datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    except (ValueError, OverflowError):
        return time


def _text(value: object) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
