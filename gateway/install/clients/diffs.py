"""A plan as a diff that is safe to show, and to paste into a bug report."""

import difflib
import json
import os
import re
from collections.abc import Iterator

from gatewright.detectors import is_secret_field, mask
from gatewright.gateway.install.clients import urls
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.system.terminal import visible
from gatewright.policies import encoding_of

MASKED = "[secret]"

_CONTEXT_LINES = 1
_MAX_LINE_LENGTH = 2000
_MIN_PART_LENGTH = 6  # a shorter secret is masked only where it is a whole string
_PRIVATE_TABLES = ("env", "environment", "headers", "http_headers")
_PRIVATE_FLAGS = ("--header", "-H", "--env", "-e")
_ONLY_A_REFERENCE = re.compile(r"(?:\w+ )?(?:\$\{[\w:.-]+\}|\{env:\w+\})|\$[A-Z_][A-Z0-9_]*")
_LIKE_A_KEY = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z])\w[\w+=-]{15,}")
_URL = re.compile(r"""\b[\w+.-]{1,20}:\\?/\\?/(?:\\.|[^\s"\\])*(?<![',\]}])""")


def diff(plan: Plan) -> Iterator[str]:
    secrets = sorted({*_secrets(plan.old), *_secrets(plan.new)}, key=len, reverse=True)
    before, after = _lines(plan.before), _lines(plan.after)
    if len(before) == len(after) == 1:  # a file on one line may be megabytes of other things
        before, after = (list(_pieces(_masked(lines[0], secrets))) for lines in (before, after))
    for line in list(difflib.unified_diff(before, after, n=_CONTEXT_LINES, lineterm=""))[2:]:
        shown = visible(_masked(line, secrets).expandtabs(4))
        yield shown if len(shown) <= _MAX_LINE_LENGTH else f"{shown[:_MAX_LINE_LENGTH]}…"


def short(path: os.PathLike[str]) -> str:
    home, text = os.path.expanduser("~").rstrip("/") + "/", os.fspath(path)
    return f"~/{text.removeprefix(home)}" if text.startswith(home) else text


def _lines(content: bytes | None) -> list[str]:
    return re.split(r"\r\n?|\n", encoding_of(content).decode(content).rstrip("\r\n")) if content else []


def _pieces(line: str) -> Iterator[str]:
    yield from re.split(r"(?<=\},)|(?<=\{)(?=\")", line)


def _masked(line: str, secrets: list[str]) -> str:
    """Whole strings go first, then URLs: masking a part of either would hide what the rest is."""
    spellings = [spelling for secret in secrets for spelling in _spellings(secret)]
    for spelling in spellings:
        for quote in "\"'":
            line = line.replace(f"{quote}{spelling}{quote}", f"{quote}{MASKED}{quote}")
    line = _URL.sub(lambda url: urls.masked(url[0].replace("\\/", "/"), MASKED), line)
    for spelling in spellings:
        if len(spelling) >= _MIN_PART_LENGTH:
            line = line.replace(spelling, MASKED)
    return mask(line)


def _spellings(secret: str) -> tuple[str, ...]:
    escaped = json.dumps(secret)[1:-1]
    return escaped, json.dumps(secret, ensure_ascii=False)[1:-1], escaped.replace("/", "\\/"), secret


def _secrets(value: object, name: str = "", private: bool = False) -> Iterator[str]:
    """Every value of a variable or header counts: nothing says which of them are secret."""
    if isinstance(value, dict):
        for key, member in value.items():
            is_ours = key == "GATEWRIGHT_HOME" or (
                key == "GATEWRIGHT_REMOTE_URL" and _URL.fullmatch(str(member))
            )
            yield from _secrets(member, key, name in _PRIVATE_TABLES and not is_ours)
    elif isinstance(value, list):
        for before, item in zip(["", *value], value, strict=False):
            yield from _secrets(item, before.lstrip("-") if str(before).startswith("--") else name)
            if isinstance(item, str):
                yield from _in_argument(item, before)
    elif isinstance(value, str) and not (_ONLY_A_REFERENCE.fullmatch(value) and ":-" not in value):
        if private or is_secret_field(name, value):
            yield from filter(str.strip, [value, *value.splitlines()])
        elif (pair := re.fullmatch(r"-*([\w-]+)[=:] ?(.+)", value)) and is_secret_field(pair[1], pair[2]):
            yield pair[2]


def _in_argument(argument: str, before: object) -> Iterator[str]:
    value = re.split(r"[=:] ?", argument, maxsplit=1)[-1]
    if before in _PRIVATE_FLAGS and value != argument and "${" not in value:
        yield from filter(str.strip, [value, argument] if len(value) < _MIN_PART_LENGTH else [value])
    elif _LIKE_A_KEY.fullmatch(value):
        yield value
