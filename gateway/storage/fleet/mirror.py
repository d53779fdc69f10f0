"""One chain, copied from the database into a folder. Nothing that the database says is trusted."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import cast

from gatewright.audit import (
    MAX_LINE_BYTES,
    BadRecord,
    Copy,
    LogError,
    as_line,
    lines_from,
    locked,
    log_id,
    make_folder,
    replace_file,
)
from gatewright.gateway.storage.fleet.files import FILE_NAME, MAX_FILE_BYTES, MAX_FILES, shared_files
from gatewright.gateway.storage.fleet.runs import Runs
from gatewright.gateway.storage.state.postgres.connection import Connection

LOG_ID = re.compile(r"[0-9a-f]{16}")
LOCK_WAIT_SECONDS = 600.0  # another reader may be making the first copy of a long chain
_PAGE_ROWS = 2000
_LAST_SEQ = 2**53


class Mirror:
    """A local copy of one chain in the database.

    It only grows. What has since changed in the database is a fault, and the mirror is the evidence.
    """

    def __init__(self, connection: Connection, mirrors: Path, chain: str) -> None:
        self._connection = connection
        self._chain = chain
        self.id = chain if LOG_ID.fullmatch(chain) else sha256(chain.encode()).hexdigest()[:16]
        self.home = mirrors / self.id
        self.last_seq = 0
        self.runs = Runs()
        self.faults: list[str] = []

    def update(self, *, recheck: bool) -> None:
        self.faults = []
        with _turn(self.home):
            copy = Copy(self.home)
            change = self._first_change(1 if recheck else copy.last_seq, copy)
            if change:
                self._changed(change)
            else:
                copy.extend(self._rows(copy.last_seq + 1, _LAST_SEQ))
            self._fetch_files(recheck)  # after the receipts, so that all which they name is there
            self.last_seq, self.runs = copy.last_seq, Runs.load(self.home / "runs.json")
            if self.runs.follow(lines_from(self.home, self.runs.read.seq + 1, self.runs.read)):
                self.runs.save(self.home / "runs.json")
        self._check_identity()

    def _rows(self, first: int, last: int) -> Generator[tuple[int, bytes], None, None]:
        """Reads a range of the chain's rows.

        A page at a time to keep each query short, and streamed, as a line may be large.
        """
        query = (
            "SELECT seq, substring(line FOR %s) FROM gatewright.log_receipts"
            " WHERE chain = %s AND seq BETWEEN %s AND %s ORDER BY seq LIMIT %s"
        )
        count = _PAGE_ROWS
        while count == _PAGE_ROWS:
            values = (MAX_LINE_BYTES, self._chain, first, last, _PAGE_ROWS)
            count = 0
            # Closed if we stop early, or it would go on holding the connection.
            stream = self._connection.cursor(binary=True).stream(query, values)
            with closing(cast("Generator[tuple[int, bytes | None], None, None]", stream)) as rows:
                for seq, text in rows:
                    if seq < first:
                        self.faults.append(f"the database holds receipt {seq} twice, or out of order.")
                        return
                    first = seq + 1
                    count = count + 1
                    yield seq, as_line(text or b"")

    def _first_change(self, since: int, copy: Copy) -> str | None:
        if not copy.last_seq:
            return None
        kept: Iterable[tuple[int, bytes]] = [(copy.last_seq, copy.last_line)]
        if since < copy.last_seq:
            kept = ((line.seq, line.data) for line in lines_from(self.home, since))
        with closing(self._rows(since, copy.last_seq)) as rows:
            for then, now in zip_longest(kept, rows):
                if now is None or (then and then[0] < now[0]):
                    return f"receipt {then[0]} was deleted from"
                if then != now:
                    return f"receipt {now[0]} was changed in"
        return None

    def _fetch_files(self, recheck: bool) -> None:
        query = "SELECT left(name, 100) FROM gatewright.log_files WHERE chain = %s LIMIT %s"
        names = {str(name) for (name,) in self._connection.execute(query, (self._chain, MAX_FILES))}
        here = set(shared_files(self.home))
        for name in sorted(names | here):
            if not FILE_NAME.fullmatch(name):
                self.faults.append(f"the database holds a file that no replica sends: {name!r}.")
            elif name not in names:
                self._changed(f"{name} was deleted from")
            elif name not in here:
                make_folder((self.home / name).parent)
                replace_file(self.home / name, self._content(name))
            elif recheck and (self.home / name).read_bytes() != self._content(name):
                self._changed(f"{name} was changed in")
        del self.faults[10:]

    def _content(self, name: str) -> bytes:
        query = "SELECT substring(content FOR %s) FROM gatewright.log_files WHERE chain = %s AND name = %s"
        row = self._connection.execute(query, (MAX_FILE_BYTES, self._chain, name), binary=True).fetchone()
        return bytes(row[0] or b"") if row else b""

    def _check_identity(self) -> None:
        query = "SELECT seq FROM gatewright.log_receipts WHERE chain = %s AND (seq < 1 OR seq > %s) LIMIT 1"
        stray = self._connection.execute(query, (self._chain, _LAST_SEQ)).fetchone()
        if stray:
            self.faults.append(f"the database holds a receipt at the impossible seq {stray[0]}.")
        if not self.last_seq:
            self.faults.append(f"the database holds no receipt of this chain. Its mirror is {self.home}.")
            return
        with suppress(BadRecord):  # which `verify` finds too
            actual = log_id(self.home)
            if actual != self._chain.partition(".")[0]:  # a laptop's log goes on as ID.1 after a fork
                self.faults.append(
                    f"the database files the receipts of log {actual[:64]!r} under {self._chain[:64]!r}."
                )

    def _changed(self, what: str) -> None:
        self.faults.append(
            f"{what} the database after it was mirrored. {self.home} has the earlier copy; "
            "if you expected this, delete that folder."
        )


@contextmanager
def _turn(home: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(home, LOCK_WAIT_SECONDS))
        except TimeoutError:
            raise LogError(
                f"another reader has kept {home} locked. Let it finish or end it, and try again."
            ) from None
        yield
