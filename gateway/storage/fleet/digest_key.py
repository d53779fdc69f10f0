"""Agrees on the fleet's one digest key, so that replicas recognise each other's digests."""

import os

from gatewright.audit import LogError
from gatewright.gateway.storage.fleet.key_file import VARIABLE, FleetKeys, digest_key_id
from gatewright.gateway.storage.state.postgres.connection import Connection

_CHANGE = "To change a fleet's key, start it on a new database."


class KeyMismatch(LogError):
    pass


def agree(connection: Connection, from_file: FleetKeys | None, known: bytes | None) -> bytes:
    """The fleet's digest key. The first to ask sets it; `known` puts it back in a database that lost it."""
    ours = from_file.digesting if from_file else known
    while not (row := connection.execute("SELECT id, secret FROM gatewright.log_key").fetchone()):
        offered = ours or os.urandom(32)
        connection.execute(
            "INSERT INTO gatewright.log_key (id, secret) VALUES (%s, %s) ON CONFLICT DO NOTHING",
            [digest_key_id(offered), None if from_file else offered],
        )
    theirs, secret = row
    key: bytes | None = ours or secret
    if key and digest_key_id(key) == theirs:
        return key
    if from_file and secret:
        why = f"the fleet keeps its key in the database, and this replica has {VARIABLE}. Unset it. {_CHANGE}"
    elif from_file:
        why = f"{VARIABLE} holds another key than the fleet's. Mount the same file as the others. {_CHANGE}"
    elif not secret:
        why = f"the fleet's key comes from a file, and {VARIABLE} is not set here. Set it to that file."
    elif known:
        why = "the key in the database has changed since this gateway started. Restart it."
    else:
        why = "the key in the database is damaged. Restore the table gatewright.log_key."
    raise KeyMismatch(f"this replica would not recognise the others' digests: {why}")
