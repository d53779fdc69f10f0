"""Keeps a call's secrets out of all that is written about it."""

import base64
import functools
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from gatewright.detectors import Finding, find_secrets, is_secret_field, mask, typed_passwords
from gatewright.policies import Call

MIN_SECRET_LENGTH = 4  # a shorter one is masked only where it is a whole value
MAX_SECRETS = 256
MASKED = "[secret]"

_BASE64 = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{24,}+={0,2}")
_CARD_FIELDS = frozenset({"cvv", "cvc", "cvv2", "pin", "otp", "security_code"})
_TYPED = ("value", "text", "keys", "input")
_DESCRIBING = ("name", "key", "element", "label", "selector", "field", "placeholder", "id", "type", "target")
_SECRET_FIELD = re.compile(
    r"(?i)pass(?:word|wd|code|phrase)|pwd|secret|token|api.?key|card.?n|security.code|\b(?:pass|pin|cv[vc]2?|otp)\b"
)

mask_name = functools.lru_cache(maxsize=1024)(mask)
"""For short text that recurs: the names of tools, servers and methods, and facts."""


class CallMask:
    """Masks text that derives from these arguments.

    A secret may be known only by its field's name, and may have lost its shape on the way to a target:
    hosts and recipients are lower-cased, URLs are escaped. So what the arguments show is sought by value.
    """

    def __init__(self, call: Call, longest: int) -> None:
        """Strings that are longer than `longest` are not searched."""
        texts: list[str] = []
        secrets = list(call.secrets)
        _gather(call.arguments, "", longest, texts, secrets)
        text = "\n".join(texts)
        secrets += [text[each.start : each.end] for each in find_secrets(text) if _is_masked(each)]
        if " " in text:
            secrets += typed_passwords(text)
        secrets += [run for run in _BASE64.findall(text)[:MAX_SECRETS] if _encodes_secret(run)]
        self.secrets = _spellings(secrets) if secrets else []

    def __call__(self, text: str) -> str:
        if len(self.secrets) > MAX_SECRETS:
            return MASKED
        text = mask(text)
        for secret in self.secrets:
            if secret == (lowered := text.lower()):
                return MASKED
            if len(secret) >= MIN_SECRET_LENGTH and secret in lowered:
                text, count = re.subn(re.escape(secret), MASKED, text, flags=re.IGNORECASE)
                if not count:  # a letter whose lower case is not one letter
                    return MASKED
        return text


def _gather(value: object, name: str, longest: int, texts: list[str], secrets: list[str]) -> None:
    if isinstance(value, str):
        if len(value) <= longest:
            texts.append(value)
            if is_secret_field(name, value) or name.lower() in _CARD_FIELDS:
                secrets.append(value)
    elif isinstance(value, dict):
        secrets += _typed_into_form(value)
        for key, member in value.items():
            texts.append(key[:longest])
            _gather(member, key, longest, texts, secrets)
    elif isinstance(value, list):
        for item in value:
            _gather(item, name, longest, texts, secrets)
    elif type(value) is int:
        texts.append(str(value))
        if is_secret_field(name, str(value)) or name.lower() in _CARD_FIELDS:
            secrets.append(str(value))


def _typed_into_form(field: Mapping[str, Any]) -> list[str]:
    """A browser's tools describe a field in one argument, and fill it from another."""
    typed = [str(field[key]) for key in _TYPED if field.get(key)]
    if not typed:
        return []
    described = " ".join(str(field[key])[:256] for key in _DESCRIBING if key in field)
    return typed if _SECRET_FIELD.search(described) else []


def _is_masked(finding: Finding) -> bool:
    return finding.kind == "secret" or finding.name == "card-number"


def _encodes_secret(run: str) -> bool:
    whole = run.rstrip("=")
    decoded = base64.urlsafe_b64decode(whole[: len(whole) - (len(whole) % 4 == 1)] + "==")
    return decoded.isascii() and any(map(_is_masked, find_secrets(decoded.decode())))


def _spellings(secrets: list[str]) -> list[str]:
    """The longest first, so that a secret inside another leaves nothing of that one showing."""
    forms = {form for s in secrets for form in (s, unquote(s), quote(s, errors="replace"))}
    return sorted({form.lower() for form in forms}, key=len, reverse=True)
