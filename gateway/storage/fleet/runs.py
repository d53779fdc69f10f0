"""Which gateways have opened in a chain and not closed, by its own signed receipts."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import msgspec

from gatewright.audit import Bookmark, LogLine, replace_file
from gatewright.gateway.storage.fleet.chain import Run

OPENING = "opening"
CLOSING = "closing"
MAX_OPEN_RUNS = 10_000


class _Record(msgspec.Struct):
    kind: str
    time: str
    run: str
    replica: str = ""


class Runs(msgspec.Struct):
    """The open runs of one chain. They are saved beside its mirror, so that each line is read once."""

    v: Literal[1] = 1
    read: Bookmark = Bookmark()
    replica: str = ""  # as the last opening named it
    open: dict[str, Run] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        with suppress(FileNotFoundError, ValueError):
            return msgspec.json.decode(path.read_bytes(), type=cls)
        return cls()

    def save(self, path: Path) -> None:
        replace_file(path, msgspec.json.encode(self))

    def follow(self, lines: Iterable[LogLine]) -> bool:
        """Notes the openings and closings in new lines. Returns whether there were any lines."""
        line = None
        for line in lines:
            if b'"kind":"opening"' in line.data or b'"kind":"closing"' in line.data:
                with suppress(ValueError, RecursionError):  # `verify` says what is wrong with it
                    self._note(line.seq, msgspec.json.decode(line.data, type=_Record))
        if line:
            self.read = line.bookmark()
        return line is not None

    def _note(self, seq: int, record: _Record) -> None:
        run = record.run[:64]
        if record.kind == CLOSING:
            self.open.pop(run, None)
        elif record.kind == OPENING:
            self.replica = record.replica[:255]
            self.open[run] = Run(seq, record.time[:64], self.replica, run)
            if len(self.open) > MAX_OPEN_RUNS:
                del self.open[next(iter(self.open))]
