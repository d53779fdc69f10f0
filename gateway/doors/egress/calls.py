"""Puts a request as a call, and finds what makes one unfit to pass on."""

import json
import posixpath
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from gatewright.gateway.doors.egress.codings import CodingError, inflated
from gatewright.gateway.doors.egress.hosts import Target, canonical, split
from gatewright.gateway.doors.egress.messages import MAX_BODY_LENGTH, Request, header
from gatewright.gateway.gate.secrets.archives import zipped_files
from gatewright.policies import Call

PORTS = {"http": 80, "https": 443}

_SAFE = frozenset({"GET", "HEAD", "OPTIONS"})
_METHOD = re.compile(r"[A-Z][A-Z_-]{0,17}")
_OVERRIDES = (b"x-http-method-override", b"x-http-method", b"x-method-override")
_PATH = re.compile(rb"/[^\x00-\x20\x7f#\\?]*(?:\?[^\x00-\x20\x7f#]*)?")
# Clients make these offers unasked, and carry on in HTTP/1.1 when the header is dropped.
_MERE_OFFER = re.compile(r"|h2c|TLS/1\.\d", re.IGNORECASE)
_COMPRESSED = {b"\x1f\x8b": "gzip"} | dict.fromkeys((b"x\x01", b"x^", b"x\x9c", b"x\xda"), "deflate")
_BOUNDARY = re.compile(r'multipart/.*boundary="?([^";]{8,70})', re.IGNORECASE)
_ESCAPE = re.compile(r"\\u00[0-7][0-9a-fA-F]")


class Reading(NamedTuple):
    call: Call
    target: Target | None  # None if it has a fault
    fault: str | None


def read(request: Request, server: str) -> Reading:
    try:
        target = Target(canonical(request.host), request.port)
    except ValueError:
        return Reading(_call(request, server, "invalid", b""), None, "Its host is not a name or an address.")
    authority, body = authority_of(request.scheme, target), b""
    try:
        if not (fault := request.fault or _fault(request, target)):
            body = inflated(request.body, header(request.headers, b"content-encoding"), MAX_BODY_LENGTH)
    except CodingError as error:
        fault = str(error)
    return Reading(_call(request, server, authority, body), None if fault else target, fault)


def message_call(opening: Call, message: str | bytes) -> Call:
    """The call for a message that goes out on the WebSocket which `opening` opened."""
    data = message.encode() if isinstance(message, str) else message
    text = _text(data)
    arguments = {**opening.arguments, "method": "WEBSOCKET", "body": text}
    unrecorded = "\n".join(_other_readings(data, data, text))
    return Call("tools/call", opening.server, "http:send", arguments, unrecorded=unrecorded)


def authority_of(scheme: str, target: Target) -> str:
    return target.host if PORTS.get(scheme) == target.port else str(target)


def _fault(request: Request, target: Target) -> str | None:
    if request.scheme not in PORTS or not _PATH.fullmatch(request.path):
        return "Its target is not a plain HTTP or HTTPS URL."
    if not _METHOD.fullmatch(request.method):
        return "Its method is not a short word."
    if not all(_agrees(claim, target) for claim in request.claims):
        return f"Its Host header, TLS server name or URL names a host other than {target}."
    if not (request.opens_websocket or _MERE_OFFER.fullmatch(header(request.headers, b"upgrade"))):
        return "It asks for another protocol, whose messages the door cannot check."
    if any(header(request.headers, name).upper() not in ("", request.method) for name in _OVERRIDES):
        return "It has a header that overrides its method."
    return None


def _agrees(claim: str, target: Target) -> bool:
    try:
        host, port = split(claim)
        return canonical(host) == target.host and port in (None, target.port)
    except ValueError:
        return False


def _call(request: Request, server: str, authority: str, body: bytes) -> Call:
    """Headers are no part of the arguments: they hold credentials, and change from one try to the next."""
    spelt = _text(request.path if request.path.startswith(b"/") else b"/")
    url = f"{request.scheme if request.scheme in PORTS else 'http'}://{authority}{spelt}"
    # A secret sent as the method comes in upper case, in which it would not be masked in the receipt.
    method = request.method if _METHOD.fullmatch(request.method) else "INVALID"
    arguments = {"method": method, "url": url, "path": plain_path(spelt)}
    hidden = [f"{_text(name)}: {_text(value)}" for name, value in request.headers]
    if body:
        arguments["body"] = text = _text(body)
        # A boundary is random, and an approved request must be the same when it is tried again.
        if boundary := _BOUNDARY.match(header(request.headers, b"content-type")):
            arguments["body"] = text.replace(f"--{boundary[1]}", "--boundary")
        hidden += _other_readings(request.body, body, text)
    is_fetch = request.method == "CONNECT" or (request.method in _SAFE and not request.body)
    tool = "http:fetch" if is_fetch else "http:send"
    return Call("tools/call", server, tool, arguments, unrecorded="\n".join(hidden))


def _other_readings(sent: bytes, body: bytes, text: str) -> list[str]:
    readings = [] if sent == body else [_text(sent)]  # gzip has room for a name and a comment
    if _ESCAPE.search(text):
        readings.append(_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text))
    if coding := _COMPRESSED.get(body[:2]):
        with suppress(CodingError):
            readings.append(_text(inflated(body, coding, MAX_BODY_LENGTH)))
    readings += map(_text, zipped_files(body))
    return readings


def plain_path(spelt: str) -> str:
    """As a server would route it, so that `/docs/../%61dmin` does not slip by a rule on `/admin`."""
    path = unquote(spelt.partition("?")[0]).replace("\\", "/")
    plain = posixpath.normpath(re.sub("/+", "/", re.sub(";[^/]*", "", path)))
    return f"{plain}/" if path.endswith("/") and plain != "/" else plain


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")
