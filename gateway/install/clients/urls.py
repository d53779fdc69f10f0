"""Tells which parts of a URL may be a key. Nothing marks one, so any part may that is not a common word."""

import re

_COMMON_SEGMENT = re.compile(r"|mcp|sse|api|http|stream|v\d{1,2}", re.IGNORECASE)
_COMMON_LABEL = re.compile(r"[a-z-]{1,23}|[a-z0-9-]{1,11}|\[[0-9a-f:]+\]", re.IGNORECASE)
_URL = re.compile(r"(\w[\w+.-]*://)([^/?#]*@)?([^/?#]*?)(:\d+)?((?:/[^?#]*)?)([?#].*)?", re.DOTALL)


def is_plain(url: str) -> bool:
    """Whether it can be shown to other users of the machine, as a command's arguments are."""
    return masked(url, "\0") == url


def masked(url: str, mark: str) -> str:
    """With `mark` in place of each part that may be a key."""
    parts = _URL.fullmatch(url)
    if not parts:
        return mark
    scheme, login, host, port, path, rest = parts.groups("")
    labels = [label if _COMMON_LABEL.fullmatch(label) else mark for label in host.split(".")]
    segments = [segment if _COMMON_SEGMENT.fullmatch(segment) else mark for segment in path.split("/")]
    login = login and f"{mark}@"
    rest = rest and rest[0] + mark
    return scheme + login + ".".join(labels) + port + "/".join(segments) + rest
