"""Finds values assigned to names like `password`: in env, ini, YAML, JSON, XML, code, flags and URLs."""

import re
from collections.abc import Iterator

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets.names import KEYWORD, Role, role_of
from gatewright.detectors.secrets.rules import compiled
from gatewright.detectors.secrets.values import is_placeholder, looks_random

_QUOTE = r"""\\*["']"""  # escaped once more for each JSON string that it sits in
_SEPARATOR = "|".join(
    (
        rf"(?:{_QUOTE})?\]?[ \t]*(?:=>|[:?]?=|:(?: ?\w{{3,12}} =)?)[ \t]*",  # also `name: str = `
        rf"{_QUOTE}(?:,(?:\s|\\+n)*{_QUOTE}value{_QUOTE}: ?| value=)",  # {"name": …, "value": …}
        r"(?:\r?\n|\\+n) *value: ",
        ">",
    )
)
_AFTER_FLAG = rf" +|{_QUOTE}, ?"  # the second is an argument list
_TAIL = rf"(?i:{KEYWORD})[\w-]*"
_NAME = rf"([\w-]*{_TAIL})(?:{_SEPARATOR})|(--[\w-]*{_TAIL})(?:{_AFTER_FLAG})"

_QUOTED = r"""[bru]?(?:"((?:[^"\\\n]|\\.)*+)|'([^'\n]*+)|`([^`\n]*+)|\\++["']([^"'\\\n]*+))"""
_BARE_END = r"""[\s"'`\\<>]|\]\(|[&;,][\w.-]{1,40}[=:]"""  # also a Markdown link, or the next name

_CODE = "|".join(
    (
        r"[=:]",  # the rest of == or ::
        r"[*&!(\[{]*+[A-Za-z_][\w.:]*+[(\[]",  # a call or an index
        r"[a-z]*+_[a-z_]*+[0-9]?$",  # a variable
        r"[*&!(\[{]*+[A-Za-z_]\w*+(?:[?!]?\.[A-Za-z_]\w*+)++[!?]?$",  # an attribute
        r"(?:Base(?:32|58|64)|Uint8|Utf8|Sha\d+|Argon2|Ed25519|X509|OAuth2)[A-Z][A-Za-z]++$",  # a type
    )
)
_LOCATION = "|".join(
    (
        r"[a-z][a-z0-9+]*+://|[a-z]++(?:\.[a-z0-9]++)++/",  # a URL
        r"[~.]{0,2}/[a-z._-]++(?:/|$)|[A-Z]:\\",  # a path
        r"(?i:sha)(?:1|256|384|512)[-:=]",  # a digest
    )
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HASH = r"[0-9a-f]{40}|[0-9a-f]{64}"

_ONLY_IN_QUERIES = frozenset({"key", "sig", "signature", "x-amz-signature", "x-goog-signature"})


class Assignments:
    cue = rf"{_TAIL}(?:{_SEPARATOR})|--[\w-]*{_TAIL}(?:{_AFTER_FLAG})"

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        read_to = 0  # reading on from each name in `token=token=token=…` would take quadratic time
        for match in compiled(_NAME).finditer(data):
            name_start, name_end = max(match.span(1), match.span(2))
            name = text[name_start:name_end]
            start = match.end()
            in_query = text.endswith(("?", "&", "&amp;"), 0, name_start)
            role = Role.TOKEN if in_query and name.lower() in _ONLY_IN_QUERIES else role_of(name)
            if role is None or start < read_to or text.endswith("[secret:", 0, start):
                continue
            quoted = re.compile(_QUOTED).match(text, start)
            if quoted:
                start, end = quoted.span(quoted.lastindex or 0)
                literal = True
            else:
                end = read_to = _bare_end(text, start)
                literal = in_query or (text[name_end:start] == "=" and (name.isupper() or name[0] == "-"))
            if _is_secret(role, text[start:end], literal):
                read_to = end
                yield Finding("secret", _label(role, in_query), start, end, 0.6)


def is_generated(value: str) -> bool:
    """Whether `value` is a key on its looks alone, with little help from its name."""
    return (
        len(value) >= 20
        and re.fullmatch(r"[\w+/~.%-]++=*", value) is not None
        and not (re.fullmatch(_HASH, value) or re.fullmatch(_UUID, value) or re.match(_LOCATION, value))
        and looks_random(value)
    )


def _is_secret(role: Role, value: str, literal: bool) -> bool:
    if len(value) < 6 or re.match(_LOCATION, value) or (not literal and _is_code(value)):
        return False
    if role is Role.KEY:
        likely = is_generated(value)
    elif re.fullmatch(_UUID, value):
        likely = role is not Role.TOKEN
    else:
        likely = looks_random(value) or (role is Role.PASSWORD and _looks_chosen(value))
    return likely and not is_placeholder(value)


def _is_code(value: str) -> bool:
    return re.match(_CODE, value) is not None and not is_generated(value)


def _looks_chosen(value: str) -> bool:
    """Whether `value` looks like a password that a person chose.

    Letters with a digit or symbol among them. A plain word is more often a label than a password.
    """
    return " " not in value and bool(
        re.search(r"[A-Za-z]", value) and re.search(r"[0-9]|\w[!@#$%^&*]", value)
    )


def _bare_end(text: str, start: int) -> int:
    stop = re.compile(_BARE_END).search(text, start)
    return start + len(text[start : stop.start() if stop else None].rstrip(".,;&)]}"))


def _label(role: Role, in_query: bool) -> str:
    if role is Role.PASSWORD:
        return "password"
    return "query-parameter" if in_query else "credential"
