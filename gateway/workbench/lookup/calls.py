"""One session's calls, told in a fixed vocabulary.

No argument, target or result is ever given back. They may hold planted text, which would return to the
model in the gateway's voice and without the labels that it first came with.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypedDict

import msgspec

from gatewright.audit import Index, LogError, NoLog, Query, Receipt, verify_receipt
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.workbench.history import Decided
from gatewright.policies import Verdict, argument_role

TOOL = "find_receipts"
MAX_EXAMINED = 2000  # decisions, for one answer

Outcome = Literal["ok", "returned", "error", "cancelled", "pending", "not_run", "unknown"]
Likeness = Literal["exact", "part"]

_NAME = re.compile(r"[A-Za-z0-9_.:/-]{1,64}")
_ENDINGS: dict[str, Outcome] = {"ok": "ok", "error": "error", "cancelled": "cancelled", "pending": "pending"}


class Found(TypedDict):
    seq: int
    time: str
    server: str | None
    tool: str | None
    verdict: Verdict
    outcome: Outcome
    match: Likeness | None


class Answer(TypedDict):
    calls: list[Found]
    more_before: int | None


class Calls:
    def __init__(self, home: Path, session: str) -> None:
        self._home, self._session, self._index = home, mask_name(session), Index(home)

    def close(self) -> None:
        self._index.close()

    def find(self, tool: str | None, command: str | None, before: int | None, limit: int) -> Answer:
        """The newest first. Raises `LogError` if a receipt that it would rest on is not as it was signed."""
        with suppress(NoLog):
            self._index.refresh()
        query = Query(session=self._session, kind="decision", tool=tool, text=command)
        words = command.split() if command else None
        calls: list[Found] = []
        for examined, receipt in enumerate(self._newest(query, before)):
            if len(calls) == limit or examined == MAX_EXAMINED:
                return {"calls": calls, "more_before": receipt.seq + 1}
            decided = _decided(receipt)
            likeness = _likeness(decided, words) if words else None
            if decided.tool != TOOL and (likeness or not words):
                sequels = _telling(decided, self._index.related([receipt])[receipt.seq])
                for each in (receipt, *sequels):
                    if verify_receipt(self._home, each.seq) != each.line:
                        raise LogError(f"receipt {each.seq} is not in its place")
                calls.append(_found(decided, sequels, likeness))
        return {"calls": calls, "more_before": None}

    def _newest(self, query: Query, before: int | None) -> Iterator[Receipt]:
        while page := self._index.find(query, before=before, limit=32, newest_first=True):
            yield from page
            before = page[-1].seq


def _decided(receipt: Receipt) -> Decided:
    try:
        return msgspec.convert(receipt.fields, Decided)
    except msgspec.ValidationError:
        raise LogError(f"receipt {receipt.seq} is not a whole decision") from None


def _likeness(decided: Decided, words: list[str]) -> Likeness | None:
    """`echo pytest` is no `pytest`, and `pytest --version` or `pytest || true` only holds one."""
    ran = [effect.command.split() for effect in decided.action.effects if effect.command]
    scripts = [value for name, value in decided.action.arguments.items() if argument_role(name) == "shell"]
    if ran and scripts and all(_words(script) == words for script in scripts):
        return "exact"
    return "part" if any(command[: len(words)] == words for command in ran) else None


def _words(script: Any) -> list[str] | None:
    """A line break is not a space: it starts another command."""
    if isinstance(script, str):
        return None if "\n" in script.strip() else script.split()
    return script if isinstance(script, list) else None


def _telling(decided: Decided, sequels: Sequence[Receipt]) -> list[Receipt]:
    """Its last result; or with none, the receipt that left the question to the client's own prompt."""
    own = [sequel for sequel in sequels if sequel.fields.get("session") == decided.session]
    results = [sequel for sequel in own if sequel.kind == "result"]
    return (results or [sequel for sequel in own if sequel.fields.get("via") == "client"])[-1:]


def _found(decided: Decided, sequels: Sequence[Receipt], likeness: Likeness | None) -> Found:
    return {
        "seq": decided.seq,
        "time": _time(decided.time),
        "server": _plain(decided.server),
        "tool": _plain(decided.tool or decided.method),
        "verdict": decided.verdict,
        "outcome": _outcome(decided, sequels),
        "match": likeness,
    }


def _outcome(decided: Decided, sequels: Sequence[Receipt]) -> Outcome:
    if decided.verdict == "deny":
        return "not_run"
    if not (results := [sequel for sequel in sequels if sequel.kind == "result"]):
        # A client's own prompt lets a call run without telling the gate.
        return "unknown" if decided.verdict == "allow" or sequels else "not_run"
    outcome = _ENDINGS.get(str(results[-1].fields.get("outcome")), "unknown")
    if results[-1].fields.get("exit") == 0:
        return outcome
    # Many shell tools report a failed command as a good answer.
    action = decided.action
    runs = action.more_effects or any(e.kind in ("exec", "opaque") or e.command for e in action.effects)
    is_shell = runs or not action.effects or any(argument_role(name) == "shell" for name in action.arguments)
    return "returned" if outcome == "ok" and is_shell else outcome


def _plain(name: str) -> str | None:
    return name if _NAME.fullmatch(name) else None


def _time(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
