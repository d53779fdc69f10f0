"""The logs that a reader sees: each replica's with a database, and otherwise the one in GATEWRIGHT_HOME."""

import functools
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from gatewright.audit import LogError, Reader, log_size
from gatewright.errors import UsageError
from gatewright.gateway.storage import fleet
from gatewright.gateway.storage.fleet.chain import Chain, Standing
from gatewright.gateway.system import settings
from gatewright.gateway.system.descriptors import allow_descriptors
from gatewright.gateway.system.terminal import visible

NO_CHAINS = "no replica has shipped a receipt to this database."
MAX_NAME_LENGTH = 64

_LAST_RECEIPTS = 1000  # searched for a closing record
_FILES_A_LOG = 6


def in_fleet() -> bool:
    """Whether a database is set.

    It avoids importing the state's package, which a reader of one log never needs.
    """
    return any(os.environ.get(f"GATEWRIGHT_DATABASE_URL{end}", "").strip() for end in ("", "_FILE"))


def own() -> Chain:
    """This home's chain when there is no fleet. It needs neither id nor name."""
    return Chain("", "", settings.home_path(), is_local=True)


def listed(*, recheck: bool = False) -> list[Chain]:
    """Lists the chains to read.

    Raises UsageError if the database cannot be read: a part of a fleet must not pass for all of it.
    """
    if not in_fleet():
        return [own()]
    try:
        chains = fleet.chains(recheck=recheck)
    except LogError as error:
        has_own = (settings.home_path() / "receipts").is_dir()
        way_out = " To read this home's log alone, unset the database's URL." if has_own else ""
        raise UsageError(f"{str(error).removesuffix('.')}.{way_out}") from None
    allow_descriptors(_FILES_A_LOG * len(chains) + 256)  # merging keeps every log open
    return chains


def others(chain: Chain, chains: Iterable[Chain]) -> list[tuple[str, Path]]:
    """Lists the logs that may hold an approval for this one. A laptop speaks only for itself."""
    return [(each.id, each.home) for each in chains if each.id != chain.id and not each.is_laptop]


def standing(chain: Chain) -> Standing:
    """Whether a chain is running, stopped or closed.

    A crash lost nothing if another gateway has closed on that disk since, as it shipped what was left.
    """
    with suppress(LogError, ValueError):
        if chain.standing == "stopped":
            last_opened = max(run.seq for run in chain.stopped)
            closed = _last_closing(chain.home, last_opened, log_size(chain.home))
            if closed and datetime.fromisoformat(closed).timestamp() > chain.last_heard:
                return "closed"
    return chain.standing


def name_of(chain: Chain) -> str:
    """A chain's name, made safe and short enough for a terminal."""
    name = visible(chain.name)
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:MAX_NAME_LENGTH]}…"


def title(chain: Chain) -> str:
    return f"{name_of(chain)} ({chain.id})"


def members(chain: Chain) -> dict[str, object]:
    """What a row of JSON says of where it came from."""
    return {"replica": chain.name, "log": chain.id} if chain.id else {}


@functools.lru_cache(maxsize=4096)
def _last_closing(home: Path, since: int, size: int) -> str | None:
    """The time of the last closing receipt, unless a decision follows it."""
    closed = None
    for receipt in Reader(home, start=max(since, size - _LAST_RECEIPTS)).read():
        if receipt.kind in ("closing", "decision"):
            closed = receipt.time if receipt.kind == "closing" else None
    return closed
