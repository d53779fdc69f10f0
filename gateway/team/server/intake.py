"""Appends laptops' receipts and files to the fleet's log. Nothing here changes or deletes what is stored.

A laptop reaches only the logs that it was the first to name. What does not fit is stored and noted, so that
damage never keeps later receipts from the lead.
"""

import msgspec

from gatewright.audit import MAX_LINE_BYTES, leaf_hash, voucher_for
from gatewright.gateway.storage.fleet import shipping
from gatewright.gateway.storage.fleet.chain import LAPTOP_PREFIX
from gatewright.gateway.storage.fleet.files import FILE_NAME
from gatewright.gateway.team import TeamError
from gatewright.gateway.team.messages import MAX_FILES, Batch, End, File, Fork, Nothing, Offer
from gatewright.gateway.team.server import laptops
from gatewright.gateway.team.server.laptops import Laptop
from gatewright.gateway.team.server.office import Office

MAX_CHAINS = 50  # for each laptop
MAX_FILES_BYTES = 1 << 30  # for each chain


class _Link(msgspec.Struct):
    seq: int
    prev: str


_read_link = msgspec.json.Decoder(_Link).decode


def end_of(office: Office, laptop: Laptop, log: str) -> End:
    """Where a log ends on the server. One that is new becomes this laptop's."""
    if _owner(office, log) != laptop.id:
        _claim(office, laptop, log)
    return _end(office, _chain(office, laptop, log))


def has_log(office: Office, laptop: Laptop) -> bool:
    query = "SELECT FROM gatewright.team_logs WHERE laptop = %s"
    return office.connection.execute(query, [laptop.id]).rowcount > 0


def append(office: Office, laptop: Laptop, batch: Batch) -> End:
    if any(b"\n" in line or len(line) >= MAX_LINE_BYTES for line in batch.lines):
        raise TeamError("a receipt must be one line, within the size limit.")
    if batch.first <= batch.after.seq:
        raise TeamError("receipts can only be appended.")
    fault = _first_break(batch)
    with office.transaction(batch.log):
        chain = _chain(office, laptop, batch.log)
        end = _end(office, chain)
        if end != batch.after:
            return end
        rows = enumerate(batch.lines, batch.first)
        shipping.append(office.connection, chain, LAPTOP_PREFIX + laptop.title, rows)
        if fault:
            laptops.note_fault(office, laptop, fault)
    return End(batch.first + len(batch.lines) - 1, leaf_hash(batch.lines[-1] + b"\n"))


def fork(office: Office, laptop: Laptop, request: Fork) -> End:
    """Keeps the chain as it is, and begins another for the log as the laptop has it now."""
    with office.transaction(request.log):
        chain = _chain(office, laptop, request.log)
        end = _end(office, chain)
        if end != request.end or not end.seq:
            return end
        _check_room(office, laptop)
        office.connection.execute(
            "INSERT INTO gatewright.log_forks VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
            [chain, LAPTOP_PREFIX + laptop.title, end.seq],
        )
        query = "UPDATE gatewright.team_logs SET forks = forks + 1 WHERE log = %s"
        office.connection.execute(query, [request.log])
        how = "was rewritten" if request.size >= end.seq else f"was cut back to {request.size}"
        laptops.note_fault(office, laptop, f"its log {request.log} had reached receipt {end.seq}, and {how}")
    return End()


def wanted(office: Office, laptop: Laptop, offer: Offer) -> Offer:
    query = "SELECT name FROM gatewright.log_files WHERE chain = %s"
    stored = {name for (name,) in office.connection.execute(query, [_chain(office, laptop, offer.log)])}
    return Offer(offer.log, [name for name in offer.names if name not in stored])


def store_file(office: Office, laptop: Laptop, file: File) -> Nothing:
    """With a fleet's key file, the server vouches for the log's first key, as a replica does for its own."""
    if not FILE_NAME.fullmatch(file.name) or file.name.endswith(".voucher"):
        raise TeamError("only public keys and archived policies go with a log.")
    chain = _chain(office, laptop, file.log)
    query = "SELECT count(*), coalesce(sum(length(content)), 0) FROM gatewright.log_files WHERE chain = %s"
    [(count, size)] = office.connection.execute(query, [chain])
    if count > MAX_FILES or size > MAX_FILES_BYTES:
        raise TeamError("this log has as many files as the server keeps.")
    files = {file.name: file.content}
    if office.fleet_keys and file.name == f"keys/{file.log}.pub":
        try:
            name, voucher = voucher_for(file.log, file.content, office.fleet_keys.vouching)
        except ValueError:
            raise TeamError(f"{file.name} is not the key of that id.") from None
        files[name] = voucher
    with office.transaction(file.log):
        for name, content in files.items():
            shipping.add_file(office.connection, chain, name, content)
    return Nothing()


def _first_break(batch: Batch) -> str | None:
    """Checks that each receipt follows from the one before. `audit verify` checks their signatures."""
    if batch.after.seq and batch.first > batch.after.seq + 1:
        return f"receipts {batch.after.seq + 1} to {batch.first - 1} of log {batch.log} were never sent"
    is_pruned = batch.first > batch.after.seq + 1  # before the laptop joined
    previous = None if is_pruned else batch.after.hash
    for seq, line in enumerate(batch.lines, batch.first):
        try:
            link = _read_link(line)
        except (ValueError, RecursionError):
            return f"line {seq} of log {batch.log} is not a receipt"
        if link.seq != seq or previous not in (None, link.prev):
            return f"receipt {seq} of log {batch.log} does not follow from the one before"
        previous = leaf_hash(line + b"\n")
    return None


def _claim(office: Office, laptop: Laptop, log: str) -> None:
    """A log passes to another enrolment only if that is the same person's, and the earlier one has ended."""
    active = {token.id for token in office.store.tokens.all()}
    with office.transaction(log):
        owner = _owner(office, log)
        if owner == laptop.id:
            return
        if owner is None:
            is_free = not _end(office, log).seq  # or it is a replica's
        else:
            is_free = owner not in active and laptops.find(office, owner).principal == laptop.principal
        if not is_free:
            raise TeamError(
                f"log {log} is another laptop's. If this home is a copy of that one, ask the lead to revoke "
                "the other, or join with an empty GATEWRIGHT_HOME."
            )
        if _check_room(office, laptop):
            laptops.note_fault(office, laptop, f"it has begun a new log, {log}, in place of its earlier one")
        office.connection.execute(
            """INSERT INTO gatewright.team_logs VALUES (%s, %s)
            ON CONFLICT (log) DO UPDATE SET laptop = excluded.laptop""",
            [log, laptop.id],
        )


def _check_room(office: Office, laptop: Laptop) -> int:
    """Returns how many chains a laptop has, or raises `TeamError` if it may have no more."""
    query = "SELECT coalesce(sum(forks + 1), 0) FROM gatewright.team_logs WHERE laptop = %s"
    [(count,)] = office.connection.execute(query, [laptop.id])
    if count >= MAX_CHAINS:
        raise TeamError(f"this laptop has begun {MAX_CHAINS} logs. Ask the lead for a new invitation.")
    return int(count)


def _owner(office: Office, log: str) -> str | None:
    row = office.connection.execute(
        "SELECT laptop FROM gatewright.team_logs WHERE log = %s", [log]
    ).fetchone()
    return row[0] if row else None


def _chain(office: Office, laptop: Laptop, log: str) -> str:
    """The chain that takes a log's receipts now. Raises `TeamError` unless the log is this laptop's."""
    query = "SELECT forks FROM gatewright.team_logs WHERE log = %s AND laptop = %s"
    row = office.connection.execute(query, [log, laptop.id]).fetchone()
    if row is None:
        raise TeamError(f"log {log} is not this laptop's.")
    return f"{log}.{row[0]}" if row[0] else log


def _end(office: Office, chain: str) -> End:
    end = shipping.end_of(office.connection, chain)
    return End(end.seq, end.hash)
