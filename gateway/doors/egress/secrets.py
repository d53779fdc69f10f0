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
MIN_KEY_LENGTH = 12  # local model servers take any word for a key, and such a word turns up in other text

# Anywhere else in a body, a host might publish the value: in an issue, say, where anyone could read it.
_CREDENTIAL_FIELD = rb"(?i:[\w-]{0,32}(?:token|secret|key|password))"


class Secret(Struct, frozen=True):
    name: str
    value: bytes
    hosts: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Secret({self.name})"


def placeholder(name: str) -> str:
    """What the program gets in place of a secret.

    It is the same in every run, so that a request that was approved in one is the same request in the next.
    """
    return f"gatewright-placeholder-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


class Secrets:
    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._held = [(placeholder(s.name).encode(), s.value, Hosts(s.hosts)) for s in secrets]
        self._encodings: dict[bytes, bytes] = {}
        for mark, value, _ in self._held:
            self._encodings.update(_encodings(value, mark))

    def swap_in(self, request: Request, target: Target) -> Request:
        """Puts in the real values of the secrets that belong to `target`.

        The caller must have made sure that the connection is private.
        """
        for mark, value, hosts in self._held:
            if hosts.covers(target):
                path, question, query = request.path.partition(b"?")
                request = replace(
                    request,
                    path=path + question + query.replace(mark, _url_encoded(value)),
                    headers=[
                        (name, _swap_in_header(name, text, mark, value)) for name, text in request.headers
                    ],
                    body=_swap_in_body(request, mark, value),
                )
        return request

    def scrubber(self) -> "Scrubber":
        return Scrubber(self._encodings)


class Scrubber:
    """Replaces the real values in one response with their placeholders."""

    def __init__(self, forms: dict[bytes, bytes]) -> None:
        self._encodings = sorted(forms.items(), key=lambda pair: -len(pair[0]))
        self._rest = b""
        self.is_idle = not forms

    def whole(self, data: bytes) -> bytes:
        for real, fake in self._encodings:
            data = data.replace(real, fake)
        return data

    def feed(self, data: bytes, *, last: bool) -> bytes:
        """Scrubs the next piece. Only what could be the start of a secret is held back, so streams flow."""
        data = self.whole(self._rest + data)
        kept = 0
        if not last:
            kept = max((_partial_match_length(data, real) for real, _ in self._encodings), default=0)
        end = len(data) - kept
        self._rest = data[end:]
        return data[:end]


def _partial_match_length(data: bytes, secret: bytes) -> int:
    """The length of the longest start of `secret` that `data` ends with."""
    at = max(len(data) - len(secret), -1)
    while (at := data.find(secret[:1], at + 1)) >= 0:
        if secret.startswith(data[at:]):
            return len(data) - at
    return 0


def _encodings(value: bytes, mark: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each encoding in which a server might echo the value, with its replacement."""
    escaped = _json_escaped(value)
    spellings = (
        value.strip() or value,
        _url_encoded(value),
        quote(value).encode(),
        quote_plus(value).encode(),
        escaped,
        escaped.replace(b"/", b"\\/"),
    )
    for spelling in spellings:
        yield spelling, mark
    for offset in range(3):
        # The characters that depend on the value alone, wherever it stands in what was encoded.
        start = (offset * 8 + 5) // 6
        end = (offset + len(value)) * 8 // 6
        if end - start < MIN_ENCODED_LENGTH:
            continue
        real = bytes(offset) + value
        fake = bytes(offset) + mark.ljust(len(value), b"-")
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(real)[start:end], encode(fake)[start:end]


def _swap_in_header(name: bytes, text: bytes, mark: bytes, value: bytes) -> bytes:
    if name.lower() == b"authorization" and text[:6].lower() == b"basic ":
        try:
            pair = base64.b64decode(text[6:])
            if mark in pair:
                return text[:6] + base64.b64encode(pair.replace(mark, value))
        except binascii.Error:
            pass
    return text.replace(mark, value.strip())


def _swap_in_body(request: Request, mark: bytes, value: bytes) -> bytes:
    kind = header(request.headers, b"content-type").lower()
    if mark not in request.body or header(request.headers, b"content-encoding"):
        return request.body
    if "json" in kind:
        pattern = rb'([{,]\s*"%b"\s*:\s*")%b(?=")' % (_CREDENTIAL_FIELD, mark)
        text = _json_escaped(value)
    elif "x-www-form-urlencoded" in kind:
        pattern = rb"((?:^|&)%b=)%b(?=&|$)" % (_CREDENTIAL_FIELD, mark)
        text = _url_encoded(value)
    else:
        return request.body
    return re.sub(pattern, lambda found: found[1] + text, request.body)


def _url_encoded(value: bytes) -> bytes:
    return quote(value, safe="").encode()


def _json_escaped(value: bytes) -> bytes:
    return json.dumps(value.decode(errors="replace"))[1:-1].encode()
