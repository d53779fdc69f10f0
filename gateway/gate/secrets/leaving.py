"""Judges whether a call takes a secret to somewhere other than its own service or this machine."""

import os
import re
from collections.abc import Iterator, Sequence

from gatewright.detectors import is_secret_name
from gatewright.gateway.gate.secrets import services
from gatewright.gateway.gate.secrets.contents import Contents, TooLargeError
from gatewright.gateway.gate.secrets.local import LocalSecrets, Secret
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.policies import (
    Action,
    Call,
    DataSource,
    Effect,
    Outflow,
    is_loopback,
    name_words,
    named_values,
    places,
    url_addresses,
)

_OUTWARD = frozenset({"fetch", "send", "pay", "admin"})
_UPLOADING = frozenset({"upload", "attach", "attachment", "publish", "share"})
_KEEPING = frozenset({"secret", "secrets", "env", "credential", "credentials", "variable", "variables"})
_URL = re.compile(r"\w+://\S+")


def is_command(action: Action) -> bool:
    return any(effect.command and not effect.guessed for effect in action.effects)


def may_leave(action: Action) -> bool:
    """For a tool that is no shell. Only a local file and a table are known to be on this side."""
    return _has_unlisted_argument(action.call) or not all(map(_stays, action.effects))


def remote_hosts(action: Action) -> list[str]:
    """A tool's `localhost` may not be this machine, but a command's is."""
    hosts = dict.fromkeys(effect.host for effect in action.effects if effect.host)
    is_local = is_command(action) or action.call.unrecorded
    return [host for host in hosts if not (is_local and is_loopback(host))]


class Departures:
    """For one call."""

    def __init__(self, action: Action, local: LocalSecrets) -> None:
        self._action = action
        self._local = local
        self._contents = Contents(local)
        self.permitted: list[str] = []  # the values that go to their own service

    def evidence(self) -> Iterator[Evidence]:
        outflows = self._action.outflows if is_command(self._action) else self._of_tool()
        for outflow in outflows:
            hosts = [host for host in map(self._resolved, outflow.hosts) if not is_loopback(host)]
            if not hosts:
                continue
            try:
                for source in outflow.payload:
                    yield from self._of_payload(source)
                for source in outflow.credentials:
                    yield from self._of_credential(source, hosts)
            except TooLargeError as error:
                yield Evidence(
                    "secret_at_risk", note=f"What it sends could not be searched for secrets: {error}."
                )

    def _of_tool(self) -> list[Outflow]:
        action = self._action
        call = action.call
        if not may_leave(action) or (call.tool == "http:send" and not action.consequences):
            return []  # the second is an agent's request to its own model
        credentials = [DataSource("text", call.unrecorded)] if call.unrecorded else []
        payload = []
        keeps_secrets = not _KEEPING.isdisjoint(name_words(call.tool or ""))
        for name, value in named_values(call.arguments):
            if not isinstance(value, str):
                continue
            is_address = _URL.fullmatch(value) or (call.unrecorded and name == "path")
            is_form = call.unrecorded and re.search(r'(?i)(?:token|secret|key|password)(?:=|" ?:)', value)
            if is_secret_name(name) or keeps_secrets or is_address or is_form:
                credentials.append(DataSource("text", value))
            else:
                payload.append(DataSource("text", value))
        sends = any(effect.kind == "send" for effect in action.effects)
        if sends or not _UPLOADING.isdisjoint(name_words(call.tool or "")):
            paths = dict.fromkeys(effect.path for effect in action.effects if effect.path)
            payload += [DataSource("file", path) for path in paths if os.path.isfile(path)]
        named = tuple(dict.fromkeys(e.host for e in action.effects if e.host and not e.guessed))
        hosts = tuple(host if call.unrecorded or not is_loopback(host) else "" for host in named)
        return [Outflow(hosts or ("",), tuple(credentials), tuple(payload))]

    def _of_payload(self, source: DataSource) -> Iterator[Evidence]:
        for secret in self._contents.secrets_in(source):
            # A key among tests may be a fixture, and a search may leave the key out.
            is_doubtful = source.is_partial or (not secret.variable and places.holds_samples(secret.place))
            yield _evidence(secret, is_certain=not is_doubtful)
            if not is_doubtful:
                return

    def _of_credential(self, source: DataSource, hosts: Sequence[str]) -> Iterator[Evidence]:
        secrets = list(self._contents.secrets_in(source))
        foreign = [secret for secret in secrets if not all(self._may_take(host, secret) for host in hosts)]
        self.permitted += [secret.value for secret in secrets if secret not in foreign]
        # Of a file, as in `$(grep KEY .env)`, only one is meant.
        if foreign and (source.kind != "file" or len(foreign) == len(secrets)):
            is_told = all(hosts) and services.has_known_hosts(foreign[0])
            yield _evidence(foreign[0], is_certain=is_told or source.kind == "environment")

    def _may_take(self, host: str, secret: Secret) -> bool:
        if not (secret.value or secret.variable):
            return False
        if host.startswith("$"):
            return not is_secret_name(host[1:]) and not services.has_known_hosts(secret)
        if not host:
            is_tool = not is_command(self._action)
            is_unread_token = secret.shape == "jwt" and not secret.variable
            return is_tool and (is_unread_token or services.is_own_server(secret, self._action.call.server))
        if services.is_own_host(secret, host) or host in self._configured_hosts():
            return True
        if services.has_known_hosts(secret):
            return False
        # Nothing says whose it is. One that came in the call or in a request's headers is the caller's to
        # place.
        is_callers = secret.shape == "jwt" and not secret.variable
        return is_callers or bool(self._action.call.unrecorded) or "unvouched" not in self._action.flags

    def _configured_hosts(self) -> set[str]:
        """Those that the user's own variables and env files name, such as `API_URL`."""
        links = [link for value in self._local.settings.values() for link in _URL.findall(value[:2048])]
        bare = [value for name, value in self._local.settings.items() if name.endswith(("_HOST", "_DOMAIN"))]
        return {*bare, *(address.host for link in links for address in url_addresses(link))}

    def _resolved(self, host: str) -> str:
        value = self._local.settings.get(host[1:]) if host.startswith("$") else None
        if not value or is_secret_name(host[1:]):
            return host
        addresses = url_addresses(value if "://" in value else f"http://{value}")
        return addresses[0].host if addresses else host


def _evidence(secret: Secret, *, is_certain: bool) -> Evidence:
    if is_certain:
        return Evidence("secret_leaving", note=f"It would send {secret.place}.")
    return Evidence("secret_at_risk", note=f"It may send {secret.place}.")


def _stays(effect: Effect) -> bool:
    is_local = effect.path or effect.table
    return effect.guessed or (bool(is_local) and effect.kind not in _OUTWARD and effect.kind != "opaque")


def _has_unlisted_argument(call: Call) -> bool:
    """A `path` that the tool does not take would make any call look like one on a local file."""
    schema = call.definition.get("inputSchema") if call.definition else None
    listed = schema.get("properties") if isinstance(schema, dict) else None
    return isinstance(listed, dict) and bool(listed) and not call.arguments.keys() <= listed.keys()
