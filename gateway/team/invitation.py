"""An invitation: a token that works once, and the server's key for the laptop to pin."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from gatewright.errors import UsageError
from gatewright.gateway.system.listening import is_loopback

_FORM = re.compile(r"(gwt_[A-Za-z0-9]{43})\.([0-9a-f]{64})")
_URL = re.compile(r"https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")


class Invitation(NamedTuple):
    token: str
    key: bytes

    def __str__(self) -> str:
        return f"{self.token}.{self.key.hex()}"


def parse(text: str) -> Invitation:
    parts = _FORM.fullmatch("".join(text.split()))  # a chat window may have wrapped it
    if not parts:
        raise UsageError("that is not a whole invitation. Copy all of the line that your lead sent.")
    return Invitation(parts[1], bytes.fromhex(parts[2]))


def checked_url(text: str) -> str:
    url = text.strip().lower().removesuffix("/")
    if not _URL.fullmatch(url):
        raise UsageError(
            "the server's URL is a scheme and a host only, such as https://gatewright.example.com"
        )
    if url.startswith("http:") and not is_loopback(urlsplit(url).hostname or ""):
        raise UsageError("the server's URL must be https, since tokens and receipts cross the network.")
    return url
