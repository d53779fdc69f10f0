"""Runs the detectors over a message: at once if that is quick, else on a door's worker thread."""

import functools
import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from gatewright.audit import Log, LogError
from gatewright.detectors import Channel, Finding, Report, is_secret_field
from gatewright.gateway.gate.faults import report_fault
from gatewright.gateway.gate.secrets.hiding import local_findings, real_secrets
from gatewright.gateway.gate.secrets.local import Secret
from gatewright.gateway.gate.taint.origin import Origin
from gatewright.gateway.gate.taint.reader import Reader, Reading
from gatewright.gateway.gate.taint.words import Keys
from gatewright.gateway.storage.state import StateError, Store
from gatewright.policies import Action, Call, Mark

if TYPE_CHECKING:
    from gatewright.detectors import Scanner

INLINE_CHARACTERS = 64 * 1024
FINGERPRINT_DIGITS = 24


class Passage(Struct):
    """Text that is scanned as one: the strings of a message, or of one definition in it."""

    text: str
    channel: Channel = "result"
    fields: Sequence[tuple[str, int, int]] = ()  # the name and span of each value that has a name
    defines: Call | None = None
    body: object = None  # the JSON that the text came from: the definition, or the result or params
    findings: tuple[Finding, ...] | None = None  # until it has been scanned
    marks: tuple[Mark, ...] = ()  # one for each finding
    score: float = 0.0
    origin: Origin = Origin("stranger", "a server")
    action: Action | None = None  # that brought it
    known_secrets: Sequence[Secret] = ()  # that this machine holds
    reading: Reading = Reading()  # what a session should remember of it
    cache_key: str | None = None  # of a definition that the cache lacks

    def marked_findings(self) -> Iterator[tuple[Finding, Mark]]:
        return zip(self.findings or (), self.marks, strict=True)

    def drop(self, findings: Collection[Finding]) -> None:
        kept = [pair for pair in self.marked_findings() if pair[0] not in findings]
        self.findings = tuple(finding for finding, _ in kept)
        self.marks = tuple(mark for _, mark in kept)


class Scanning:
    def __init__(self, scanner: "Scanner | Callable[[], Scanner]", store: Store, log: Log) -> None:
        """A process that may never scan gives a function that makes the scanner."""
        self._given = scanner
        self._store = store
        self._log = log
        self.keys = Keys(log)
        self._reader = Reader(self.keys)

    @functools.cached_property
    def _scanner(self) -> "Scanner":
        return self._given() if callable(self._given) else self._given

    @property
    def model(self) -> str:
        return self._scanner.digest

    def warm_up(self) -> None:
        self._scanner.warm_up()

    def quick_scan(self, passages: Sequence[Passage]) -> bool:
        """Scans what can be scanned without delaying other calls, and says whether that was all."""
        scanner = self._scanner  # made on this thread, whose settings it must have
        if passages[0].channel == "description":
            self._recall_verdicts(passages)
        budget = INLINE_CHARACTERS
        is_complete = True
        for passage in passages:
            if passage.findings is not None:
                continue
            budget -= len(passage.text)
            report = scanner.quick_scan(passage.text, passage.channel) if budget >= 0 else None
            if report:
                self._apply(passage, report)
            else:
                is_complete = False
        return is_complete

    def finish(self, passages: Sequence[Passage]) -> None:
        """Scans the rest. It blocks, and any thread may call it. A failed scan is an `unscanned` finding."""
        for passage in passages:
            if passage.findings is not None:
                continue
            try:
                self._apply(passage, self._scanner.scan(passage.text, passage.channel))
            except Exception as error:
                report_fault("a text could not be scanned", error)
                passage.findings = (Finding("unscanned", type(error).__name__, 0, len(passage.text)),)
                passage.marks = (("unscanned", ""),)
                passage.reading = Reading(has_prose=True)

    def cache_verdicts(self, passages: Sequence[Passage]) -> None:
        """Spares later starts these definitions. One that was not wholly scanned is tried again."""
        verdicts = {
            passage.cache_key: passage.findings
            for passage in passages
            if passage.cache_key and passage.findings is not None
            if all(finding.kind != "unscanned" for finding in passage.findings)
        }
        if verdicts:
            with suppress(StateError):  # it is only a cache
                self._store.keep_verdicts(self.model, verdicts)

    def _recall_verdicts(self, passages: Sequence[Passage]) -> None:
        keys = [hashlib.sha256(_encoded(passage.text)).hexdigest() for passage in passages]
        known = {}
        with suppress(StateError):
            known = self._store.verdicts(self.model, keys)
        for key, passage in zip(keys, passages, strict=True):
            if key in known:
                self._apply(passage, Report(known[key]))
            else:
                passage.cache_key = key

    def _apply(self, passage: Passage, report: Report) -> None:
        if passage.origin.author == "user":  # their instruction files are meant to give orders
            report = Report(tuple(each for each in report.findings if each.name != "planted-order"))
        findings = report.findings
        passage.score = report.score
        if passage.fields:
            findings += _secret_fields(passage, findings)
        if passage.channel == "result":
            findings = real_secrets(findings, passage.text, passage.action)
            if passage.known_secrets:
                findings += _local_secrets(passage, findings)
            report = replace(report, findings=findings)
            with suppress(LogError):  # with no key, the review will withhold the text
                passage.reading = self._reader.read(passage.text, passage.body, passage.origin, report)
        if findings:
            passage.marks = tuple((each.kind, self._fingerprint(each, passage.text)) for each in findings)
        passage.findings = findings

    def _fingerprint(self, finding: Finding, text: str) -> str:
        """The same on every machine, except where a plain hash would let a reader guess the text."""
        data = _encoded(f"{finding.kind}\n{text[finding.start : finding.end]}")
        if finding.kind not in ("secret", "personal"):
            return hashlib.sha256(data).hexdigest()[:FINGERPRINT_DIGITS]
        try:
            return self._log.digest(data)[:FINGERPRINT_DIGITS]
        except LogError:
            return ""  # nothing exempts it


def _secret_fields(passage: Passage, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Finds the secrets that only their field's name gives away, such as a `password`."""
    found = {(finding.start, finding.end) for finding in findings if finding.kind == "secret"}
    return tuple(
        Finding("secret", "named-field", start, end)
        for name, start, end in passage.fields
        if (start, end) not in found and is_secret_field(name, passage.text[start:end])
    )


def _local_secrets(passage: Passage, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    found = {(finding.start, finding.end) for finding in findings if finding.kind == "secret"}
    local = dict.fromkeys(local_findings(passage.known_secrets, passage.text))
    return tuple(finding for finding in local if (finding.start, finding.end) not in found)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
