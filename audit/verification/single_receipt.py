"""Checking one receipt, without the rest of the log."""

from itertools import islice
from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.errors import LogError, NoLog, unusable_log
from gatewright.audit.keys import succession
from gatewright.audit.line_checks import BadLine, check_line
from gatewright.audit.record import Head
from gatewright.audit.verification import pruned
from gatewright.audit.verification.lineage import Lineage


def verify_receipt(home: Path, seq: int) -> bytes:
    """The line at `seq`, without its newline, if the log's key at that place signed it and it links back.

    Raises BadRecord if not, and LogError if there is no such receipt. This says nothing of other
    receipts, and takes the log's first key on trust.
    """
    try:
        anchor, paths = succession.survey(home)
        if not paths:
            raise NoLog(segments.folder_in(home))
        if anchor and seq <= anchor.seq:
            raise LogError(f"receipt {seq} was pruned at {anchor.time}. Look in a copy from before then.")
        lineage = Lineage(home, anchor, paths, None)
        if lineage.fault and lineage.fault.seq <= seq:
            raise lineage.fault
        path, line = _find(paths, seq)
        if not (path and line):
            raise LogError(f"there is no receipt {seq}. `gatewright audit log` lists those that there are.")
        if anchor and seq == anchor.seq + 1:
            pruned.check_signed(home, anchor, lineage)
            head = Head(anchor.seq, anchor.head)
        else:
            head = Head(seq - 1, record.leaf_hash(_find(paths, seq - 1)[1])) if seq > 1 else record.EMPTY
    except OSError as error:
        raise unusable_log(error, segments.folder_in(home)) from error
    try:
        check_line(line, head, lineage.key_at(seq))
    except BadLine as why:
        raise segments.bad_record(path, seq, str(why)) from None
    return line[:-1]


def _find(paths: list[Path], seq: int) -> tuple[Path | None, bytes]:
    """Finds a receipt by counting lines, since a damaged line's own seq cannot be believed."""
    path = max((each for each in paths if segments.first_seq(each) <= seq), default=None)
    if path is None:
        return None, b""
    with path.open("rb") as file:
        skip = seq - segments.first_seq(path)
        offset = 0
        while (block := file.read(1 << 18)) and (count := block.count(b"\n")) < skip:
            skip = skip - count
            offset = offset + len(block)
    line = next(islice(segments.lines(path, offset), skip, None), b"")
    return path, line if line.endswith(b"\n") or len(line) > record.MAX_LINE_BYTES else b""
