"""A remote server's URL and headers, and the redaction of the credentials in them."""

import base64
import os
import re
from collections import deque
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlsplit

from gatewright.detectors import is_secret_field
from gatewright.errors import UsageError
from gatewright.gateway.links.servers import Remote
from gatewright.gateway.system.listening import is_loopback

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{", re.ASCII)
_TRANSPORT_HEADERS = ("content-length", "transfer-encoding", "mcp-session-id", "last-event-id")
_MIN_SECRET_LENGTH = 6
_MIN_SECRET_IN_PATH_LENGTH = 12
_MIN_KEY_LENGTH = 12  # a shorter one may be a word, which a result must keep


class Address:
    """A validated URL and headers. Raises `UsageError`, which quotes neither, since they may hold a key."""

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
        self.headers = {name.lower(): _checked_header(name, value) for name, value in server.headers.items()}
        user = unquote(parts.username or "")
        password = unquote(parts.password or "")
        if user or password:
            basic = base64.b64encode(f"{user}:{password}".encode()).decode()
            self.headers.setdefault("authorization", f"Basic {basic}")
        self._secrets: list[str] = []
        self._tokens: deque[str] = deque(maxlen=4)
        self._keys: list[str] = []  # those of the secrets that are certainly credentials
        self._suspect(user, *(pair.split("=", 1)[-1] for pair in parts.query.split("&")))
        self._suspect(*(part for part in parts.path.split("/") if len(part) >= _MIN_SECRET_IN_PATH_LENGTH))
        for value in self.headers.values():
            self._suspect(value, value.partition(" ")[2], *re.findall(r"=([^;,\s]+)", value))
        self.hide(password)
        for name, value in (*self.headers.items(), *parse_qsl(parts.query)):
            if is_secret_field(name, value):
                self.hide(value.rpartition(" ")[2])

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    def hide_token(self, token: str) -> None:
        """Adds an OAuth token to what `redacted` removes."""
        if token not in self._tokens:
            self._tokens.append(token)

    def hide(self, *secrets: str) -> None:
        """Adds lasting credentials to what `redacted` and `without_keys` remove."""
        self._suspect(*secrets)
        self._keys = _with_forms(self._keys, secrets, _MIN_KEY_LENGTH)

    def redacted(self, value: Any) -> Any:
        """Returns text or JSON without our credentials, which servers often quote when they refuse them."""
        return _without((*self._tokens, *self._secrets), value)

    def without_keys(self, value: Any) -> Any:
        """As `redacted`, but for results, which keep what only might be a credential, such as a team's id."""
        keys = [key for key in (*self._tokens, *self._keys) if len(key) >= _MIN_KEY_LENGTH]
        return _without(keys, value) if keys else value

    def _suspect(self, *secrets: str) -> None:
        self._secrets = _with_forms(self._secrets, secrets, _MIN_SECRET_LENGTH)


def _with_forms(known: Sequence[str], secrets: Sequence[str], shortest: int) -> list[str]:
    """The longest first, since one may hold another."""
    found = set(known)
    for secret in secrets:
        forms = (secret, unquote(secret), unquote_plus(secret), quote(secret, safe=""))
        found.update(form for form in forms if len(form) >= shortest)
    return sorted(found, key=len, reverse=True)


def _without(secrets: Sequence[str], value: Any) -> Any:
    if type(value) is dict:
        return {key: _without(secrets, member) for key, member in value.items()}
    if type(value) is list:
        return [_without(secrets, item) for item in value]
    if type(value) is str:
        for secret in secrets:
            value = value.replace(secret, "[hidden]")
    return value


def from_flags(url: str, headers: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The values of `--url` and `--header`, with their variables filled in."""
    named: dict[str, str] = {}
    for header in headers:
        name, colon, value = header.partition(":")
        name = name.strip().lower()
        if not colon or not HEADER_NAME.fullmatch(name):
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


def _checked_header(name: str, value: str) -> str:
    if not HEADER_NAME.fullmatch(name):
        raise UsageError("a header's name may hold only letters, digits and marks such as - and _")
    if name.lower() in _TRANSPORT_HEADERS:
        raise UsageError(f"the header {name} belongs to the transport, and cannot be set")
    value = value.strip()
    if not re.fullmatch(r"[\t -~]*", value):
        raise UsageError(f"the header {name} has a line break, or a character that is not printable ASCII")
    return value
