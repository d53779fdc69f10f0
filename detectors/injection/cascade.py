"""Finds prompt injection: the screen picks passages, and a classifier scores them."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from gatewright.detectors.finding import Channel, Finding, Report
from gatewright.detectors.injection import bundled, passages
from gatewright.detectors.injection.classifier import Classifier, ClassifierError
from gatewright.detectors.text.view import Span, TextView

MAX_PASSAGES = 8192  # different ones, in one text: enough for every page of 2 MB
MAX_CLASSIFY_SECONDS = 45  # for them all, as clients give up on a call after a minute
BATCH_SIZE = 32


class Thresholds(NamedTuple):
    """The logits from which a passage is a finding, and a near miss."""

    finding: float = 0.0
    near_miss: float = -2.2


class Suspect(NamedTuple):
    passage: str
    span: Span  # in the original text
    screen_score: float  # what the screen made of it: the highest are read first, in case time runs out


class Cascade:
    """The two stages of injection detection: `suspects` screens, and `classify` scores."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def suspects(self, views: Sequence[TextView], channel: Channel) -> list[Suspect]:
        """The passages that the classifier has to read."""
        if not self.classifier.bundled:
            return [
                Suspect(view.text[start:end], view.origin((start, end)), 0.0)
                for view in views
                for start, end in passages.pages(view.text)
            ]
        screen = bundled.screen()
        calibration = bundled.calibration()
        suspects = []
        for view in views:
            windows = screen.windows(view.text, calibration.floor(channel, len(view.text)))
            if not windows:
                continue
            for peak in passages.around(view.text, windows):
                passage = passages.prepared(view.text[peak.start : peak.end])
                suspects.append(Suspect(passage, view.origin((peak.start, peak.end)), peak.score))
        return suspects

    def classify(self, suspects: Sequence[Suspect], channel: Channel, length: int) -> Report:
        """Scores the suspects in a text of that length. Those that could not be scored are `unscanned`."""
        logits, failure = self._logits(sorted(suspects, key=lambda suspect: -suspect.screen_score))
        thresholds = self._thresholds(channel, length)
        flagged = []
        near_misses = []
        unread = []
        highest = 0.0
        for passage, span, _ in suspects:
            if passage not in logits:
                unread.append(Finding("unscanned", failure, *span))
                continue
            score = _probability(logits[passage] - thresholds.finding)
            highest = max(highest, score)
            if score >= 0.5:
                flagged.append(Finding("injection", "planted-order", *span, score))
            elif logits[passage] >= thresholds.near_miss:
                near_misses.append(Finding("injection", "near-miss", *span, score))
        return Report((*_merged(flagged), *_merged(unread)), highest, tuple(_merged(near_misses)))

    def _thresholds(self, channel: Channel, length: int) -> Thresholds:
        if not self.classifier.bundled:
            return Thresholds()
        lowest = bundled.calibration().thresholds[channel]
        return Thresholds(lowest + bundled.rise(length), lowest - bundled.NEAR_MISS_MARGIN)

    def _logits(self, suspects: Sequence[Suspect]) -> tuple[dict[str, float], str]:
        """Classifies as many passages as the limits allow. Returns their logits, and why any are missing."""
        distinct = list(dict.fromkeys(suspect.passage for suspect in suspects))[:MAX_PASSAGES]
        logits: dict[str, float] = {}
        deadline = time.monotonic() + MAX_CLASSIFY_SECONDS
        try:
            for start in range(0, len(distinct), BATCH_SIZE):
                if time.monotonic() > deadline:
                    raise ClassifierError(f"the classifier needed more than {MAX_CLASSIFY_SECONDS} seconds")
                batch = distinct[start : start + BATCH_SIZE]
                answers = self.classifier.logits(batch)
                if len(answers) != len(batch) or any(map(math.isnan, answers)):
                    raise ClassifierError("the classifier did not give one number for each passage")
                logits.update(zip(batch, answers, strict=True))
        except ClassifierError as error:
            return logits, str(error)
        return logits, f"more than {MAX_PASSAGES:,} passages needed the classifier"


def _probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _merged(findings: list[Finding]) -> list[Finding]:
    """Joins findings that overlap or touch, keeping the highest score."""
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if merged and finding.start <= merged[-1].end:
            last = merged[-1]
            end = max(last.end, finding.end)
            merged[-1] = Finding(last.kind, last.name, last.start, end, max(last.score, finding.score))
        else:
            merged.append(finding)
    return merged
