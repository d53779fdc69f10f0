"""What all the gates of a process share."""

from typing import TYPE_CHECKING

from msgspec import Struct

from gatewright.audit import Log
from gatewright.gateway.gate.live_policy import PolicyInForce
from gatewright.gateway.gate.observer import Observer
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.undo_points import UndoPoints
from gatewright.gateway.storage.state import Store

if TYPE_CHECKING:
    from gatewright.gateway.gate.webhook import Webhook


class Services(Struct, frozen=True):
    policy: PolicyInForce
    log: Log
    store: Store
    scanning: Scanning
    webhook: "Webhook | None" = None  # told of each new approval
    undo_points: UndoPoints | None = None
    observers: list[Observer] = []
