"""A receipt's position: the replica's log that holds it, and its seq there."""

import re
from typing import NamedTuple

_ADDRESS = re.compile(r"(?:([0-9a-f]{16})-)?([0-9]{1,16})")


class Position(NamedTuple):
    log: str  # its id; empty with no fleet
    seq: int

    def __str__(self) -> str:
        return f"{self.log}-{self.seq}" if self.log else str(self.seq)

    def moved(self, by: int) -> "Position":
        return Position(self.log, self.seq + by)


def read_position(address: str) -> Position | None:
    match = _ADDRESS.fullmatch(address)
    return Position(match[1] or "", int(match[2])) if match else None
