"""The hosts of a profile: `name`, `*.name` or `*`, each with a port or without."""

import re

from gatewright.policies import canonical_host

_ENTRY = re.compile(r"(?P<host>\[[^\]]*\]|[^:]*|[^\[\]]*:[^\[\]]*:[^\[\]]*)(?::(?P<port>[^:]*))?")
_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def canonical_entry(text: str) -> str:
    """Raises `ValueError`, whose message says what to write."""
    if "/" in text or "@" in text:
        raise ValueError("Give only a host, with no scheme, path or range. A policy's rules can match paths.")
    if not (found := _ENTRY.fullmatch(text.strip())):
        raise ValueError("Write host, host:port or [IPv6]:port.")
    host, port = _host(found["host"]), found["port"]
    if port is None:
        return host
    if not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 1 << 16):
        raise ValueError("A port is a number from 1 to 65535. Leave it out for any port.")
    return f"{host}:{int(port)}"


def overlap(first: str, second: str) -> bool:
    """Whether some address fits both of these canonical entries."""
    (host, port), (other, other_port) = _split(first), _split(second)
    return (not port or not other_port or port == other_port) and (_fits(host, other) or _fits(other, host))


def _host(text: str) -> str:
    if text == "*":
        return text
    glob, rest = ("*.", text[2:]) if text.startswith("*.") else ("", text)
    if "*" in rest:
        raise ValueError("A * stands alone, or first, as in *.example.com.")
    try:
        host = canonical_host(rest)
    except ValueError:
        host = ""
    is_address = host.startswith("[") or host.replace(".", "").isdecimal()
    if not (_NAME.fullmatch(host) or is_address) or (glob and is_address):
        raise ValueError("Write one name or address, such as api.github.com or 127.0.0.1:8080.")
    return glob + host


def _split(entry: str) -> tuple[str, str]:
    host, _, port = entry.rpartition(":")
    return (host, port) if host and port.isdecimal() else (entry, "")


def _fits(host: str, pattern: str) -> bool:
    return host == pattern or (pattern.startswith("*") and host.endswith(pattern[1:]))
