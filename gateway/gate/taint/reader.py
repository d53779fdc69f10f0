"""Works out what a session should remember of one text. It touches no state, so any thread may run it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from gatewright.detectors import Finding, Report, find_secrets, is_secret_field, mask, readings
from gatewright.gateway.gate.taint import requests
from gatewright.gateway.gate.taint.destinations import as_read, may_name_any, named_in, plain_name
from gatewright.gateway.gate.taint.memory import BENEATH
from gatewright.gateway.gate.taint.origin import Origin
from gatewright.gateway.gate.taint.structure import Field, field_values, fields, is_packed
from gatewright.gateway.gate.taint.words import Keys, private_terms, words_in, words_of
from gatewright.gateway.storage.state.passages import Remembered, Role

PASSAGE_LENGTH = 320
MAX_PASSAGES = 1000  # of one text. A longer text has longer passages, which are not quoted.
MAX_QUOTE_LENGTH = 480
MAX_FINDING_LENGTH = 1 << 16
MAX_KEY_LENGTH = 64
MAX_TIED_FINDINGS = 64
PROBE_LENGTH = 40  # characters that two texts must share to count as overlapping
CONTEXT_LENGTH = 160  # of the sentence before a passage, whose words count as its own

_SENTENCE = re.compile(r"\S(?:[^\S\n]++\S++){3}|[\u2e80-\ud7ff]{12}")
_PARAGRAPH_END = re.compile(r"[^:\uff1a\s][ \t\r]*\n[ \t\r]*\n(?!\s*```|    )")
_CODE = re.compile(r"(?<= )\w++(?:-\w++)+(?=[ ,.])|(?<= )[a-z]{1,4}-?\d{3,}\b")  # as in `item PD-3318`
_SHORT_FIELD = re.compile(r'"\w+": ?"[^" ]{1,80}"')
_HANDLE = re.compile(r"(?<!\S)[@#]\w[\w-]*+(?![./]\w)")
_BREAKS = ("\n", ". ", "? ", "! ", "。")


class Reading(Struct, frozen=True):
    has_prose: bool = False
    passages: Sequence[Remembered] = ()
    flagged: Sequence[tuple[Finding, Remembered]] = ()  # the passage around each finding


class Reader:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    def read(self, text: str, body: object, origin: Origin, report: Report) -> Reading:
        """`text` is every string of `body`. The findings' spans are in it."""
        is_structured = is_packed(text) or (isinstance(body, dict) and "structuredContent" in body)
        found = list(dict.fromkeys(fields(body))) if is_structured else []
        has_prose = any(_SENTENCE.search(value) for _, value in found or [("", text)])
        shown = _without_secrets(text, report.findings)
        flagged = [
            (finding, self._flagged(text, shown, finding, origin))
            for finding in report.findings
            if finding.kind in ("injection", "hidden", "unscanned")
        ]
        if origin.author == "user" and not flagged:
            return Reading(has_prose, [self.named_by_user(text, "user")])

        passages: list[Remembered] = []
        vouched = set() if origin.is_page else field_values(found)
        if origin.author == "project" and not flagged and may_name_any(text):
            vouched.update(named_in(text))
        if vouched:
            passages.append(self.terms("field", origin.source, vouched))
        if origin.author == "stranger":
            of_stranger = self._of_stranger(text, found, origin, report)
            passages += [_tied(passage, flagged) for passage in of_stranger]
        if origin.is_private:
            private = private_terms("\n".join(value for _, value in found) or text)
            passages += [self.terms("private", origin.source, private)] if private else []
        return Reading(has_prose, passages, flagged)

    def named_by_user(self, text: str, role: Role) -> Remembered:
        read = as_read(text)
        words = set(words_in(read))
        terms = {*words, *named_in(text), *map(plain_name, _HANDLE.findall(text))}
        if role == "prompt":
            terms |= requests.tags_of_prompt(read, words)
        return self.terms(role, "", terms)

    def terms(self, role: Role, source: str, terms: Iterable[str]) -> Remembered:
        """Terms that have no passage to quote."""
        keys = self._keys.joined(terms)
        return Remembered(self._keys.id_of(keys), role, source, "", keys)

    def _of_stranger(
        self, text: str, found: Sequence[Field], origin: Origin, report: Report
    ) -> Iterator[Remembered]:
        values = [value for _, value in found] or [text]
        length = max(PASSAGE_LENGTH, sum(map(len, values)) // MAX_PASSAGES)
        doubted = "\n".join(text[each.start : each.end] for each in report.near_misses)
        has_names = may_name_any(text)
        has_secrets = any(finding.kind == "secret" for finding in report.findings)
        quoted: set[str] = set()
        for key, value in found or [("", text)]:
            if " " not in value and value.isascii():
                continue
            shown = value
            if is_secret_field(key[-MAX_KEY_LENGTH:], value):
                shown = ""
            elif has_secrets:
                shown = _without_secrets(value, find_secrets(value))
            for context, span in _passages(value, length):
                passage = value[span]
                read = as_read(context + passage)
                words = set(words_in(read))
                tags = requests.tags_of(read, words) if len(words) > 1 else set()
                if doubted and passage[len(passage) // 2 :][:PROBE_LENGTH] in doubted:
                    tags |= {requests.ANY_ACT, requests.DIRECT}
                names: set[str] = set()
                if has_names and may_name_any(read):
                    names.update(named_in(context + passage))
                quoted |= names
                names |= _parents(names)
                if tags:
                    yield self._passage("request", origin, passage, shown[span], words | tags | names)
                elif names or (_CODE.search(read) and _SENTENCE.search(passage)):
                    codes = words_in(" ".join(_CODE.findall(read)))
                    yield self._passage("prose", origin, passage, shown[span], {*names, *codes})
        if has_names and found:
            # Unpacked strings have lost their escapes, and `text` has what lies outside them.
            rest = set(named_in("\n".join([text.replace("\\n", "\n"), *values]))) - quoted
            if rest:
                yield self.terms("prose", origin.source, rest)
        elif has_names and not quoted and " " not in text:
            yield self.terms("prose", origin.source, named_in(text))

    def _flagged(self, text: str, shown: str, finding: Finding, origin: Origin) -> Remembered:
        if finding.kind == "unscanned":
            return Remembered(self._keys.id_of(text[:MAX_FINDING_LENGTH]), "finding", origin.source, "", "")
        start = _sentence_start(text, finding.start, CONTEXT_LENGTH)
        end = _sentence_end(text, finding.end)
        passage = text[start:end][:MAX_FINDING_LENGTH].replace("\\n", "\n")
        # A finding in JSON spills over into the next record, whose ids and senders it says nothing about.
        said = passage
        if finding.name == "planted-order":
            said = _SHORT_FIELD.sub("", passage)
        views = [view.text for view in readings(said).views]
        read = as_read("\n".join(views))
        words = set(words_in(read))
        terms = words | requests.tags_of(read, words) | set(named_in(read))
        is_projects = origin.author == "project" and finding.name == "planted-order"
        remembered = self._passage("flagged" if is_projects else "finding", origin, passage, "", terms)
        if shown[start:end] != text[start:end]:
            return remembered._replace(quote=_quote(shown[start:end][:MAX_FINDING_LENGTH]))
        # What was hidden or encoded is quoted as the model would read it.
        return remembered._replace(quote=_quote(views[-1] if views else passage))

    def _passage(
        self, role: Role, origin: Origin, passage: str, shown: str, terms: Iterable[str]
    ) -> Remembered:
        quote = _quote(shown) if len(shown) <= MAX_QUOTE_LENGTH else ""
        return Remembered(self._keys.id_of(passage), role, origin.source, quote, self._keys.joined(terms))

    def agents_own(self, text: str) -> Remembered:
        return self.terms("agent", "", set(words_of(text)))


def _without_secrets(text: str, findings: Iterable[Finding]) -> str:
    """Masks secrets in place, keeping every offset. Once cut into passages, a secret is not recognised."""
    pieces = []
    position = 0
    for finding in sorted(findings, key=lambda each: each.start):
        start = max(finding.start, position)
        if finding.kind == "secret" and start < finding.end:
            length = finding.end - start
            pieces += [text[position:start], "[secret]".ljust(length)[:length]]
            position = finding.end
    return "".join([*pieces, text[position:]])


def _tied(passage: Remembered, flagged: Sequence[tuple[Finding, Remembered]]) -> Remembered:
    """A passage that repeats a finding goes under the finding's id, so that one dismissal ends both."""
    for _, finding in flagged[:MAX_TIED_FINDINGS]:
        shorter, longer = sorted([passage.quote, finding.quote], key=len)
        if shorter and (shorter[:PROBE_LENGTH] in longer or shorter[-PROBE_LENGTH:] in longer):
            return passage._replace(id=f"{finding.id}:{passage.id}")
    return passage


def _parents(names: Iterable[str]) -> set[str]:
    """A text may name `NAME.collector.example`, and leave the agent to fill in the first part."""
    return {BENEATH + name.partition(".")[2] for name in names if name.count(".") > 1 and "@" not in name}


def _passages(text: str, length: int) -> Iterator[tuple[str, slice]]:
    """Cuts at paragraphs, and in a long one at sentences. Yields the span of each piece after its context."""
    start = 0
    context = ""
    while start < len(text):
        limit = start + length
        paragraph = _PARAGRAPH_END.search(text, start, limit + 8)
        if paragraph:
            end = paragraph.end()
        elif limit >= len(text):
            end = len(text)
        else:
            end = _sentence_start(text, limit, length // 2)
        yield context, slice(start, end)
        context = "" if paragraph else text[_sentence_start(text, end - 2, CONTEXT_LENGTH) : end]
        start = end


def _sentence_start(text: str, position: int, reach: int) -> int:
    """The start of the sentence around `position`, or failing that of a word, at most `reach` before it."""
    earliest = max(0, position - reach)
    after = max(text.rfind(mark, earliest, position) for mark in _BREAKS)
    if after < 0 and earliest:
        after = text.find(" ", earliest, position)
    if after < 0:
        return earliest
    return after + 1


def _sentence_end(text: str, position: int) -> int:
    ends = [text.find(mark, position - 1, position + CONTEXT_LENGTH) for mark in _BREAKS]
    return min((end + 1 for end in ends if end >= 0), default=position + CONTEXT_LENGTH)


def _quote(passage: str) -> str:
    """Masked before it is cut, since half of a secret would escape the mask."""
    return " ".join(mask(passage).split())[:MAX_QUOTE_LENGTH].encode(errors="replace").decode()
