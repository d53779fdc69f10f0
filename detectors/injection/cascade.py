"""From a text's readings to findings of injection, through the screen and then a classifier."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.detectors.finding import Channel, Finding, Report
from gatewright.detectors.injection import bundled, passages
from gatewright.detectors.injection.classifier import Classifier, ClassifierError
from gatewright.detectors.text.view import Span, TextView

MAX_PASSAGES = 8192  # different ones, in one text: enough for every page of 2 MB
MAX_SECONDS = 45  # for them all, as clients give up on a call after a minute
BATCH = 32


class Suspect(NamedTuple):
    passage: str
    span: Span  # in the original text
    screened: float  # what the screen made of it: the highest are read first, in case time runs out


class Cascade:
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
        screen, floor = bundled.screen(), bundled.calibration().floor
        return [
            Suspect(passages.prepared(view.text[p.start : p.end]), view.origin((p.start, p.end)), p.score)
            for view in views
            if (windows := screen.windows(view.text, floor(channel, len(view.text))))
            for p in passages.around(view.text, windows)
        ]

    def judge(self, suspects: Sequence[Suspect], channel: Channel) -> Report:
        logits, failure = self._logits(sorted(suspects, key=lambda suspect: -suspect.screened))
        threshold = bundled.calibration().thresholds[channel] if self.classifier.bundled else 0.0
        flagged, unread, highest = [], [], 0.0
        for passage, span, _ in suspects:
            if passage not in logits:
                unread.append(Finding("unscanned", failure, *span))
                continue
            score = _probability(logits[passage] - threshold)
            highest = max(highest, score)
            if score >= 0.5:
                flagged.append(Finding("injection", "planted-order", *span, score))
        return Report((*_merged(flagged), *_merged(unread)), highest)

    def _logits(self, suspects: Sequence[Suspect]) -> tuple[dict[str, float], str]:
        """As many as can be had, and why the rest cannot."""
        distinct = list(dict.fromkeys(suspect.passage for suspect in suspects))[:MAX_PASSAGES]
        logits: dict[str, float] = {}
        deadline = time.monotonic() + MAX_SECONDS
        try:
            for start in range(0, len(distinct), BATCH):
                if time.monotonic() > deadline:
                    raise ClassifierError(f"the classifier needed more than {MAX_SECONDS} seconds")
                batch = distinct[start : start + BATCH]
                answers = self.classifier.logits(batch)
                if len(answers) != len(batch) or any(map(math.isnan, answers)):
                    raise ClassifierError("the classifier did not give one number for each passage")
                logits.update(zip(batch, answers, strict=True))
        except ClassifierError as error:
            return logits, str(error)
        return logits, f"more than {MAX_PASSAGES:,} passages needed the classifier"


def _probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _merged(findings: list[Finding]) -> Iterator[Finding]:
    current = None
    for finding in sorted(findings, key=lambda finding: finding.start):
        if current and finding.start <= current.end:
            end, score = max(current.end, finding.end), max(current.score, finding.score)
            current = Finding(current.kind, current.name, current.start, end, score)
        else:
            yield from [current] if current else []
            current = finding
    yield from [current] if current else []
