"""Writes the receipts of kind `team`, on a laptop or on the server."""

from contextlib import closing

from gatewright.gateway import storage


def record(event: str, **fields: object) -> None:
    """Raises `LogError`."""
    with closing(storage.open_log()) as log:
        log.append("team", {"event": event, **fields})
