"""Queries the indexes of all the replicas' logs as one."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from gatewright.audit import (
    Index,
    Interruptions,
    LogError,
    Query,
    Receipt,
    SessionTotals,
    refresh_and_find_losses,
)
from gatewright.gateway.console.entries import Entry, in_order
from gatewright.gateway.console.positions import Position
from gatewright.gateway.storage.fleet.chain import Chain

MAX_RULES = 1000  # of one log, in a sum over all


class Indexes:
    def __init__(self) -> None:
        self._logs: dict[str, tuple[Chain, Index]] = {}  # replaced whole, as other threads are reading it
        self.losses: list[str] = []  # that nobody has signed for

    def refresh(self, replicas: Sequence[Chain], progress: Callable[[int, int], None]) -> list[LogError]:
        """What was wrong with any of them."""
        known, faults = self._logs, []
        logs = {r.id: (r, known[r.id][1] if r.id in known else Index(r.home)) for r in replicas}
        losses = []
        for replica, index in logs.values():
            try:
                losses += refresh_and_find_losses(replica.home, index, progress)
            except LogError as error:
                faults.append(error)
        self._logs = logs
        self.losses = losses
        for log in known.keys() - logs.keys():
            known[log][1].close()
        return faults

    def heads(self) -> list[tuple[Chain, Receipt | None]]:
        return [
            (replica, next(iter(index.find(limit=1, newest_first=True)), None))
            for replica, index in self._logs.values()
        ]

    def get(self, place: Position) -> Entry | None:
        receipt = self._logs[place.log][1].get(place.seq) if place.log in self._logs else None
        return self._entries([Entry(receipt, replica=self._logs[place.log][0])])[0] if receipt else None

    def goes_past(self, place: Position) -> bool:
        return place.log in self._logs and bool(self._logs[place.log][1].find(after=place.seq, limit=1))

    def latest(
        self, query: Query, limit: int, *, before: Position | None = None, after: Position | None = None
    ) -> list[Entry]:
        """The newest first. A place bounds its own log by seq, and the others by time, and then by id."""
        until, since = before and self._time_at(before.moved(-1)), after and self._time_at(after)
        found: list[Entry] = []
        for log, (replica, index) in self._logs.items():
            span, low, high = query.with_known_files(index.newest), None, None
            if before and before.log == log:
                high = before.seq
            elif before and until is not None:  # less its last letter, a time sorts just before itself
                span = replace(span, until=until if log < before.log else until[:-1])
            if after and after.log == log:
                low = after.seq
            elif after and since is not None:
                span = replace(span, since=since if log > after.log else f"{since}+")
            if query.kind == "decision":
                receipts = index.find_calls(span, before=high, after=low, limit=limit)
            else:
                receipts = index.find(span, before=high, after=low, limit=limit, newest_first=True)
            found += (Entry(receipt, replica=replica) for receipt in receipts)
        return self._entries(list(islice(in_order(found, newest_first=True), limit)))

    def verdicts(self, since: str, until: str, seconds: int) -> dict[int, list[int]]:
        """By the start of each bucket: how many were allowed, asked and denied."""
        sums: dict[int, list[int]] = {}
        for index in self._indexes():
            for start, *counts in index.verdicts(since=since, until=until, seconds=seconds):
                sums[start] = [a + b for a, b in zip(sums.get(start, (0, 0, 0)), counts, strict=True)]
        return sums

    def interruptions(self, since: str, until: str, limit: int) -> list[Interruptions]:
        asked, denied = Counter[str](), Counter[str]()
        for index in self._indexes():
            for each in index.interruptions(since=since, until=until, limit=MAX_RULES):
                asked[each.rule] += each.asked
                denied[each.rule] += each.denied
        rules = sorted(asked, key=lambda rule: (-asked[rule] - denied[rule], rule))
        return [Interruptions(rule, asked[rule], denied[rule]) for rule in rules[:limit]]

    def session_names(self, limit: int, skip: int = 0) -> list[str]:
        """The most recently active first."""
        found = [each for index in self._indexes() for each in index.sessions(limit=skip + limit)]
        found.sort(key=lambda session: session.name)
        found.sort(key=lambda session: session.last, reverse=True)
        return list(dict.fromkeys(session.name for session in found))[skip : skip + limit]

    def session(self, name: str) -> SessionTotals | None:
        if not (parts := [each for index in self._indexes() for each in index.sessions(name=name)]):
            return None
        names, firsts, lasts, allowed, asked, denied = zip(*parts, strict=True)
        return SessionTotals(names[0], min(firsts), max(lasts), sum(allowed), sum(asked), sum(denied))

    def names(self, member: Literal["server", "tool", "rule", "kind"], limit: int = 500) -> list[str]:
        return sorted({name for index in self._indexes() for name in index.names(member)})[:limit]

    def _indexes(self) -> Iterable[Index]:
        return (index for _, index in self._logs.values())

    def _time_at(self, place: Position) -> str | None:
        """That of the newest receipt up to there."""
        if place.log not in self._logs:
            return None
        found = self._logs[place.log][1].find(before=place.seq + 1, limit=1, newest_first=True)
        return found[0].time if found else None

    def _entries(self, entries: list[Entry]) -> list[Entry]:
        """With what followed: results in a call's own log, and answers to its approval in any."""
        following: dict[Position, list[Entry]] = {entry.place: [] for entry in entries}
        for log, (replica, index) in self._logs.items():
            related = index.related(entry.receipt for entry in entries if entry.place.log == log)
            for entry in entries:
                if entry.place.log == log:
                    found = related.get(entry.seq, [])
                else:
                    approval = entry.text("approval") if entry.kind == "decision" else ""
                    found = index.answers(approval) if approval else []
                following[entry.place] += (Entry(each, replica=replica) for each in found)
        return [Entry(each.receipt, list(in_order(following[each.place])), each.replica) for each in entries]
