"""The files in `receipts/`: their names, their order and how each one ends."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gatewright.audit.errors import BadRecord
from gatewright.audit.record import MAX_LINE_BYTES

_NAME = re.compile(r"[0-9]{16}\.jsonl")  # 16 digits hold every integer of I-JSON


class Tail(NamedTuple):
    line: bytes  # the last whole line, with its newline; empty if there is none
    end: int  # the offset just past it
    rest: bytes  # what follows: a line being written, or a torn one


def folder_in(home: Path) -> Path:
    return home / "receipts"


def name_for(first_seq: int) -> str:
    return f"{first_seq:016}.jsonl"


def first_seq(segment: Path) -> int:
    return int(segment.stem)


def bad_record(segment: Path, seq: int, why: str) -> BadRecord:
    return BadRecord(segment, seq - first_seq(segment) + 1, seq, why)


def listing(folder: Path) -> list[Path]:
    """The segments, oldest first."""
    # A listing may miss a file that is made meanwhile and yet show a later one. A second listing
    # is sure to hold everything up to the newest in the first.
    newest = max(_names(folder), default="")
    return [folder / name for name in sorted(_names(folder)) if name <= newest]


def has_log(home: Path) -> bool:
    return bool(_names(folder_in(home)))


def strays(folder: Path) -> list[Path]:
    """Files that someone reading `*.jsonl` would take for segments. A shell leaves hidden ones out."""
    return sorted(path for path in folder.glob("[!.]*.jsonl") if not _NAME.fullmatch(path.name))


def read_tail(descriptor: int, size: int) -> Tail:
    """How the first `size` bytes of a segment end. Raises ValueError past the limit on lines."""
    for window in (4096, 128 * 1024, 2 * MAX_LINE_BYTES):
        start = max(0, size - window)
        data = os.pread(descriptor, size - start, start)
        end = data.rfind(b"\n") + 1
        begin = data.rfind(b"\n", 0, max(0, end - 1)) + 1
        if begin or not start:
            return Tail(data[begin:end], start + end, data[end:])
    raise ValueError(f"a line is longer than {MAX_LINE_BYTES:,} bytes")


def first_line(segment: Path) -> bytes:
    """Returns the first line with its newline, or empty bytes if there is no whole one."""
    line = next(lines(segment), b"")
    return line if line.endswith(b"\n") else b""


def lines(segment: Path, start: int = 0) -> Iterator[bytes]:
    """The lines from offset `start`, as they stand now. The last may lack its newline, or be over the limit.

    This takes no lock, so no reader can hold up a call. It needs none: writers only change what
    follows the last newline, and that is read once, first.
    """
    with segment.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        try:
            _, end, rest = read_tail(file.fileno(), size)
        except ValueError:
            end = size
            rest = b""
        file.seek(start)
        while start < end and (line := file.readline(MAX_LINE_BYTES + 1)):
            start += len(line)
            yield line
        if rest:
            yield rest


def _names(folder: Path) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if _NAME.fullmatch(name)]
    except FileNotFoundError:
        return []
