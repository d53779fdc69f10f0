"""Gives URLs and hosts one canonical form, so that no other spelling gets past a rule or the SSRF guard."""

import contextlib
import ipaddress
import re
from typing import NamedTuple
from urllib.parse import unquote

_SCHEME = re.compile(r"(?:[a-z][a-z0-9+.-]{0,30}://|(?:https?|wss?|ftp):)", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"[\x00-\x20]*+[a-z][a-z0-9+.\t\r\n-]*+:", re.IGNORECASE)
_PARTS = re.compile(r"([^:]++:)//([^/?#]*+)(.*)", re.DOTALL)
_ZONE = re.compile(r"%[^\]]*+\]?")
_MAX_IDNA_LENGTH = 1024  # IDNA takes time that grows with the square of a name
_CONTROLS = "".join(map(chr, range(0x21)))
_PORTS = {"http:": 80, "https:": 443, "ws:": 80, "wss:": 443, "ftp:": 21}


class Address(NamedTuple):
    url: str
    host: str
    port: int | None
    lenient: bool = False  # no standard reads the URL so, but some client does


def is_url(text: str) -> bool:
    return ":" in text and _SCHEME.match(tidy(text)) is not None


def tidy(text: str) -> str:
    """Removes what URL parsers skip: padding, and tabs and line breaks anywhere, even in the scheme."""
    if not _ANY_SCHEME.match(text):
        return text
    return text.strip(_CONTROLS).replace("\t", "").replace("\r", "").replace("\n", "")


def url_addresses(text: str) -> list[Address]:
    """Where `text` leads. A bare host counts as HTTPS.

    Browsers and Node follow the WHATWG standard and most other clients follow RFC 3986. They disagree
    about `https://a.example\\@b.example`, so both hosts are given.
    """
    import ada_url

    text = tidy(text.strip()).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    spelling = text if is_url(text) else tidy(f"https://{text}")
    found: dict[tuple[str, int | None], Address] = {}
    with contextlib.suppress(ValueError):
        url = ada_url.URL(spelling)
        url.username = url.password = ""
        host = canonical_host(url.hostname)
        port = int(url.port) if url.port else _PORTS.get(url.protocol)
        found[host, port] = Address(url.href, host, port)
    if parts := _PARTS.fullmatch(spelling):
        scheme, authority, rest = parts.groups()
        for endpoint in _endpoints(authority):
            with contextlib.suppress(ValueError):
                lenient = endpoint != authority.rpartition("@")[2]
                address = _address(scheme.lower(), endpoint, rest, lenient=lenient)
                found.setdefault((address.host, address.port), address)
    return list(found.values())


def _endpoints(authority: str) -> dict[str, None]:
    """Each `host:port` that a client may hand to its resolver, starting with the one in RFC 3986."""
    endpoints: dict[str, None] = {}
    for part in dict.fromkeys([authority, authority.partition("\\")[0]]):  # urllib3 stops at a backslash
        written = part.rpartition("@")[2]
        for endpoint in dict.fromkeys([written, unquote(written)]):  # urllib unquotes even the colon
            endpoints[endpoint] = None
            if endpoint.startswith("["):  # an IPv6 address, also without its zone
                endpoints[_ZONE.sub("]", endpoint, count=1)] = None
            if not endpoint.isascii() and len(endpoint) <= _MAX_IDNA_LENGTH:
                with contextlib.suppress(ValueError):  # Python's sockets follow IDNA 2003: `ß` is `ss`
                    name, port = _split_port(endpoint)
                    endpoints[f"{name.encode('idna').decode()}:{port}".removesuffix(":")] = None
    return endpoints


def _split_port(endpoint: str) -> tuple[str, str]:
    name, colon, port = endpoint.rpartition(":")
    return (name, port) if colon and "]" not in port else (endpoint, "")


def _address(scheme: str, endpoint: str, rest: str, *, lenient: bool) -> Address:
    name, digits = _split_port(endpoint)
    # urllib takes whatever `int` does for a port, and glibc keeps its lowest 16 bits.
    port = int(digits) % 65536 if digits else _PORTS.get(scheme)
    lenient |= bool(digits and digits.lstrip("0") != str(port)) or (":" in name and name[0] != "[")
    return Address(f"{scheme}//{endpoint}{rest}", canonical_host(name), port, lenient)


def canonical_host(text: str) -> str:
    """Lower case, punycode, no final dot, and one spelling for each IP address."""
    import ada_url

    if re.search(r"[/\\@?#]", text):
        raise ValueError(f"{text!r} is not a host")
    bare = text.strip("[]")
    host: str = ada_url.URL(f"http://[{bare}]" if ":" in bare else f"http://{bare}").hostname
    if host.startswith("[") and (mapped := ipaddress.IPv6Address(host[1:-1]).ipv4_mapped):
        return str(mapped)
    if not host.rstrip("."):
        raise ValueError(f"{text!r} is not a host")
    return host.rstrip(".")


def is_loopback(host: str) -> bool:
    """Whether a canonical host is this machine."""
    return bool(re.fullmatch(r"localhost|127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0", host))
