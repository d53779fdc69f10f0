"""Uploads a laptop's new receipts.

The server's last receipt says where to go on from. So a lost answer, days offline and a restored database
need no handling of their own, and no receipt is stored twice.
"""

import time
from pathlib import Path

from gatewright.audit import Bookmark, log_size
from gatewright.gateway.storage.fleet import shipped
from gatewright.gateway.storage.fleet.batches import next_batch
from gatewright.gateway.storage.fleet.files import shared_files
from gatewright.gateway.team import client
from gatewright.gateway.team.enrolment import Enrolment
from gatewright.gateway.team.messages import (
    MAX_BATCH_LINES,
    MAX_FILE_BYTES,
    MAX_FILES,
    Batch,
    End,
    File,
    Fork,
    Nothing,
    Offer,
)

TURN_SECONDS = 10  # after which a long upload lets the next orders in


def upload(home: Path, enrolled: Enrolment, log: str, end: End) -> bool:
    """Sends what follows `end`, and returns whether more is left. Raises TeamError, LogError or OSError."""
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline:
        found = next_batch(home, Bookmark(end.seq, 0, end.hash), shipped.read(home))
        if found is None:
            shipped.write(home, Bookmark())
            end = client.call(enrolled, "fork", Fork(log, end, log_size(home)), End)
            continue
        held, lines = found
        if held != shipped.read(home):
            shipped.write(home, held)
        if not lines:
            return False
        _send_files(home, enrolled, log)  # before any receipt that names one
        batch = Batch(log, end, lines[0].seq, [line.data[:-1] for line in lines[:MAX_BATCH_LINES]])
        end = client.call(enrolled, "receipts", batch, End)
    return True


def _send_files(home: Path, enrolled: Enrolment, log: str) -> None:
    sizes = {name: (home / name).stat().st_size for name in shared_files(home)}
    names = [name for name, size in sizes.items() if size <= MAX_FILE_BYTES and not name.endswith(".voucher")]
    wanted = client.call(enrolled, "offer", Offer(log, names[:MAX_FILES]), Offer)
    for name in sorted(set(wanted.names).intersection(names)):  # the server cannot ask for any other file
        client.call(enrolled, "file", File(log, name, (home / name).read_bytes()), Nothing)
