"""Where a remote server is, what is sent with each request, and which parts of that must not be shown."""

import base64
import os
import re
from collections import deque
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from gatewright.errors import UsageError
from gatewright.gateway.links.servers import Remote
from gatewright.gateway.system.listening import is_loopback

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{", re.ASCII)
_FRAMING = ("content-length", "transfer-encoding", "mcp-session-id", "last-event-id")
_MIN_SECRET_LENGTH = 6
_MIN_SECRET_IN_PATH_LENGTH = 12


class Address:
    """No message here quotes the URL or a header's value, since either may hold a key."""

    def __init__(self, server: Remote) -> None:
        try:
            parts = urlsplit(server.url.strip())
            valid = parts.scheme in ("http", "https") and parts.port != 0 and server.url.strip().isprintable()
            (parts.hostname or "").encode("idna")
        except ValueError:
            valid = False
        if not valid or not parts.hostname or re.search(r"[\s\\]", parts.netloc):
            raise UsageError("a server's URL must look like https://HOST/PATH")
        self.host = parts.hostname
        self.shown = parts.netloc.rpartition("@")[2]
        self.url = parts._replace(netloc=self.shown, fragment="").geturl()
        self.headers = {name.lower(): _checked(name, value) for name, value in server.headers.items()}
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if user or password:
            basic = base64.b64encode(f"{user}:{password}".encode()).decode()
            self.headers.setdefault("authorization", f"Basic {basic}")
        self._secrets: list[str] = []
        self._tokens: deque[str] = deque(maxlen=4)
        self._hide(user, password, *(pair.split("=", 1)[-1] for pair in parts.query.split("&")))
        self._hide(*(part for part in parts.path.split("/") if len(part) >= _MIN_SECRET_IN_PATH_LENGTH))
        for value in self.headers.values():
            self._hide(value, value.partition(" ")[2], *re.findall(r"=([^;,\s]+)", value))

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    def hide_token(self, token: str) -> None:
        if token not in self._tokens:
            self._tokens.append(token)

    def _hide(self, *secrets: str) -> None:
        forms = {form for s in secrets for form in (s, unquote(s), unquote_plus(s), quote(s, safe=""))}
        known = {*self._secrets, *(form for form in forms if len(form) >= _MIN_SECRET_LENGTH)}
        self._secrets = sorted(known, key=len, reverse=True)

    def redacted(self, value: Any) -> Any:
        """Text or JSON without our credentials, which servers like to quote when they refuse them."""
        if type(value) is dict:
            return {key: self.redacted(member) for key, member in value.items()}
        if type(value) is list:
            return [self.redacted(item) for item in value]
        if type(value) is str:
            for secret in (*self._tokens, *self._secrets):
                value = value.replace(secret, "[hidden]")
        return value


def from_flags(url: str, headers: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The values of `--url` and `--header`, with their variables filled in."""
    named: dict[str, str] = {}
    for header in headers:
        name, colon, value = header.partition(":")
        if not colon or not HEADER_NAME.fullmatch(name := name.strip().lower()):
            raise UsageError("--header takes a name and a value, as in 'Authorization: Bearer ${TOKEN}'")
        if name in named:
            raise UsageError(f"--header gives {name} twice")
        named[name] = _expand(value, f"--header {name}")
    return _expand(url, "--url"), named


def _expand(text: str, where: str) -> str:
    def fill(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name is None:
            raise UsageError(f"{where} has a ${{ that is not ${{NAME}} or ${{NAME:-default}}")
        value = os.environ.get(name, "").strip() or default
        if value is None:
            raise UsageError(f"{where} needs the environment variable {name}, which is unset or empty")
        return value

    return _VARIABLE.sub(fill, text)


def _checked(name: str, value: str) -> str:
    if not HEADER_NAME.fullmatch(name):
        raise UsageError("a header's name may hold only letters, digits and marks such as - and _")
    if name.lower() in _FRAMING:
        raise UsageError(f"the header {name} belongs to the transport, and cannot be set")
    if not re.fullmatch(r"[\t -~]*", value := value.strip()):
        raise UsageError(f"the header {name} has a line break, or a character that is not printable ASCII")
    return value
