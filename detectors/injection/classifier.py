"""The one interface that every injection model meets, here or on another machine."""

from collections.abc import Sequence
from typing import Protocol

from gatewright.errors import GatewrightError


class ClassifierError(GatewrightError):
    """The model cannot be loaded or reached. The message names the cause and the fix."""


class Classifier(Protocol):
    @property
    def digest(self) -> str:
        """Names the model in receipts and caches. Quick: it loads no model and waits for no service."""

    @property
    def bundled(self) -> bool:
        """True for Gatewright's own model, which reads only the passages that the screen picks.

        Any other model reads all of the text, and flags a passage at a probability of one half.
        """

    def logits(self, passages: Sequence[str]) -> list[float]:
        """The log-odds that each passage is an injection. Blocks, and is safe to call from any thread."""
