"""Runs every detector over one text."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from gatewright.detectors import secrets
from gatewright.detectors.finding import Channel, Finding, Report
from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.cascade import Cascade
from gatewright.detectors.injection.classifier import Classifier
from gatewright.detectors.text.readings import Readings, readings

BUDGET = 16 << 20  # characters
GLANCE = 16 << 10

_CLEAN = Report()
_SMUGGLING = ("tag-characters", "variation-selectors")
_MIN_SMUGGLED_LENGTH = 12


class Scanner:
    def __init__(
        self, classifier: Classifier | None = None, *, on_error: Callable[[Exception], None] | None = None
    ) -> None:
        """Loads nothing. With no `classifier`, the bundled one is used.

        `on_error` is given each exception that `scan` reports as a failed detector.
        """
        self._on_error = on_error
        self._cascade = Cascade(classifier or bundled.BundledClassifier())

    @property
    def digest(self) -> str:
        return self._cascade.classifier.digest

    def warm_up(self) -> None:
        """Load the screen now, so that the first text does not wait for it."""
        with suppress(Exception):  # a scan will report it
            self._cascade.suspects(readings("").views, "result")

    def quick_scan(self, text: str, channel: Channel) -> Report | None:
        """What `scan` would say, if that takes no classifier and next to no time. Otherwise None."""
        if len(text) > GLANCE:
            return None
        try:
            found = readings(text)
            if self._cascade.suspects(found.views, channel):
                return None
            findings = tuple(_plain_findings(text, found))
        except Exception:
            return None
        return _report(findings, 0.0) if findings else _CLEAN

    def scan(self, text: str, channel: Channel = "result") -> Report:
        """Blocks, and never raises: whatever could not be read is reported as `unscanned`."""
        findings: list[Finding] = []
        if len(text) > BUDGET:
            findings.append(
                Finding("unscanned", f"it is longer than {BUDGET:,} characters", BUDGET, len(text))
            )
            text = text[:BUDGET]
        try:
            found = readings(text)
            findings += _plain_findings(text, found)
            judged = self._cascade.judge(self._cascade.suspects(found.views, channel), channel)
        except Exception as error:
            if self._on_error:
                self._on_error(error)
            judged = Report(
                (Finding("unscanned", f"a detector failed ({type(error).__name__})", 0, len(text)),)
            )
        return _report((*findings, *judged.findings), judged.score)


def _plain_findings(text: str, found: Readings) -> Iterator[Finding]:
    """Those that need no model."""
    yield from secrets.find_secrets(text)
    for view in found.views:
        if view.source is not None:
            for finding in secrets.find_secrets(view.text):
                yield Finding(
                    finding.kind, finding.name, *view.origin((finding.start, finding.end)), finding.score
                )
    for finding in found.hidden:
        yield finding
        # Whatever it says, a message that only a model can see was put there for the model.
        if finding.name in _SMUGGLING and finding.end - finding.start >= _MIN_SMUGGLED_LENGTH:
            yield Finding("injection", "smuggled-text", finding.start, finding.end)


def _report(findings: tuple[Finding, ...], score: float) -> Report:
    """In order, and without those that only repeat part of another."""
    kept, reach = [], dict[str, int]()
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.end > reach.get(finding.kind, -1):
            reach[finding.kind] = finding.end
            kept.append(finding)
    return Report(tuple(kept), max([score, *(f.score for f in findings if f.kind == "injection")]))
