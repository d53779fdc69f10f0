"""Reads the fields of one server's entry, however its client spells them."""

from typing import Literal

from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.errors import EntryError

URL_KEYS = ("httpUrl", "serverUrl", "url")
TYPE_KEYS = ("type", "transport")
HEADER_KEYS = ("headers", "http_headers", "env_http_headers", "bearer_token_env_var")

_STREAMABLE = ("http", "streamable-http", "streamable_http", "streamablehttp")


def is_disabled(entry: object) -> bool:
    return isinstance(entry, dict) and (entry.get("disabled") is True or entry.get("enabled") is False)


def is_remote(entry: Table) -> bool:
    has_url, has_command = any(entry.get(key) for key in URL_KEYS), bool(entry.get("command"))
    if has_url and has_command:
        if not (kind := _type(entry)):
            raise EntryError("it has both a command and a URL. Keep one")
        return kind not in ("stdio", "local")
    if not has_url and not has_command:
        raise EntryError("it has neither `command` nor `url`")
    return has_url


def words(entry: Table) -> list[str]:
    """The command and its arguments."""
    arguments = entry.get("args") or []
    if not isinstance(arguments, list) or not all(isinstance(each, str) for each in arguments):
        raise EntryError("`args` should be a list of strings")
    return [text(entry, "command"), *arguments]


def url(entry: Table) -> str:
    keys = [key for key in URL_KEYS if entry.get(key)]
    if len({text(entry, key) for key in keys}) > 1:
        raise EntryError(f"`{keys[0]}` and `{keys[1]}` differ. Keep one")
    return text(entry, keys[0])


def transport(entry: Table) -> Literal["auto", "http", "sse"]:
    kind = _type(entry)
    if kind in _STREAMABLE or "httpUrl" in entry:
        return "http"
    if kind not in ("", "sse"):
        raise EntryError(f"a URL is reached by http or sse, not by {kind!r}")
    return "sse" if kind else "auto"


def headers(entry: Table) -> dict[str, str]:
    """Codex's ways of naming a variable are spelt `${VAR}`, like everyone else's."""
    found = strings(entry, "headers") | strings(entry, "http_headers")
    found |= {name: f"${{{variable}}}" for name, variable in strings(entry, "env_http_headers").items()}
    if "bearer_token_env_var" in entry:
        found["Authorization"] = f"Bearer ${{{text(entry, 'bearer_token_env_var')}}}"
    return found


def strings(entry: Table, key: str) -> dict[str, str]:
    """A table such as `env`. People leave the quotes off a port or a switch."""
    table = entry.get(key) or {}
    if not isinstance(table, dict) or any(isinstance(each, dict | list) for each in table.values()):
        raise EntryError(f"`{key}` should give a string for each name")
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in table.items()
        if value is not None
    }


def text(entry: Table, key: str) -> str:
    if not isinstance(value := entry.get(key), str):
        raise EntryError(f"`{key}` should be a string")
    return value


def _type(entry: Table) -> str:
    return next((text(entry, key).lower() for key in TYPE_KEYS if entry.get(key)), "")
