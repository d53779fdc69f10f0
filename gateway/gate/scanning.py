"""Runs the detectors over what a server says: at once if that is quick, else on a door's worker."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from gatewright.audit import Log, LogError
from gatewright.detectors import Channel, Finding, Report, is_secret_field
from gatewright.gateway.gate.taint.seen import NOTHING, Sightings
from gatewright.gateway.storage.state import StateError, Store
from gatewright.policies import Call, Mark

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
    seen: Sightings = NOTHING
    cache_key: str | None = None  # of a definition that the cache lacks


class Scanning:
    def __init__(self, scanner: "Scanner | Callable[[], Scanner]", store: Store, log: Log) -> None:
        """A process that may only decide gives a function that makes the scanner."""
        self._given, self._store, self._log = scanner, store, log

    @functools.cached_property
    def _scanner(self) -> "Scanner":
        return self._given() if callable(self._given) else self._given

    @functools.cached_property
    def _sight(self) -> Callable[[str, object], Sightings]:
        from gatewright.gateway.gate.taint.sightings import sight  # its patterns are slow to compile

        return sight

    @property
    def model(self) -> str:
        return self._scanner.digest

    def warm_up(self) -> None:
        self._scanner.warm_up()
        self._sight("", None)  # loads its patterns

    def quick_scan(self, passages: Sequence[Passage]) -> bool:
        """Settle what can be settled without delaying other calls, and say whether that was all."""
        if passages[0].channel == "description":
            self._recall(passages)
        budget, settled = INLINE_CHARACTERS, True
        for passage in passages:
            if passage.findings is None:
                budget -= len(passage.text)
                if budget >= 0 and (report := self._scanner.quick_scan(passage.text, passage.channel)):
                    self._settle(passage, report)
                else:
                    settled = False
        return settled

    def finish(self, passages: Sequence[Passage]) -> None:
        """Settle the rest. This blocks, and is the one method that any thread may call."""
        for passage in passages:
            if passage.findings is None:
                try:
                    self._settle(passage, self._scanner.scan(passage.text, passage.channel))
                except Exception as error:
                    passage.findings = (Finding("unscanned", type(error).__name__, 0, len(passage.text)),)
                    passage.marks = (("unscanned", ""),)
                    passage.seen = Sightings(has_prose=True, overflowed=True)

    def keep(self, passages: Sequence[Passage]) -> None:
        """Spare later starts these definitions. One that was not wholly scanned is tried again."""
        verdicts = {
            passage.cache_key: passage.findings
            for passage in passages
            if passage.cache_key and passage.findings is not None
            if all(finding.kind != "unscanned" for finding in passage.findings)
        }
        if verdicts:
            with suppress(StateError):  # it is only a cache
                self._store.keep_verdicts(self.model, verdicts)

    def _recall(self, passages: Sequence[Passage]) -> None:
        keys = [hashlib.sha256(_encoded(passage.text)).hexdigest() for passage in passages]
        known = {}
        with suppress(StateError):
            known = self._store.verdicts(self.model, keys)
        for key, passage in zip(keys, passages, strict=True):
            if key in known:
                self._settle(passage, Report(known[key]))
            else:
                passage.cache_key = key

    def _settle(self, passage: Passage, report: Report) -> None:
        findings, passage.score = report.findings, report.score
        if passage.channel == "result":
            passage.seen = self._sight(passage.text, passage.body)
        if passage.fields:
            findings += _secret_fields(passage, findings)
        if findings:
            passage.marks = tuple((f.kind, self._fingerprint(f, passage.text)) for f in findings)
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
    found = {(finding.start, finding.end) for finding in findings if finding.kind == "secret"}
    return tuple(
        Finding("secret", "named-field", start, end)
        for name, start, end in passage.fields
        if (start, end) not in found and is_secret_field(name, passage.text[start:end])
    )


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
