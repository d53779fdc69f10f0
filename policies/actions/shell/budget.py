"""Limits the steps and the nesting that reading one script may take."""

from collections.abc import Iterator
from contextlib import contextmanager

from gatewright.policies.call import UndecidableError

MAX_STEPS = 50_000
MAX_DEPTH = 40
CHARACTERS_PER_STEP = 256
FILES_PER_STEP = 8  # so that a glob over a large folder is ordinary work


class Budget:
    def __init__(self) -> None:
        self.spent = 0
        self._depth = 0

    def spend(self, steps: int = 1) -> None:
        self.spent += steps
        if self.spent > MAX_STEPS:
            raise UndecidableError(f"the shell command takes more than {MAX_STEPS:,} steps to follow")

    def spend_on(self, text: str) -> None:
        self.spend(1 + len(text) // CHARACTERS_PER_STEP)

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UndecidableError(f"the shell command nests more than {MAX_DEPTH} deep")
        yield
        self._depth -= 1
