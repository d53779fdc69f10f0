"""Canonical URLs and hosts."""

import contextlib
import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

_SCHEME = re.compile(r"(?:[a-z][a-z0-9+.-]{0,30}://|(?:https?|wss?|ftp):)", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"[\x00-\x20]*+[a-z][a-z0-9+.\t\r\n-]*+:", re.IGNORECASE)
_CONTROLS = "".join(map(chr, range(0x21)))
_PORTS = {"http:": 80, "https:": 443, "ws:": 80, "wss:": 443, "ftp:": 21}


class Address(NamedTuple):
    url: str
    host: str
    port: int | None


def is_url(text: str) -> bool:
    return ":" in text and _SCHEME.match(tidy(text)) is not None


def tidy(text: str) -> str:
    """Without what URL parsers skip: padding, and tabs and line breaks anywhere, the scheme included."""
    if not _ANY_SCHEME.match(text):
        return text
    return text.strip(_CONTROLS).replace("\t", "").replace("\r", "").replace("\n", "")


def addresses(text: str) -> list[Address]:
    """Where `text` leads. A bare host counts as HTTPS.

    Browsers and Node follow the WHATWG standard and most other clients follow RFC 3986. They disagree
    about `https://a.example\\@b.example`, so both hosts are given.
    """
    import ada_url

    text = tidy(text.strip()).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    spelling = text if is_url(text) else f"https://{text}"
    found: dict[str, Address] = {}
    with contextlib.suppress(ValueError):
        url = ada_url.URL(spelling)
        url.username = url.password = ""
        host = canonical_host(url.hostname)
        found[host] = Address(url.href, host, int(url.port) if url.port else _PORTS.get(url.protocol))
    with contextlib.suppress(ValueError):
        parts = urlsplit(spelling)
        host = canonical_host(parts.hostname or "")
        href = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        found.setdefault(host, Address(href, host, parts.port or _PORTS.get(f"{parts.scheme}:")))
    return list(found.values())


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
