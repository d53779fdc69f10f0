"""Credentials known by their place: in a URL, after an HTTP scheme, in a client's arguments."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets.checksums import decode_base64
from gatewright.detectors.secrets.rules import spans
from gatewright.detectors.secrets.values import is_placeholder, looks_random

_SLASHES = r":(?:\\*/){2}"  # some JSON writers escape them
_USER = r"""[^\s:/?#"'\\<>\[\]]*"""
_PASSWORD = r"""[^\s/"'\\<>]+"""
_CREDENTIAL = r"[\w.~+/-]{8,}=*"
_WORD = r"""[^\s"'`\\]+"""
_SPACE = "(?: +|%20)"


class Login(Struct, frozen=True):
    name: str
    cue: str  # what comes just before the value
    value: str
    accept: Callable[[str], bool] = bool
    after: str = ""

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        for start, end in spans(f"(?:{self.cue})({self.value}){self.after}", data, 1):
            value = text[start:end]
            if self.accept(value) and not is_placeholder(value):
                yield Finding("secret", self.name, start, end, 0.8)


def _is_user_and_password(encoded: str) -> bool:
    login = decode_base64(encoded).decode(errors="replace")
    user, colon, password = login.partition(":")
    if not colon or not login.isprintable() or "\ufffd" in login or user == "Aladdin":  # of RFC 7617
        return False
    return not is_placeholder(password) or looks_random(user)


def _is_not_port(password: str) -> bool:
    """Tells a password from a port. `//host:80?to=a@b` and `//one:80,ada@two` have the shape of a login."""
    port, mark, _ = password.replace("#", "?").replace(",", "?").partition("?")
    return not (mark and port.isdigit())


def _is_not_group(value: str) -> bool:
    """Tells a password from a group or a branch.

    curl's `-u user:password` is spelled like Docker's `-u user:group` and git's `-u a:b`.
    """
    return not value.isdigit() and not value.startswith("/") and _is_not_words(value)


def _is_not_words(value: str) -> bool:
    return looks_random(value) or any(map(str.isdigit, value))


LOGINS = (
    Login("url-password", f"{_SLASHES}{_USER}:", _PASSWORD, _is_not_port, after=r"@[\w\[/${]"),
    Login("url-password", r"jdbc:oracle:\w+:\w+/", _PASSWORD, after="@"),
    Login("bearer-token", f"(?i:bearer){_SPACE}", _CREDENTIAL, looks_random),
    Login("basic-auth", f"(?:Basic|BASIC|: basic){_SPACE}", "[A-Za-z0-9+/]{8,}=*", _is_user_and_password),
    Login(
        "bearer-token",
        r"""(?i:authorization[\\"']* ?[:=][\\"' ]*(?:bearer|token|bot|api-?key|ssws)) """,
        _CREDENTIAL,
        _is_not_words,
    ),
    Login("password", r""" (?:-u|--user)[ =][\\"']*[\w.@-]+:""", _WORD, _is_not_group),
    Login("password", r"\bmachine \S+\s+login \S+\s+password ", _WORD),  # .netrc
)
