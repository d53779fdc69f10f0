"""Gathers the receipts of many replicas in one database. Importing this loads no driver.

- Each replica writes its own log, here called a *chain*, and *ships* it to the database.
- All replicas use one digest key (`digest_key`), so that they recognise each other's digests.
- A reader copies each chain into a local `mirror`, and trusts nothing until that verifies.

Start at `member` for writing, and `survey` for reading.
"""

from pathlib import Path

from gatewright.audit import log_size
from gatewright.gateway.storage.fleet import shipped
from gatewright.gateway.storage.fleet.chain import Chain, Run, Standing
from gatewright.gateway.system import settings

__all__ = ["Chain", "Run", "Standing", "chains", "unshipped"]


def chains(*, recheck: bool = False) -> list[Chain]:
    """Every chain once, by name, after mirroring what is new. Without a database, this home's alone.

    `recheck` also compares all that was mirrored earlier with what the database holds now: verify only
    with it. To authenticate a chain, give `audit.verify` the key from `audit.vouched_key`.

    Raises LogError if the database or the mirror cannot be used, and UsageError at a bad setting.
    """
    from gatewright.gateway.storage.state.postgres.address import (
        configured_url,  # a reader of one log loads no state
    )

    url = configured_url()
    if url:
        from gatewright.gateway.storage.fleet.survey import survey

        return survey(url, settings.make_home(), recheck=recheck)
    from gatewright.gateway.storage.fleet.local import local_chain

    return [own] if (own := local_chain(settings.home_path())) else []


def unshipped(home: Path) -> int:
    """How many receipts are not known to be in the database, by two small reads. Raises LogError."""
    return max(log_size(home) - shipped.read(home).seq, 0)
