"""Shipping all of a home now, for a command that waits for it."""

from contextlib import closing
from pathlib import Path

from gatewright.gateway.storage.fleet import database
from gatewright.gateway.storage.fleet.local import replica_name
from gatewright.gateway.storage.fleet.shipping import Shipment


def ship(url: str, home: Path) -> int:
    """Ships what is waiting, and returns how many receipts were sent. It needs no secret key.

    Raises ChainForkError, ChainGapError or another LogError.
    """
    shipment = Shipment(home, replica_name())
    with database.explained(url, home), closing(database.open_for_writing(url)) as connection:
        shipment.send_files(connection)
        while shipment.send_batch(connection):
            pass
        shipment.require_whole(connection)
    return shipment.sent
