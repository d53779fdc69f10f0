"""Records in the log which files `install` or `uninstall` changed."""

import os
from collections.abc import Sequence
from contextlib import closing

from gatewright.gateway import storage
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.system import identity


def record(plans: Sequence[Plan]) -> None:
    """Writes a receipt for each file. None holds any of its text, which may have keys in it."""
    with closing(storage.open_log(despite_key=True)) as log:
        for plan in plans:
            receipt = {
                "principal": identity.principal(),
                "file": _text(os.fspath(plan.place.path)),
                "clients": list(dict.fromkeys(use.client for use in plan.place.uses)),
                "servers": [_text(server.name) for server in plan.servers if server.changes],
                "hooks": plan.changes_hooks,
            }
            log.append(plan.command, receipt)


def _text(name: str) -> str:
    return mask_name(name).encode(errors="replace").decode()
