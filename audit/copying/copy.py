"""Laying out lines that came from elsewhere as a log that can be read and verified."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from gatewright.audit import anchor, atomic, record, segments
from gatewright.audit.keys import rotation

SEGMENT_BYTES = 4 * 1024 * 1024  # small, as the newest is read whole to find the end


class Copy:
    """The copy in `home`. Others may read it meanwhile, but the caller keeps other writers out.

    The segments are its only state, so a crash leaves nothing to reconcile but a torn line. Nothing is
    judged here: a line that is no receipt is kept, and a gap starts a segment, for `verify` to find.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._folder = segments.folder_in(home)
        self.last_seq = 0
        self.last_line = b""
        self._paths = segments.listing(self._folder)
        while self._paths and not self._find_end(self._paths[-1]):
            self._paths.pop().unlink()

    def extend(self, lines: Iterable[tuple[int, bytes]]) -> None:
        """Appends lines to the copy. Each is a seq above the last, and a line as `as_line` gives it."""
        file: BinaryIO | None = None
        size = self._paths[-1].stat().st_size if self._paths else 0
        try:
            for seq, line in lines:
                is_next = self._paths and seq == self.last_seq + 1
                if not is_next or size >= SEGMENT_BYTES or _members(line, rotation.KIND):
                    _finish(file)
                    atomic.make_folder(self._folder)
                    self._paths.append(self._folder / segments.name_for(seq))
                    file = None
                    size = 0
                file = file or _append_to(self._paths[-1])
                if _members(line, anchor.KIND).get("through") == segments.first_seq(self._paths[0]) - 1:
                    atomic.replace_file(anchor.path_in(self._home), line)  # it accounts for what never came
                size += file.write(line)
                self.last_seq = seq
                self.last_line = line
        finally:
            _finish(file)

    def _find_end(self, path: Path) -> bool:
        data = path.read_bytes()
        end = data.rfind(b"\n") + 1
        if end < len(data):
            os.truncate(path, end)
        if end:
            self.last_seq = segments.first_seq(path) + data.count(b"\n") - 1
            self.last_line = data[data.rfind(b"\n", 0, end - 1) + 1 : end]
        return end > 0


def as_line(text: bytes) -> bytes:
    """Turns any bytes into exactly one line. What could not have been a receipt is still none."""
    if len(text) >= record.MAX_LINE_BYTES:
        return b"(a line over the size limit)\n"
    return text.replace(b"\n", b"\0") + b"\n"


def _members(line: bytes, kind: str) -> dict[str, object]:
    """Returns a receipt's members if it is of that kind, and otherwise nothing."""
    if b'"kind":"%b"' % kind.encode() in line:
        with suppress(ValueError, RecursionError):
            if record.read_envelope(line).kind == kind:
                return msgspec.json.decode(line, type=dict[str, object])
    return {}


def _append_to(path: Path) -> BinaryIO:
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab")


def _finish(file: BinaryIO | None) -> None:
    if file and not file.closed:
        with file:
            file.flush()
            os.fsync(file.fileno())
