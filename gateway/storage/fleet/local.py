"""This home's own chain."""

import os
from contextlib import suppress
from pathlib import Path

from gatewright.audit import LogError, log_id, log_size
from gatewright.errors import UsageError
from gatewright.gateway.storage.fleet.chain import Chain

MAX_NAME_LENGTH = 255


def replica_name() -> str:
    name = os.environ.get("GATEWRIGHT_REPLICA", "").strip()
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise UsageError(f"GATEWRIGHT_REPLICA must be at most {MAX_NAME_LENGTH} printable characters.")
    return name or os.uname().nodename


def local_chain(home: Path) -> Chain | None:
    """Describes this home's own log.

    None if there is no receipt. A damaged log is still given, for `verify` to describe.
    """
    with suppress(LogError):
        if not log_size(home):
            return None
    try:
        id = log_id(home)
    except (LogError, OSError):
        id = "0" * 16
    return Chain(id, replica_name(), home, is_local=True)
