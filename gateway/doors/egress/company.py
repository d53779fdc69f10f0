"""A company's own proxy and certificate authority, from the variables that other programs read."""

import os
import ssl
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network
from urllib.parse import unquote, urlsplit

import httpcore2

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.calls import PORTS
from gatewright.gateway.doors.egress.hosts import Target, address_of, known_addresses

_BUNDLES = ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")


class CompanyProxies:
    """Raises `UsageError`."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        urls = {scheme: _variable(environ, f"{scheme}_proxy") for scheme in PORTS}
        self._proxies = {scheme: _proxy(scheme, url) for scheme, url in urls.items() if url}
        self._direct = _variable(environ, "no_proxy").lower().replace(",", " ").split()

    def of(self, scheme: str, target: Target) -> httpcore2.Proxy | None:
        if scheme not in self._proxies or any(each.is_loopback for each in known_addresses(target.host)):
            return None
        if any(_matches(entry, target) for entry in self._direct):
            return None
        return self._proxies[scheme]


def trusting_context() -> ssl.SSLContext:
    """Trusts the system's authorities, and those that the user has given to other programs."""
    context = ssl.create_default_context()
    for name in _BUNDLES:
        if os.path.isfile(os.environ.get(name, "")):
            context.load_verify_locations(os.environ[name])
    return context


def _variable(environ: Mapping[str, str], name: str) -> str:
    return (environ.get(name) or environ.get(name.upper(), "")).strip()


def _proxy(scheme: str, url: str) -> httpcore2.Proxy:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in PORTS and parts.hostname:
            address = httpcore2.URL(
                scheme=parts.scheme, host=parts.hostname.encode("idna"), port=parts.port, target="/"
            )
            login = (unquote(parts.username or "").encode(), unquote(parts.password or "").encode())
            context = trusting_context() if parts.scheme == "https" else None
            return httpcore2.Proxy(address, login if parts.username else None, ssl_context=context)
    raise UsageError(
        f"{scheme.upper()}_PROXY must be an http or https URL, such as http://proxy.example:3128"
    )


def _matches(entry: str, target: Target) -> bool:
    """An entry of NO_PROXY is `*`, a range of addresses, or a domain with or without a port."""
    address = address_of(target.host)
    if address:
        with suppress(ValueError):
            return address in ip_network(entry.strip("[]"), strict=False)
    name = entry.removesuffix(f":{target.port}").lstrip("*.")
    return entry == "*" or f".{target.host}".endswith(f".{name}")
