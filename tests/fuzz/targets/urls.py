"""The host and port that any common client would dial are among those judged, or the target is unknown."""

import re
import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import Request

import ada_url
import httpx2
import requests
from urllib3.util import parse_url

from fuzz.corpus import text_of
from gatewright.policies.actions.urls import url_addresses

SEEDS = [
    "https://user:word@a.example:8443/path?query#part",
    "http://a.example\\@b.example/",
    "http://[::ffff:192.0.2.1]:80/",
    "HTTP://0xc0.0.513./",
    "https://b\u00fccher.example\u3002/",
    " ht\ttp:/%61.example",
]
WORDS = [
    *("http://", "https://", "@", "\\", "#", "?", ":", ":81", "[", "]", "[::1]", "%25", "%2e", "%40"),
    *("%3a", "%2f", "%00", "\t", "\n", " ", ";", "xn--", "0x", "\u00df", "\u03c2", "\u200d", "\u00ad"),
    *("\uff0f", "\u2100"),
]


def check(data, scratch):
    text = text_of(data)
    judged = {(_dialled(host), port) for _, host, port, _ in url_addresses(text)}
    if not judged or not re.match(r"(?i)https?:", text):
        return False
    usual = 443 if text[4] in "sS" else 80
    for client in (_whatwg, _urllib, _requests, _httpx):
        try:
            host, digits = client(text)
            port = int(digits or 0) % 65536 or usual
        except (ValueError, httpx2.InvalidURL):
            continue
        if name := _dialled(host or ""):
            assert (name, port) in {(h, p or usual) for h, p in judged}, client.__name__
    return True


def _whatwg(text):
    url = ada_url.URL(text)
    return url.hostname, url.port


def _urllib(text):
    """It unquotes the authority, takes the last colon for the port's, and leaves IDNA to the socket."""
    host, port = re.fullmatch(r"(?s)(.*?)(?::([^:\]]*))?", Request(text).host or "").groups()
    if re.search(r"[\x00-\x20\x7f]", host):
        raise ValueError
    return host.encode("idna").decode(), port


def _requests(text):
    url = urlsplit(parse_url(requests.Request("GET", text).prepare().url).url)
    return url.hostname, url.port


def _httpx(text):
    url = httpx2.URL(text)
    return url.raw_host.decode(), url.port


def _dialled(host):
    """One spelling for each address or name, or None for what no resolver takes. Nothing is looked up."""
    with suppress(ValueError):
        address = ip_address(
            host.removeprefix("[").removesuffix("]").partition("%")[0] if ":" in host else host
        )
        return str(getattr(address, "ipv4_mapped", None) or address)
    if not re.fullmatch(r"(?a)([\w-]+\.)*[\w-]+\.?", host):
        return None
    with suppress(OSError):
        return socket.inet_ntoa(socket.inet_aton(host.rstrip(".")))
    # No top-level domain is a number.
    return None if re.search(r"(?i)(^|\.)(\d+|0x[\da-f]*)\.?$", host) else host.lower().rstrip(".")
