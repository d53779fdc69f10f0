"""What the relay asks of a door. A door carries out a list of commands in order."""

from collections.abc import Sequence
from typing import Final, Literal

from msgspec import Struct

from gatewright.gateway.gate import Outcome, Passage, Ruling

Side = Literal["client", "server"]
CLIENT: Final = "client"
SERVER: Final = "server"


class Send(Struct, frozen=True):
    """Deliver one frame. It holds no line break of any kind."""

    to: Side
    data: bytes


class RecordResult(Struct, frozen=True):
    """Tell the gate how an allowed call ended, once the frame sent before this has been written."""

    ruling: Ruling
    outcome: Outcome
    reply: bytes | None = None


class Report(Struct, frozen=True):
    """Tell the person about something that was not relayed. `detail` may hold a peer's raw text."""

    event: str
    sender: Side
    detail: str


class Scan(Struct, frozen=True):
    """Have the gate finish these passages, away from other traffic, then hand this to `Relay.scanned`."""

    passages: Sequence[Passage]


Command = Send | RecordResult | Report | Scan
