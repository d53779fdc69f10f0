"""Keeps a call's secrets out of all that is written about it."""

import functools
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from gatewright.detectors import find_secrets, is_secret_field, mask

MIN_SECRET_LENGTH = 4  # a shorter one is masked only where it is a whole value
MAX_SECRETS = 256
MASKED = "[secret]"

mask_name = functools.lru_cache(maxsize=1024)(mask)
"""For short text that recurs: the names of tools, servers and methods, and facts."""


class CallMask:
    """Masks text that derives from these arguments.

    A secret may be known only by its field's name, and may have lost its shape on the way to a target:
    hosts and recipients are lower-cased, URLs are escaped. So what the arguments show is sought by value.
    """

    def __init__(self, arguments: Mapping[str, Any], longest: int) -> None:
        """Strings that are longer than `longest` are not searched."""
        texts: list[str] = []
        secrets: list[str] = []
        _gather(arguments, "", longest, texts, secrets)
        if findings := find_secrets(text := "\n".join(texts)):
            secrets += [text[found.start : found.end] for found in findings if found.kind == "secret"]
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
            if is_secret_field(name, value):
                secrets.append(value)
    elif isinstance(value, dict):
        for key, member in value.items():
            texts.append(key[:longest])
            _gather(member, key, longest, texts, secrets)
    elif isinstance(value, list):
        for item in value:
            _gather(item, name, longest, texts, secrets)
    elif type(value) is int and is_secret_field(name, str(value)):
        secrets.append(str(value))


def _spellings(secrets: list[str]) -> list[str]:
    """The longest first, so that a secret inside another leaves nothing of that one showing."""
    forms = {form for s in secrets for form in (s, unquote(s), quote(s, errors="replace"))}
    return sorted({form.lower() for form in forms}, key=len, reverse=True)
