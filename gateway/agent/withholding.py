"""Takes the secrets out of settings that a sandbox is to see: mostly the tokens of MCP servers."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from gatewright.detectors import mask as mask_secrets
from gatewright.gateway.gate.secrets.local import secrets_among
from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.wrapping import HEADER, URL

WITHHELD = "withheld-by-gatewright"
MAX_SEARCHED_BYTES = 1 << 18

_NAMED_VALUES = ("env", "environment", "set", "headers", "http_headers", "oauth")
_UNNAMED_VALUES = ("args", "command", "url", "httpUrl", "bearer_token")
_REFERENCE = re.compile(r"\$\{?\w|\{(env|file):")
_SCHEME = re.compile(r"(?i)(bearer|basic|token) +")


class Withholder:
    """`mask` swaps the model's keys for placeholders. A profile has `placeholders` and `passed` variables."""

    def __init__(
        self, mask: Callable[[bytes], bytes], placeholders: Mapping[str, str], passed: Collection[str]
    ) -> None:
        self.mask = mask
        self.withheld: dict[str, None] = {}  # where each was
        self.known: set[str] = set()  # secrets, whatever they look like
        self._placeholders = placeholders
        self._passed = passed

    def without_secrets(self, settings: Table, owner: str = "") -> Table:
        return {key: self._member(owner, key, value) for key, value in settings.items()}

    def keeps_out(self, file: Path) -> bool:
        """Whether a file that lies beside the settings holds a secret."""
        try:
            with file.open("rb") as stream:
                content = stream.read(MAX_SEARCHED_BYTES)
        except OSError:
            return True
        text = content.decode(errors="replace")
        has_secret = self.mask(content) != content or mask_secrets(text) != text
        if has_secret:
            self.withheld[file.name] = None
        return has_secret

    def _member(self, owner: str, key: str, value: Any) -> Any:
        if key in _NAMED_VALUES and isinstance(value, dict):
            return {name: self._value(owner, name, each) for name, each in value.items()}
        if key in _UNNAMED_VALUES and isinstance(value, list):
            # A flag names the value that follows it.
            names = [str(word).lstrip("-") if str(word).startswith("--") else key for word in ["", *value]]
            return [self._value(owner, name, each) for name, each in zip(names, value, strict=False)]
        if isinstance(value, dict):
            return self.without_secrets(value, key)
        return self._value(owner, key, value) if key in _UNNAMED_VALUES else value

    def _value(self, owner: str, name: str, value: Any) -> Any:
        if not isinstance(value, str) or name in self._passed:
            return value
        if name in self._placeholders:
            return self._placeholders[name]
        encoded = value.encode(errors="replace")
        if self.mask(encoded) != encoded:
            return value
        known = [secret for secret in self.known if secret and secret in value]
        for secret in (*known, *_secrets_in(name, value)):
            if not _REFERENCE.match(secret):
                value = value.replace(secret, WITHHELD)
                self.withheld[f"{name} of {owner}" if owner else name] = None
        return value


def _secrets_in(name: str, value: str) -> list[str]:
    if name.lower() in ("authorization", "cookie") or name.startswith((HEADER, URL)):
        return [_SCHEME.sub("", value, count=1)] if value else []
    if value.startswith("--"):
        name, _, value = value[2:].partition("=")
    return [secret.value for secret in secrets_among({name.upper().replace("-", "_"): value}, "")]
