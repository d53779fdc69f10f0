"""The host allowlist, and the SSRF guard's test for a public address. Nothing here touches the network."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.policies import canonical_host

Address = IPv4Address | IPv6Address

LOCALHOST = (ip_address("127.0.0.1"), ip_address("::1"))

_AUTHORITY = re.compile(r"(?P<host>\[[^\]]+\]|[^:\[\]]+)(?::(?P<port>[0-9]{1,5}))?")
_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# `is_global` lets these by, in some Pythons or in all: Azure's metadata, protocol assignments, and tunnels.
_RESERVED = [
    ip_network(text)
    for text in ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")
]


class Target(NamedTuple):
    host: str  # canonical, and in brackets if it is IPv6
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def canonical(host: str) -> str:
    """The one spelling of a host name or address. Raises `ValueError` for anything else, or a zone id."""
    if re.search(r"[%\s]", host):
        raise ValueError(f"{host!r} is not a host")
    name = canonical_host(host)
    if not (address_of(name) or _NAME.fullmatch(name)):
        raise ValueError(f"{host!r} is not a host")
    return name


def split(authority: str) -> tuple[str, int | None]:
    """Splits `host` or `host:port`. Raises `ValueError`."""
    parts = _AUTHORITY.fullmatch(authority)
    if not parts or not 0 < int(parts["port"] or 1) < 65536:
        raise ValueError(f"{authority!r} is not a host or host:port")
    if not parts["port"]:
        return parts["host"], None
    return parts["host"], int(parts["port"])


def address_of(host: str) -> Address | None:
    with suppress(ValueError):
        address = ip_address(host.strip("[]"))
        return getattr(address, "ipv4_mapped", None) or address
    return None


def host_of(address: Address) -> str:
    return canonical(str(address).partition("%")[0])


def known_addresses(host: str) -> tuple[Address, ...]:
    """The addresses of a canonical host that needs no DNS lookup: an IP literal, or localhost."""
    address = address_of(host)
    if address:
        return (address,)
    if host.rpartition(".")[2] == "localhost":
        return LOCALHOST
    return ()


def is_public(address: Address) -> bool:
    """Whether an address is on the internet, and not private, loopback, link-local or a metadata service."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:  # all that an IPv6-only network has of the IPv4 internet
            return is_public(IPv4Address(address.packed[-4:]))
        if address.scope_id or address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _RESERVED)


class Hosts:
    """An allowlist. Entries are `host`, `*.domain` or `*`, with or without a port. Raises `UsageError`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = frozenset(map(_parse_entry, entries))

    def names(self, target: Target) -> bool:
        """Whether an entry lists the target's host without a wildcard."""
        return self.names_port(target) or (target.host, None) in self._entries

    def names_port(self, target: Target) -> bool:
        """Whether an entry lists exactly the target's host and port."""
        return target in self._entries

    def covers(self, target: Target) -> bool:
        """Whether any entry matches the target, wildcards included."""
        patterns = [target.host, "*"]
        if not address_of(target.host):
            labels = target.host.split(".")
            patterns += [".".join(["*", *labels[n:]]) for n in range(1, len(labels))]
        return any((pattern, port) in self._entries for pattern in patterns for port in (target.port, None))


def _parse_entry(text: str) -> tuple[str, int | None]:
    try:
        host, port = (text, None) if address_of(text) else split(text)
        if host.startswith("*."):
            return f"*.{canonical(host[2:])}", port
        if host == "*":
            return host, port
        return canonical(host), port
    except ValueError:
        raise UsageError(
            f"{text!r} is not a host. Write it as api.example.com, localhost:3000, *.example.com or *."
        ) from None
