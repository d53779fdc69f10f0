"""What all the gates of a process share."""

from msgspec import Struct, field

from gatewright.audit import Log
from gatewright.gateway.gate.live_policy import PolicyInForce
from gatewright.gateway.gate.notices import Notices
from gatewright.gateway.gate.observer import Observer
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.undo_points import UndoPoints
from gatewright.gateway.storage.state import Store


class Services(Struct, frozen=True):
    policy: PolicyInForce
    log: Log
    store: Store
    scanning: Scanning
    notices: Notices = field(default_factory=Notices)
    undo_points: UndoPoints | None = None
    observers: list[Observer] = []
