"""The one path that a result takes to the model: scan, review, redact."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from gatewright.detectors import Finding
from gatewright.gateway.gate.review import Review, Reviewer
from gatewright.gateway.gate.ruling import Ruling
from gatewright.gateway.gate.scanning import Passage, Scanning
from gatewright.gateway.gate.secrets.local import LocalSecrets
from gatewright.gateway.gate.taint.origin import Origin
from gatewright.policies import Action, Call


class Content(Protocol):
    """A message as a door shows it to the gate."""

    @property
    def passages(self) -> Sequence[Passage]:
        """One for each definition that it holds, if any, and last, one for all the rest."""

    def redact(self, findings: Sequence[Finding]) -> None:
        """Removes these spans of the last passage from the message."""


class Inspection:
    """Quick scans are done at once. If it still `needs_scan`, a door may run `scan` on another thread."""

    __slots__ = ("_content", "_passages", "_reviewer", "_scanning", "needs_scan")

    def __init__(
        self, content: Content, origin: Origin, action: Action | None, scanning: Scanning, reviewer: Reviewer
    ) -> None:
        self._content = content
        self._passages = content.passages
        self._passages[-1].origin = origin
        self._passages[-1].action = action
        if action:  # here, since a scan may run on a thread that has another caller's environment
            self._passages[-1].known_secrets = LocalSecrets(action).secrets
        self._scanning = scanning
        self._reviewer = reviewer
        self.needs_scan = not scanning.quick_scan(self._passages)

    @property
    def unscanned_length(self) -> int:
        return sum(len(passage.text) for passage in self._passages if passage.findings is None)

    def scan(self) -> None:
        """The slow part. It blocks, never raises, and is the one method that any thread may call."""
        self._scanning.finish(self._passages)
        self.needs_scan = False

    def review(self, call: Ruling | Call, *, done: bool, can_hide: bool = True) -> Review:
        """Applies the policy to the findings, labels the session, and redacts the content. Never raises.

        `call` brought the content. It is given as its ruling, if it was decided. It is `done` if this
        is its final success. Unless the door `can_hide` it, it is recorded as seen by the model.
        """
        if self.needs_scan:
            self.scan()
        review = self._reviewer.review(call, self._passages[-1], done=done, can_hide=can_hide)
        if review.refusal:
            return review
        if review.redactions:
            self._content.redact(review.redactions)
        if self._passages[-1].channel == "description":
            return replace(review, withheld=self._reviewer.withhold(self._passages))
        return review
