"""Sending a home's chain to the database, a batch at a time.

The database's last row says where to go on from, and is read under the chain's lock. So a lost answer,
a second shipper and a restored backup need no handling of their own.
"""

import time
from collections.abc import Iterable
from pathlib import Path

from gatewright.audit import (
    MAX_LINE_BYTES,
    Bookmark,
    LogError,
    LogLine,
    leaf_hash,
    log_id,
    log_size,
    read_anchor,
)
from gatewright.gateway.storage.fleet import batches, shipped
from gatewright.gateway.storage.fleet.files import shared_files
from gatewright.gateway.storage.state.postgres.connection import Connection, beginning, lock_for

FORK_PAUSE_SECONDS = 60.0  # looking again means counting the lines of a segment


class ChainForkError(LogError):
    """The database holds other receipts under this log's id. They are never overwritten."""


class ChainGapError(LogError):
    """Rows were deleted from the midst of the chain. Filling them in would hide that."""


class Shipment:
    """Sends one home's receipts and files to the database.

    Raises LogError, OSError and `psycopg.Error`. After any of them, close the connection.
    """

    def __init__(self, home: Path, replica: str) -> None:
        self._home = home
        self._replica = replica
        self._held = shipped.read(home)
        self._fork = 0
        self._fork_holds_until = 0.0
        self.sent = 0

    def send_batch(self, connection: Connection) -> bool:
        """Sends the next batch of receipts. Returns whether to call again at once."""
        if time.monotonic() < self._fork_holds_until:
            raise self._forked(self._fork)
        if not log_size(self._home):
            return False
        chain = log_id(self._home)
        # The disk is read before the transaction, which the server would end if it idled.
        end = end_of(connection, chain)
        size = log_size(self._home)
        is_behind = end.seq > size  # an old copy of the home, which forks only once it is written to
        if is_behind:
            end = end_of(connection, chain, size)
        try:
            held, batch = self._after(end)
        except ChainForkError:
            connection.execute(
                "INSERT INTO gatewright.log_forks VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
                [chain, self._replica, end.seq],
            )
            shipped.write(self._home, Bookmark())  # which part is shared is unknown, so none may be pruned
            self._fork, self._fork_holds_until = end.seq, time.monotonic() + FORK_PAUSE_SECONDS
            raise
        if batch and not is_behind:
            self._send_files(connection, chain)  # before any receipt that names one
            connection.execute(beginning(lock_for(f"chain {chain}")))
            if end_of(connection, chain) != end:
                connection.execute("ROLLBACK")
                return True
            append(connection, chain, self._replica, ((line.seq, line.data[:-1]) for line in batch))
            connection.execute("COMMIT")
            self.sent += len(batch)
            held = batch[-1].bookmark()
        self._held = held
        if held != shipped.read(self._home):
            shipped.write(self._home, held)
        return not is_behind and sum(len(line.data) for line in batch) >= batches.BATCH_BYTES

    def send_files(self, connection: Connection) -> None:
        """Sends the chain's files, including those that came with no new receipt."""
        if log_size(self._home):
            self._send_files(connection, log_id(self._home))

    def require_whole(self, connection: Connection) -> None:
        """Checks that the database's copy has no gap.

        Shipping looks only at the last row. This counts the others that are still on this disk.
        """
        anchor = read_anchor(self._home)
        after = anchor.seq if anchor else 0
        through = self._held.seq
        query = "SELECT count(*) FROM gatewright.log_receipts WHERE chain = %s AND seq > %s AND seq <= %s"
        row = connection.execute(query, [log_id(self._home), after, through]).fetchone()
        if row and (missing := through - after - row[0]) > 0:
            raise ChainGapError(
                f"the database lacks {missing:,} of the receipts in {self._home}, though it has later ones. "
                "Find out who deleted them. Once the later rows are deleted too, all are shipped again."
            )

    def _after(self, end: Bookmark) -> tuple[Bookmark, list[LogLine]]:
        """The database's end as a place on this disk, and the next lines. Raises ChainForkError."""
        found = batches.next_batch(self._home, end, self._held)
        if found is None:
            raise self._forked(end.seq)
        return found

    def _forked(self, seq: int) -> ChainForkError:
        return ChainForkError(
            f"the chain in {self._home} has forked: the database has another receipt {seq}. This home was "
            "cloned or restored, or the database was changed. Nothing is overwritten, and nothing more is "
            "shipped. Keep the folder as evidence, and start this replica on an empty GATEWRIGHT_HOME."
        )

    def _send_files(self, connection: Connection, chain: str) -> None:
        query = "SELECT name FROM gatewright.log_files WHERE chain = %s"
        there = {name for (name,) in connection.execute(query, [chain])}
        for name in set(shared_files(self._home)) - there:
            add_file(connection, chain, name, (self._home / name).read_bytes())


def append(connection: Connection, chain: str, name: str, rows: Iterable[tuple[int, bytes]]) -> None:
    """Adds receipts, each a seq and a line without its newline. Hold the chain's lock."""
    connection.execute(
        "INSERT INTO gatewright.log_chains VALUES (%s, %s) ON CONFLICT DO NOTHING", [chain, name]
    )
    statement = "COPY gatewright.log_receipts (chain, seq, line) FROM STDIN (FORMAT binary)"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(["text", "int8", "bytea"])
        for seq, line in rows:
            copy.write_row((chain, seq, line))


def add_file(connection: Connection, chain: str, name: str, content: bytes) -> None:
    query = "INSERT INTO gatewright.log_files VALUES (%s, %s, %b) ON CONFLICT DO NOTHING"
    connection.execute(query, [chain, name, content])


def end_of(connection: Connection, chain: str, within: int = 2**53) -> Bookmark:
    query = """SELECT seq, substring(line FOR %s) FROM gatewright.log_receipts
        WHERE chain = %s AND seq BETWEEN 1 AND %s ORDER BY seq DESC LIMIT 1"""
    row = connection.execute(query, [MAX_LINE_BYTES, chain, within], binary=True).fetchone()
    return Bookmark(row[0], 0, leaf_hash(row[1] + b"\n")) if row else Bookmark()
