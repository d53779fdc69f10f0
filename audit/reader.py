"""Reading receipts for display. Nothing here checks a signature: `verify` does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gatewright.audit import record, segments
from gatewright.audit.anchor import read_anchor
from gatewright.audit.errors import BadRecord, LogError, NoLog, unusable_log


class Receipt(NamedTuple):
    seq: int
    time: str
    kind: str
    fields: dict[str, Any]  # every member, the envelope's included
    line: bytes  # as it stands in the log, without the newline


def parse(line: bytes, segment: Path, number: int) -> Receipt | None:
    """Line `number` of a segment as a receipt, or None if it is unfinished. Raises BadRecord."""
    if len(line) > record.MAX_LINE_BYTES:
        why = "the line is over the size limit"
    elif not line.endswith(b"\n"):
        return None
    else:
        try:
            return decode(line)
        except (ValueError, RecursionError) as error:
            why = f"the line is not a receipt: {error}"
    raise BadRecord(segment, number, segments.first_seq(segment) + number - 1, why)


def decode(line: bytes) -> Receipt:
    envelope = record.read_envelope(line)
    return Receipt(envelope.seq, envelope.time, envelope.kind, msgspec.json.decode(line), line[:-1])


class Reader:
    """A place in the log of `home`, at first just before seq `start`."""

    def __init__(self, home: Path, *, start: int = 1) -> None:
        self._folder = segments.folder_in(home)
        self._start = start
        self._segment: Path | None = None
        self._offset = 0
        self._lines_read = 0
        self._last_line = b""

    def read(self) -> Iterator[Receipt]:
        """The receipts written since the last `read`; to follow the log, call it again and again.

        Raises NoLog while there is no log, BadRecord at a line that is no receipt, and LogError if
        the log was cut or replaced behind this reader.
        """
        try:
            paths = segments.listing(self._folder)
            if self._segment:
                if not paths or self._segment >= paths[0]:  # or else it was pruned
                    self._check_place(self._segment)
            elif not paths:
                raise NoLog(self._folder)
            first = self._segment or max(
                (path for path in paths if segments.first_seq(path) <= self._start), default=paths[0]
            )
            for path in paths:
                try:
                    if path >= first:
                        yield from self._read_segment(path)
                except FileNotFoundError:
                    anchor = read_anchor(self._folder.parent)
                    if not anchor or anchor.seq < segments.first_seq(path):
                        raise
        except OSError as error:
            raise unusable_log(error, self._folder) from error

    def _read_segment(self, path: Path) -> Iterator[Receipt]:
        if path != self._segment:
            self._segment = path
            self._offset = 0
            self._lines_read = 0
            self._last_line = b""
        for line in segments.lines(path, self._offset):
            receipt = parse(line, path, self._lines_read + 1)
            if receipt is None:
                return
            self._offset += len(line)
            self._lines_read += 1
            self._last_line = line
            if receipt.seq >= self._start:
                yield receipt

    def _check_place(self, path: Path) -> None:
        with path.open("rb") as file:
            file.seek(self._offset - len(self._last_line))
            if file.read(len(self._last_line)) != self._last_line:
                raise LogError(f"{path} was truncated or replaced while being read. Read it again.")
