"""Where a receipt stands: a seq means something only within its replica's log."""

import re
from typing import NamedTuple

_ADDRESS = re.compile(r"(?:([0-9a-f]{16})-)?([0-9]{1,16})")


class Place(NamedTuple):
    log: str  # its id; empty with no fleet
    seq: int

    def __str__(self) -> str:
        return f"{self.log}-{self.seq}" if self.log else str(self.seq)

    def moved(self, by: int) -> "Place":
        return Place(self.log, self.seq + by)


def read_place(address: str) -> Place | None:
    match = _ADDRESS.fullmatch(address)
    return Place(match[1] or "", int(match[2])) if match else None
