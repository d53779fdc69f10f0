"""Runs every detector over one text."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from gatewright.detectors import secrets
from gatewright.detectors.finding import Channel, Finding, Report
from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.cascade import Cascade
from gatewright.detectors.injection.classifier import Classifier
from gatewright.detectors.text.readings import Readings, readings

MAX_SCAN_LENGTH = 16 << 20  # characters
MAX_QUICK_SCAN_LENGTH = 16 << 10

_CLEAN = Report()
_SMUGGLING = ("tag-characters", "variation-selectors")
_MIN_SMUGGLED_LENGTH = 12


class Scanner:
    """Scans text for prompt injection, hidden text, secrets and personal numbers."""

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
        """Returns what `scan` would, if the text is short and needs no classifier. Otherwise None."""
        if len(text) > MAX_QUICK_SCAN_LENGTH:
            return None
        try:
            found = readings(text)
            if self._cascade.suspects(found.views, channel):
                return None
            findings = tuple(_findings_without_model(text, found))
        except Exception:  # `scan` will meet it again, and report it
            return None
        if not findings:
            return _CLEAN
        return _report(findings, 0.0)

    def scan(self, text: str, channel: Channel = "result") -> Report:
        """Runs every detector. Blocks, and never raises: text that it could not read is `unscanned`."""
        findings: list[Finding] = []
        if len(text) > MAX_SCAN_LENGTH:
            cause = f"it is longer than {MAX_SCAN_LENGTH:,} characters"
            findings.append(Finding("unscanned", cause, MAX_SCAN_LENGTH, len(text)))
            text = text[:MAX_SCAN_LENGTH]
        try:
            found = readings(text)
            findings += _findings_without_model(text, found)
            suspects = self._cascade.suspects(found.views, channel)
            classified = self._cascade.classify(suspects, channel, len(text))
        except Exception as error:
            if self._on_error:
                self._on_error(error)
            cause = f"a detector failed ({type(error).__name__})"
            classified = Report((Finding("unscanned", cause, 0, len(text)),))
        report = _report((*findings, *classified.findings), classified.score)
        return Report(report.findings, report.score, classified.near_misses)


def _findings_without_model(text: str, found: Readings) -> Iterator[Finding]:
    """Finds secrets, personal numbers and hidden text, none of which needs the classifier."""
    yield from secrets.find_secrets(text)
    for view in found.views:
        if view.source is not None:
            for finding in secrets.find_secrets(view.text):
                start, end = view.origin((finding.start, finding.end))
                yield Finding(finding.kind, finding.name, start, end, finding.score)
    for finding in found.hidden:
        yield finding
        # Whatever it says, a message that only a model can see was put there for the model.
        if finding.name in _SMUGGLING and finding.end - finding.start >= _MIN_SMUGGLED_LENGTH:
            yield Finding("injection", "smuggled-text", finding.start, finding.end)


def _report(findings: tuple[Finding, ...], score: float) -> Report:
    """Sorts findings into a report, dropping each that lies within another of its kind."""
    kept: list[Finding] = []
    covered_to: dict[str, int] = {}  # by kind
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.end > covered_to.get(finding.kind, -1):
            covered_to[finding.kind] = finding.end
            kept.append(finding)
    injection_scores = [finding.score for finding in findings if finding.kind == "injection"]
    return Report(tuple(kept), max([score, *injection_scores]))
