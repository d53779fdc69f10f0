"""What the back end tells the process that hosts a guest."""

from msgspec import Struct

VARIABLE = "GATEWRIGHT_WASI_PLAN"  # not an argument, which other users could read


class Plan(Struct, frozen=True):
    program: str
    argv: tuple[str, ...]
    env: dict[str, str]
    folders: list[tuple[str, str, bool]]  # on the host, in the guest, and whether it is writable
    memory: int | None
    cache: str
    lifeline: int
