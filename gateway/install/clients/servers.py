"""The servers in a client's own settings file, for `serve`."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gatewright.errors import UsageError
from gatewright.gateway.install.clients import dialects, entries
from gatewright.gateway.install.clients.document import Document, Table, read_bytes, table_at
from gatewright.gateway.install.clients.errors import EntryError, FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS
from gatewright.gateway.install.clients.wrapper import Wrapper, read_wrapper, variable_in
from gatewright.gateway.install.clients.wrapping import server_name
from gatewright.gateway.links.servers import Program, Remote, Server
from gatewright.gateway.system import diagnostics

_TABLES = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp_servers",))
_REFERENCE = re.compile(r"\$\{(?:(env|input|file|config|command):(?!-))?([^{}:]+)(?::-([^{}]*))?\}")
_OPENCODE_REFERENCE = re.compile(r"(?<!\$)(?=\{(?:env|file):)")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+\0[^\0\r\n]*", re.ASCII)
_SWITCHES = ("disabled", "enabled", "shareLogin")
_KEYS = {
    key.lower(): key
    for key in (
        *("command", "args", "env", "envFile", "cwd", *_SWITCHES),
        *(*entries.URL_KEYS, *entries.TYPE_KEYS, *entries.HEADER_KEYS),
    )
}
_TOOL_FILTERS = ("enabled_tools", "disabled_tools", "includeTools", "excludeTools", "disabledTools")


def read_servers(path: Path) -> dict[str, Server]:
    """Reads the enabled servers, in the file's order. Raises `UsageError`, which names the file and line."""
    try:
        if (content := read_bytes(path)) is None:
            raise FileError("there is no such file")
        if path.suffix.lower() in (".yaml", ".yml") and b"{" not in content[:8]:
            raise FileError("servers are listed in JSON or TOML, as clients list them, and not in YAML")
        return _servers(Document(path, content), _editor_variables(path), path.absolute().parent)
    except FileError as error:
        raise UsageError(f"{path}{f':{error.line}' if error.line else ''}: {error.why}.") from None


def _servers(document: Document, variables: Mapping[str, str], folder: Path) -> dict[str, Server]:
    servers: dict[str, Server] = {}
    for keys, entry in _listed(document.value):
        if entries.is_disabled(entry):
            continue
        try:
            name = _usable_name(keys[-1])
            if name in servers:
                raise EntryError(f"the name {name} is repeated. Keep one, or rename it")
            common = _from_opencode(entry) if keys[:-1] == ("mcp",) else entry
            servers[name] = _server(name, common, {**os.environ, **variables}, folder)
        except EntryError as error:
            raise FileError(f"server {keys[-1]!r}: {error}", document.line(keys)) from None
    if not servers:
        raise FileError("no server is enabled under mcpServers, servers, mcp, mcp.servers or mcp_servers")
    return servers


def _listed(settings: Table) -> Iterator[tuple[tuple[str, ...], Any]]:
    for keys in _TABLES:
        yield from (((*keys, key), entry) for key, entry in table_at(settings, keys).items())
    for key in table_at(settings, ["mcp"]):  # other clients keep other settings there
        entry = table_at(settings, ["mcp", key])
        if entry.get("type") in ("local", "remote"):
            yield ("mcp", key), entry


def _from_opencode(entry: Table) -> Table:
    """OpenCode writes `{env:NAME}` with no dollar, and fills it in before it parses the file."""
    respelt = _OPENCODE_REFERENCE.sub("$", json.dumps(entry))
    return dialects.to_common(json.loads(respelt), CLIENTS["opencode"])


def _usable_name(key: str) -> str:
    """The one that `install` gives it, so that one policy and one set of pins fit both."""
    if (name := server_name(key)) in (".", ".."):
        raise EntryError("a name goes into URLs, so it cannot be only dots")
    if name != key:
        diagnostics.info("a server has another name in URLs and policies", written=key, name=name)
    return name


def _server(name: str, entry: object, variables: Mapping[str, str], folder: Path) -> Server:
    if not isinstance(entry, dict):
        raise EntryError("it should be an object with `command` or `url`")
    if "envFile" in entry:
        raise EntryError("`envFile` is not read. Export its variables, or list them under `env`")
    _check_spelling(entry)
    _warn_of_unused(name, [key for key in _TOOL_FILTERS if entry.get(key)])
    profiles = [
        folder / _path(entries.text(entry, key), variables) for key in entry if key.lower() == "sandbox"
    ]
    if entries.is_remote(entry):
        return _unconfined(_remote(entry, variables), profiles)
    env = {key: expand(value, variables) for key, value in entries.strings(entry, "env").items()}
    cwd = _path(entries.text(entry, "cwd"), variables) if entry.get("cwd") else None
    words = entries.words(entry)
    while wrapper := read_wrapper(words):
        flags = [
            piece for word in wrapper.flags for piece in (word.split("=", 1) if word[:2] == "--" else [word])
        ]
        _warn_of_unused(name, [word for word in flags if word.startswith("--") and word != "--sandbox"])
        named = [value for flag, value in pairwise([*flags, ""]) if flag == "--sandbox"]
        profiles += [Path(cwd or ".").absolute() / _path(value, variables) for value in named]
        if wrapper.url is not None:
            unwrapped = _entry_of(wrapper) | {"shareLogin": entry.get("shareLogin")}
            return _unconfined(_remote(unwrapped, {**variables, **env}), profiles)
        words = list(wrapper.command)
    if len(set(profiles)) > 1:
        raise EntryError("it names two sandbox profiles. Keep one")
    return Program(tuple(expand(word, variables) for word in words), env, cwd, next(iter(profiles), None))


def _check_spelling(entry: Table) -> None:
    """Clients have keys of their own, so an unknown one passes. These would be misread."""
    for key, value in entry.items():
        if key.lower() != "sandbox" and get_close_matches(key.lower(), ["sandbox"], cutoff=0.8):
            raise EntryError(f"`{key}` would leave it unconfined. Write `sandbox`")
        if (meant := _KEYS.get(key.lower(), key)) != key:
            raise EntryError(f"`{key}` is in another letter case. Write `{meant}`")
        if key in _SWITCHES and not isinstance(value, bool | None):
            raise EntryError(f"`{key}` should be true or false, without quotes")
        if key in ("env", *entries.HEADER_KEYS) and isinstance(value, dict):
            for name in (name for name, each in value.items() if isinstance(each, float)):
                raise EntryError(f"{name} is a number, so 1.10 would become 1.1. Put it in quotes")


def _unconfined(server: Remote, profiles: list[Path]) -> Remote:
    if profiles:
        raise EntryError("a sandbox confines a command, and a remote server runs elsewhere")
    return server


def _path(text: str, variables: Mapping[str, str]) -> str:
    return os.path.expanduser(expand(text, variables))


def _entry_of(wrapper: Wrapper) -> Table:
    kind = None if wrapper.transport == "auto" else wrapper.transport
    headers = {name: _plain(value) for name, value in wrapper.headers.items()}
    return {"url": _plain(wrapper.url or ""), "headers": headers, "type": kind}


def _plain(argument: str) -> str:
    return f"${{{variable}}}" if (variable := variable_in(argument)) else argument


def _remote(entry: Table, variables: Mapping[str, str]) -> Remote:
    url = expand(entries.url(entry), variables)
    if not _is_web_address(url):
        raise EntryError("its URL should start with http:// or https://, and name a host")
    headers = {name: expand(value, variables) for name, value in entries.headers(entry).items()}
    for name, value in headers.items():
        if not _HEADER.fullmatch(f"{name}\0{value}"):
            raise EntryError(f"the header {name!r} holds a character that HTTP does not allow there")
    return Remote(url, headers, entries.transport(entry), share_login=entry.get("shareLogin") is True)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Fills in variables as clients do. Raises `EntryError`."""

    def value(found: re.Match[str]) -> str:
        source, name, default = found.groups()
        if source not in (None, "env"):
            raise EntryError(f"only the client can fill in {found[0]}. Use a variable, as in ${{TOKEN}}")
        if default is not None:
            return variables.get(name) or default
        if name not in variables:
            raise EntryError(f"the variable {name} is not set. Set it, or write ${{{name}:-default}}")
        return variables[name]

    if "\0" in text:
        raise EntryError("it holds a NUL character")
    return _REFERENCE.sub(value, text)


def _editor_variables(path: Path) -> dict[str, str]:
    """Those that VS Code and Cursor define."""
    variables = {"userHome": os.path.expanduser("~"), "pathSeparator": os.sep, "/": os.sep}
    folder = path.absolute().parent
    if folder.name in (".vscode", ".cursor"):
        variables |= {"workspaceFolder": str(folder.parent), "workspaceFolderBasename": folder.parent.name}
    return variables


def _warn_of_unused(server: str, settings: list[str]) -> None:
    for setting in settings:
        diagnostics.warn("a setting is not applied: only the policy is", server=server, setting=setting)
