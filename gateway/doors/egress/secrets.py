"""Swaps placeholders for real values on the way out, and back on the way in."""

import base64
import binascii
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, quote_plus

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.doors.egress.hosts import Hosts, Target
from gatewright.gateway.doors.egress.messages import Request, header

MIN_ENCODED_LENGTH = 8  # a shorter run of base64 would turn up by chance

# Anywhere else in a body, a host might publish the value: in an issue, say, where anyone could read it.
_CREDENTIAL = rb"(?i:[\w-]{0,32}(?:token|secret|key|password))"


class Secret(Struct, frozen=True):
    name: str
    value: bytes
    hosts: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Secret({self.name})"


def placeholder(name: str) -> str:
    """The same in every run, so that a request that was approved in one is the same request in the next."""
    return f"gatewright-placeholder-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


class Secrets:
    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._held = [(placeholder(s.name).encode(), s.value, Hosts(s.hosts)) for s in secrets]
        self._forms = {real: fake for mark, value, _ in self._held for real, fake in _forms(value, mark)}

    def swap_in(self, request: Request, target: Target) -> Request:
        """The caller has seen to it that nobody can listen in on the way to `target`."""
        for mark, value, hosts in self._held:
            if hosts.covers(target):
                path, question, query = request.path.partition(b"?")
                request = replace(
                    request,
                    path=path + question + query.replace(mark, _quoted(value)),
                    headers=[(name, _in_header(name, text, mark, value)) for name, text in request.headers],
                    body=_in_body(request, mark, value),
                )
        return request

    def scrubber(self) -> "Scrubber":
        return Scrubber(self._forms)


class Scrubber:
    """Takes the real values out of one response."""

    def __init__(self, forms: dict[bytes, bytes]) -> None:
        self._forms = sorted(forms.items(), key=lambda pair: -len(pair[0]))
        self._rest = b""
        self.is_idle = not forms

    def whole(self, data: bytes) -> bytes:
        for real, fake in self._forms:
            data = data.replace(real, fake)
        return data

    def feed(self, data: bytes, *, last: bool) -> bytes:
        """Keeps back only what could be the start of a secret, so a stream is not held up."""
        data = self.whole(self._rest + data)
        kept = 0 if last else max((_begun(data, real) for real, _ in self._forms), default=0)
        data, self._rest = data[: len(data) - kept], data[len(data) - kept :]
        return data


def _begun(data: bytes, secret: bytes) -> int:
    """How much of `secret` the data ends with."""
    at = max(len(data) - len(secret), -1)
    while (at := data.find(secret[:1], at + 1)) >= 0:
        if secret.startswith(data[at:]):
            return len(data) - at
    return 0


def _forms(value: bytes, mark: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each way in which a server might repeat the value, and what to put there."""
    escaped = _escaped(value)
    spellings = (
        value.strip() or value,
        _quoted(value),
        quote(value).encode(),
        quote_plus(value).encode(),
        escaped,
    )
    yield from ((each, mark) for each in (*spellings, escaped.replace(b"/", b"\\/")))
    for offset in range(3):
        # The characters that depend on the value alone, wherever it stands in what was encoded.
        start, end = (offset * 8 + 5) // 6, (offset + len(value)) * 8 // 6
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            if end - start >= MIN_ENCODED_LENGTH:
                real, fake = (bytes(offset) + each for each in (value, mark.ljust(len(value), b"-")))
                yield encode(real)[start:end], encode(fake)[start:end]


def _in_header(name: bytes, text: bytes, mark: bytes, value: bytes) -> bytes:
    if name.lower() == b"authorization" and text[:6].lower() == b"basic ":
        try:
            if mark in (pair := base64.b64decode(text[6:])):
                return text[:6] + base64.b64encode(pair.replace(mark, value))
        except binascii.Error:
            pass
    return text.replace(mark, value.strip())


def _in_body(request: Request, mark: bytes, value: bytes) -> bytes:
    kind = header(request.headers, b"content-type").lower()
    if mark not in request.body or header(request.headers, b"content-encoding"):
        return request.body
    if "json" in kind:
        pattern, text = rb'([{,]\s*"%b"\s*:\s*")%b(?=")' % (_CREDENTIAL, mark), _escaped(value)
    elif "x-www-form-urlencoded" in kind:
        pattern, text = rb"((?:^|&)%b=)%b(?=&|$)" % (_CREDENTIAL, mark), _quoted(value)
    else:
        return request.body
    return re.sub(pattern, lambda found: found[1] + text, request.body)


def _quoted(value: bytes) -> bytes:
    return quote(value, safe="").encode()


def _escaped(value: bytes) -> bytes:
    return json.dumps(value.decode(errors="replace"))[1:-1].encode()
