"""Describes one replica's chain of receipts to a reader."""

from pathlib import Path
from typing import Literal, NamedTuple

LAPTOP_PREFIX = "laptop "  # begins the name that the server gives to a laptop's chain

Standing = Literal["running", "closed", "stopped"]


class Run(NamedTuple):
    """One long-lived gateway, as its `opening` receipt has it."""

    seq: int
    time: str
    replica: str
    run: str


class Chain(NamedTuple):
    """One replica's log, as a reader sees it.

    Its texts may come from the database, so show them through `visible`.
    """

    id: str  # the log's id, in 16 hex digits
    name: str  # the replica's; several chains may have the same
    home: Path  # laid out like a GATEWRIGHT_HOME
    is_local: bool  # whether that is this process's own home
    running: tuple[Run, ...] = ()
    stopped: tuple[Run, ...] = ()  # without a closing record, whether or not a gateway has run since
    faults: tuple[str, ...] = ()  # what `verify` cannot see in `home`, such as a fork. Each fails the chain
    last_heard: float = 0  # the last heartbeat of any that stopped, in seconds since 1970

    @property
    def is_laptop(self) -> bool:
        return self.name.startswith(LAPTOP_PREFIX)

    @property
    def standing(self) -> Standing:
        """Whether its gateways are running, stopped without closing, or closed.

        `closed` is also that of a chain which only short-lived commands write.
        """
        return "running" if self.running else "stopped" if self.stopped else "closed"
