"""`audit verify --replay`: derives each receipt's verdict again, and reports the counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gatewright.audit import Rejected
from gatewright.gateway.cli.output.printing import count

MAX_EXAMPLES = 5


class Replaying:
    """Each of `verify`'s processes has a copy, and can report only by the names that it returns."""

    def __init__(self, home: Path, others: Sequence[tuple[str, Path]] = (), is_laptop: bool = False) -> None:
        from gatewright.gateway.workbench.reproduction import Reproduction

        self._reproduction = Reproduction(home, others, is_laptop)
        self._told: set[str] = set()

    def __call__(self, fields: dict[str, Any]) -> str | None:
        if (replay := self._reproduction.check(fields)) is None:
            return None
        if replay.state in ("contradicted", "damaged"):
            raise Rejected(f"it is validly signed, but {replay.why}")
        if replay.state == "replayed" or replay.why in self._told or len(self._told) >= MAX_EXAMPLES:
            return replay.state
        self._told.add(replay.why)
        return f"{replay.state} {fields['seq']} {replay.why}"


class Replayed:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._states = Counter[str]()
        firsts: dict[str, int] = {}
        for name, times in counts.items():
            state, *example = name.split(" ", 2)
            self._states[state] += times
            if example:
                seq, why = int(example[0]), example[1]
                firsts[why] = min(seq, firsts.get(why, seq))
        self._examples = sorted((seq, why) for why, seq in firsts.items())[:MAX_EXAMPLES]
        self.missed = self._states.total() - self._states["replayed"]

    def members(self) -> dict[str, object]:
        members: dict[str, object] = {"replayed": self._states["replayed"], "not_replayed": self.missed}
        if self.missed:
            members |= {"ok": False, "why": self._failure()}
            members["examples"] = [{"seq": seq, "why": why} for seq, why in self._examples]
        return members

    def lines(self) -> Iterator[str]:
        yield f"Replayed {count(self._states['replayed'], 'decision')} from the archived policies."
        if self.missed:
            yield f"FAILED: {self._failure()}."
            yield from (f"  seq {seq}: {why}." for seq, why in self._examples)

    def _failure(self) -> str:
        return f"{count(self.missed, 'decision')} could not be replayed, and may be right or wrong"
