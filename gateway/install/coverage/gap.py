"""A reason why a client's hook will not run."""

from typing import NamedTuple

INSTALL = "gatewright install"


class Gap(NamedTuple):
    cause: str
    fix: str
    scope: str = ""  # such as "in ~/work". Empty if it holds everywhere

    def __str__(self) -> str:
        return f"{self.scope}, {self.cause}" if self.scope else self.cause
