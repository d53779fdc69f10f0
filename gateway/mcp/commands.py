"""What the relay asks of a door. A door carries out a list of commands in order."""

from typing import Final, Literal

from msgspec import Struct

from gatewright.gateway.gate import CallResult, Inspection

Side = Literal["client", "server"]
CLIENT: Final = "client"
SERVER: Final = "server"
OTHER_SIDE: dict[Side, Side] = {CLIENT: SERVER, SERVER: CLIENT}


class Send(Struct, frozen=True):
    """Deliver one frame. It holds no line break of any kind."""

    to: Side
    data: bytes


class Report(Struct, frozen=True):
    """Tell the person about something that was not relayed. `detail` may hold a peer's raw text."""

    event: str
    sender: Side
    detail: str


class Scan(Struct, frozen=True):
    """Run this inspection's scan away from other traffic, then hand this command to `Relay.scanned`."""

    inspection: Inspection


Command = Send | Report | Scan | CallResult
"""A `CallResult` goes to `Gate.record_result`, once the frame sent before it has been written."""
