"""Puts `gatewright run` into one server's entry, and takes it out again."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.install.clients import dialects, entries, urls
from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.errors import EntryError
from gatewright.gateway.install.clients.known_clients import Client
from gatewright.gateway.install.clients.wrapper import Wrapper, read_wrapper, variable_in

HOME, URL, HEADER = "GATEWRIGHT_HOME", "GATEWRIGHT_REMOTE_URL", "GATEWRIGHT_HEADER_"

# What a client does for a remote server that `run --url` would not do in its place.
_CLIENTS_OWN = (
    *("oauth", "auth", "authProviderType", "scopes", "oauth_resource", "oauthClientId", "bearer_token"),
    *("headersHelper", "http_headers_helper", "clientCert", "clientKey", "sslVerify", "oidc"),
)
_NO_CACHE = "disableToolCache"
_WEB_ADDRESS = re.compile(r"https?://|[${]", re.IGNORECASE)


class Gatewright(Struct, frozen=True):
    """How a client is to start this installation."""

    program: str
    home: str | None = None  # only if it is not the usual one


def wrapper_in(entry: Table, client: Client) -> Wrapper | None:
    return _wrapper_in(dialects.to_common(entry, client))


def looks_installed(wrapper: Wrapper, key: str) -> bool:
    """Whether `install` would write it so for the server with this key. It adds no flags."""
    is_one_path = len(wrapper.program) == 1 and os.path.isabs(wrapper.program[0])
    return is_one_path and not wrapper.flags and wrapper.name == server_name(key)


def is_stale(program: Sequence[str], ours: Gatewright) -> bool:
    """Whether it names another copy than ours. A bare name that is on the PATH was written so on purpose."""
    if "/" in program[0] and len(program) == 1:
        return program[0] != ours.program and not program[0].startswith("$")
    return not shutil.which(program[0])


def wrapped(entry: Table, name: str, client: Client, ours: Gatewright) -> Table:
    """Returns the entry behind `gatewright run`. Raises `EntryError` if that would change what it does."""
    common = dialects.to_common(entry, client)
    new = _wrapped(common, name, client, ours)
    return entry if new == common else dialects.from_common(new, client)


def unwrapped(entry: Table, client: Client) -> Table:
    """Takes `gatewright run` out of an entry."""
    common = dialects.to_common(entry, client)
    wrapper = _wrapper_in(common)
    return dialects.from_common(_unwrapped(common, wrapper, client), client) if wrapper else entry


def _wrapper_in(entry: Table) -> Wrapper | None:
    return None if entries.is_remote(entry) else read_wrapper(entries.words(entry))


def _wrapped(entry: Table, name: str, client: Client, ours: Gatewright) -> Table:
    wrapper = _wrapper_in(entry)
    if wrapper and looks_installed(wrapper, name) and _shows_private_url(wrapper):
        entry = _running(entry, replace(wrapper, url=client.reference % URL).words())
        entry = {**entry, "env": entries.strings(entry, "env") | {URL: wrapper.url}}
    if wrapper and not is_stale(wrapper.program, ours):
        return entry
    if client.splits_at_spaces and " " in ours.program:
        raise EntryError(f"{client.name} splits a command at spaces, and Gatewright's path has one")
    if wrapper:
        return _running(entry, [ours.program, *entries.words(entry)[len(wrapper.program) :]])
    if entry.get("sandboxEnabled"):
        raise EntryError(f"{client.name}'s sandbox would keep Gatewright from its own log")
    if "remote" in (entry.get("experimental_environment"), entry.get("environment_id")):
        raise EntryError("it is started on another machine")
    wrapper = Wrapper((ours.program,), server_name(name))
    if entries.is_remote(entry):
        entry = _wrapped_remote(entry, wrapper, client)
    else:
        entry = _running(entry, replace(wrapper, command=_command(entry, client)).words())
    if client.caches_tools:
        entry = {**entry, _NO_CACHE: True}
    return _with_env(entry, {HOME: ours.home}) if ours.home and client.drops_variables else entry


def _shows_private_url(wrapper: Wrapper) -> bool:
    """Release 0.1 left a URL among the arguments unless it had a query, a login or a very long word."""
    return wrapper.url is not None and "$" not in wrapper.url and not urls.is_plain(wrapper.url)


def _unwrapped(entry: Table, wrapper: Wrapper, client: Client) -> Table:
    if client.caches_tools:
        entry = _without(entry, _NO_CACHE)
    if wrapper.url is not None:
        return _unwrapped_remote(entry, wrapper, client)
    entry = _running(entry, wrapper.command)
    if client.drops_variables and HOME in entries.strings(entry, "env"):
        env = _without(entry["env"], HOME)
        entry = {**entry, "env": env} if env else _without(entry, "env")
    return entry


def server_name(key: str) -> str:
    """The key, made fit for an argument in any client and for `server/tool` in a policy."""
    return re.sub(r"[^\w.@:+-]+", "-", key).strip("-")[:128] or "server"


def _command(entry: Table, client: Client) -> tuple[str, ...]:
    program, *arguments = entries.words(entry)
    if not (client.splits_at_spaces and " " in program) or os.path.isfile(program):
        return program, *arguments
    try:
        return *shlex.split(program), *arguments
    except ValueError:
        raise EntryError("its command has a quote that is not closed") from None


def _running(entry: Table, words: Sequence[str]) -> Table:
    launch = {"command": words[0], "args": list(words[1:])}
    return _swapped(entry, ("command", "args"), launch if words[1:] else {"command": words[0]})


def _wrapped_remote(entry: Table, wrapper: Wrapper, client: Client) -> Table:
    """Values go into `env`, where the client fills in its own variables, and which `ps` does not show."""
    if own := next((key for key in _CLIENTS_OWN if key in entry and entry[key] != "oauth"), None):
        raise EntryError(f"only {client.name} can apply its `{own}` setting")
    if not _WEB_ADDRESS.match(url := entries.url(entry)):
        raise EntryError("its URL is not http or https")
    env, headers = {}, {}
    if not urls.is_plain(url):
        env[URL], url = url, client.reference % URL
    literal = entries.strings(entry, _header_key(client))
    for number, (name, value) in enumerate(literal.items(), 1):
        headers[name] = ""  # to `run`, an empty variable is one that was forgotten
        if value.strip():
            env[f"{HEADER}{number}"], headers[name] = value, client.reference % f"{HEADER}{number}"
    named = entries.headers(_without(entry, "headers", "http_headers"))
    transport = entries.transport(entry)
    # `"type": "http"` needs no flag, and some clients fall back to SSE as we then do.
    flag = None if transport == "auto" or (transport == "http" and "type" in entry) else transport
    words = replace(wrapper, url=url, headers=headers | named, transport=flag).words()

    launch: Table = {"command": words[0], "args": words[1:]}
    if named:  # Codex hands a server only the variables that are listed
        launch["env_vars"] = [value.partition("${")[2].removesuffix("}") for value in named.values()]
    remote = (*entries.URL_KEYS, *entries.HEADER_KEYS, "transport", "auth")
    return _with_env(_swapped(entry, remote, launch) | ({"type": "stdio"} if "type" in entry else {}), env)


def _unwrapped_remote(entry: Table, wrapper: Wrapper, client: Client) -> Table:
    env = entries.strings(entry, "env")

    def value(text: str) -> str:
        return env.get(variable_in(text) or "", text)

    remote: Table = {client.url_key: value(wrapper.url or "")}
    if "type" in entry or (wrapper.transport == "sse" and client.hook != "openclaw"):
        remote["type"] = wrapper.transport or "http"
    elif wrapper.transport and client.hook == "openclaw":
        remote["transport"] = {"http": "streamable-http"}.get(wrapper.transport, wrapper.transport)
    elif wrapper.transport == "http" and client.hook == "gemini":
        remote = {"httpUrl": remote["url"]}
    for name, text in wrapper.headers.items():
        variable = variable_in(text.removeprefix("Bearer "))
        if variable not in entry.get("env_vars", ()):
            remote.setdefault(_header_key(client), {})[name] = value(text)
        elif text.startswith("Bearer "):
            remote["bearer_token_env_var"] = variable
        else:
            remote.setdefault("env_http_headers", {})[name] = variable
    others = {name: entry["env"][name] for name in env if not name.startswith((HOME, URL, HEADER))}
    return _with_env(_swapped(entry, ("command", "args", "env", "env_vars"), remote) | remote, others)


def _header_key(client: Client) -> str:
    return "http_headers" if client.hook == "codex" else "headers"


def _with_env(entry: Table, more: Table) -> Table:
    """What the entry sets already wins."""
    entries.strings(entry, "env")
    env = entry.get("env") or {}
    return {**entry, "env": env | more | env} if more else entry


def _without(table: Table, *keys: str) -> Table:
    return {key: value for key, value in table.items() if key not in keys}


def _swapped(entry: Table, keys: Sequence[str], members: Table) -> Table:
    """With `members` where the first of `keys` was, and none of the others."""
    swapped: Table = {}
    for key, value in entry.items():
        swapped |= members if key in keys else {key: value}
    return swapped | members
