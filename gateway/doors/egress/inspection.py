"""Has the gate review what one response says, piece by piece, before the program sees it."""

import asyncio
import codecs
import html
import json
import re
from collections.abc import Sequence
from contextlib import suppress

from gatewright.detectors import Finding
from gatewright.errors import GatewrightError
from gatewright.gateway.doors.egress.messages import Headers, header
from gatewright.gateway.gate import Gate, Passage, Review, Ruling
from gatewright.gateway.mcp.checks import read_json
from gatewright.gateway.mcp.message_text import MessageText

OVERLAP = 1024  # bytes of each piece that are scanned again with the next
SAMPLE = 4096

_TEXTUAL = re.compile(r"text/|[^;]*(json|xml|yaml|javascript|urlencoded)", re.IGNORECASE)
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])
_SENTENCE = re.compile(rb"(?:\b[A-Za-z']{1,20}[,.:]? ){6}")
# gzip, zip, tar, and a PDF with its mark of a binary. Some servers call these text, and some start like it.
_PACKED = re.compile(rb"\x1f\x8b\x08|PK\x03\x04|.{257}ustar[\0 ]|%PDF-.{3,8}%[\x80-\xff]", re.DOTALL)
_LINK = re.compile(r"[!-~]{16,}")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class WithheldError(GatewrightError):
    def __init__(self, refusal: Ruling) -> None:
        self.refusal = refusal


class Inspection:
    """Raises `WithheldError`."""

    def __init__(self, gate: Gate, ruling: Ruling) -> None:
        self._gate, self._ruling, self._content_type = gate, ruling, ""
        self._encoding: str | None = None  # until the first bytes have come; empty for a binary
        self._before = b""
        self._links: tuple[str, ...] = ()  # where a redirect leads, as its body may spell it
        self.warning, self.is_finished = "", False

    @property
    def is_binary(self) -> bool:
        return self._encoding == ""

    async def headers(self, status: int, headers: Headers) -> Headers:
        """Only those that hold sentences: a cookie is a secret that is meant to be sent back."""
        self._content_type = header(headers, b"content-type")
        if 300 <= status < 400 and _LINK.fullmatch(link := header(headers, b"location")):
            self._links = (link, html.escape(link))
        wordy = [pair for pair in headers if _SENTENCE.search(pair[1])]
        if wordy and await self._review(Passage(b"\n".join(v for _, v in wordy).decode(errors="replace"))):
            return [pair for pair in headers if pair not in wordy]
        return headers

    async def reason(self, phrase: bytes) -> bytes:
        """Of the status line, which clients quote in their errors."""
        is_redacted = _SENTENCE.search(phrase) and await self._review(
            Passage(phrase.decode(errors="replace"))
        )
        return b"" if is_redacted else phrase

    async def piece(self, data: bytes, *, is_whole: bool) -> bytes:
        """The same bytes, unless the policy redacts some of them."""
        if data and self._encoding is None:
            self._encoding = _encoding(self._content_type, data[:SAMPLE])
        if not (data and self._encoding):
            return data
        if self._before and self._encoding == "utf-8" and not _is_text(self._content_type, data):
            return data  # git, for one, says a few words and then sends a pack
        if is_whole and not self._links and data.lstrip()[:1] in (b"{", b"["):
            with suppress(ValueError):
                return await self._json(read_json(data)) or data
        return await self._text(data, self._encoding)

    async def finish(self, *, succeeded: bool) -> None:
        await self._review(Passage(""), done=succeeded)
        self.is_finished = True

    async def _json(self, value: object) -> bytes | None:
        holder = {"structuredContent": value}  # in which no key means anything to the protocol
        speech = MessageText(holder, list(holder))
        if not (
            redactions := await self._review(Passage(speech.text, "result", speech.fields, None, holder))
        ):
            return None
        speech.redact(redactions)
        return json.dumps(holder["structuredContent"]).encode()

    async def _text(self, data: bytes, encoding: str) -> bytes:
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        before, text = self._before.decode(encoding, errors), data.decode(encoding, errors)
        self._before = (self._before + data)[-OVERLAP:]
        # A byte that is not text becomes one `?`, so spans still fit.
        scanned = (before + text).encode(errors="replace").decode()
        for link in self._links:  # a signed link is meant to be followed, and its header has given it already
            scanned = scanned.replace(link, " " * len(link))
        redactions = await self._review(Passage(scanned))
        return _redacted(text, len(before), redactions).encode(encoding, errors) if redactions else data

    async def _review(self, passage: Passage, *, done: bool = False) -> Sequence[Finding]:
        if not self._gate.scanning.quick_scan([passage]):
            await asyncio.to_thread(self._gate.scanning.finish, [passage])
        review = self._gate.reviewer.review(self._ruling, passage, done=done) or Review()
        if review.refusal:
            raise WithheldError(review.refusal)
        self.warning = self.warning or review.warning
        return review.redactions


def _encoding(content_type: str, start: bytes) -> str:
    """A server chooses the type that it claims, so whatever reads as text is text."""
    if wide := _WIDE.get(start[:2]):
        return wide
    if "utf-16" in content_type.lower():
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    if _PACKED.match(start):
        return ""
    return "utf-8" if _is_text(content_type, start) else ""


def _is_text(content_type: str, data: bytes) -> bool:
    if _TEXTUAL.match(content_type):
        return True
    odd = len(data) - len(data.translate(None, _CONTROLS)) + data.decode(errors="replace").count("\ufffd")
    return odd * 10 < len(data)


def _redacted(text: str, offset: int, findings: Sequence[Finding]) -> str:
    kept, at = [], 0
    for finding in sorted(findings, key=lambda finding: finding.start):
        if (end := finding.end - offset) > at:
            kept += [text[at : max(finding.start - offset, at)], f"[redacted: {finding.kind}]"]
            at = end
    return "".join([*kept, text[at:]])
