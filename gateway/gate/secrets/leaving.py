"""Judges whether a call takes a secret to somewhere other than its own service or this machine."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from gatewright.detectors import is_secret_name
from gatewright.gateway.gate.secrets import services
from gatewright.gateway.gate.secrets.contents import UNRECOGNISED, Contents, TooLargeError
from gatewright.gateway.gate.secrets.local import LocalSecrets, Secret, is_env_file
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
    """A command's `localhost` is this machine. A tool's, or a confined program's, may not be its own."""
    hosts = dict.fromkeys(canonical_owner(effect.host) for effect in action.effects if effect.host)
    return [host for host in hosts if host != "localhost" or not is_command(action)]


def canonical_owner(host: str) -> str:
    return "localhost" if is_loopback(host) else host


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
            payload += [
                DataSource("file", path) for path in paths if os.path.isfile(path) or is_env_file(path)
            ]
        named = tuple(dict.fromkeys(e.host for e in action.effects if e.host and not e.guessed))
        hosts = tuple(host if call.unrecorded or not is_loopback(host) else "" for host in named)
        return [Outflow(hosts or ("",), tuple(credentials), tuple(payload))]

    def _of_payload(self, source: DataSource) -> Iterator[Evidence]:
        for secret in self._contents.secrets_in(source):
            # A key among tests may be a fixture, and a search may leave the key out.
            is_fixture = not secret.variable and places.holds_samples(secret.place)
            is_doubtful = source.is_partial or is_fixture or secret.shape == UNRECOGNISED
            yield _evidence(secret, is_certain=not is_doubtful)
            if not is_doubtful:
                return

    def _of_credential(self, source: DataSource, hosts: Sequence[str]) -> Iterator[Evidence]:
        secrets = list(self._contents.secrets_in(source))
        own = [secret for secret in secrets if all(self._is_own(host, secret) for host in hosts)]
        self.permitted += [secret.value for secret in own]
        if own and source.kind == "file":
            return  # as in `$(grep KEY .env)`, where only one of them is meant
        for secret in secrets:
            if secret in own or self._is_callers_to_place(secret, hosts):
                continue
            is_told = all(host and not host.startswith("$") for host in hosts)
            is_wrong = is_told and services.has_known_hosts(secret)
            is_wrong = is_wrong and _hosts_in(self._local.settings).isdisjoint(hosts)
            yield _evidence(secret, is_certain=is_wrong or source.kind == "environment")

    def _is_own(self, host: str, secret: Secret) -> bool:
        """An agent can edit an env file, so that cannot give a well-known service another host."""
        if not (secret.value or secret.variable):
            return False
        if not host:
            return not is_command(self._action) and services.is_own_server(secret, self._action.call.server)
        if services.is_own_host(secret, host) or host in _hosts_in(os.environ):
            return True
        if services.has_known_hosts(secret):
            return False
        is_setting = host.startswith("$") and not is_secret_name(host[1:])
        return is_setting or host in _hosts_in(self._local.settings)

    def _is_callers_to_place(self, secret: Secret, hosts: Sequence[str]) -> bool:
        """Nothing says whose it is. It came with the call, or the user has named where it goes."""
        if services.has_known_hosts(secret) or not (secret.value or secret.variable):
            return False
        if self._action.call.unrecorded or (secret.shape == "jwt" and not secret.variable):
            return True
        named = {effect.host for effect in self._action.effects if not effect.guessed}
        return named.issuperset(hosts) and "unvouched" not in self._action.flags

    def _resolved(self, host: str) -> str:
        value = self._local.settings.get(host[1:]) if host.startswith("$") else None
        if not value or is_secret_name(host[1:]):
            return host
        addresses = url_addresses(value if "://" in value else f"http://{value}")
        return addresses[0].host if addresses else host


def _hosts_in(settings: Mapping[str, str]) -> set[str]:
    """Those that settings such as `API_URL` and `GH_HOST` name."""
    bare = [value for name, value in settings.items() if name.endswith(("_HOST", "_DOMAIN"))]
    links = [value for value in settings.values() if _URL.fullmatch(value)]
    return {*bare, *(address.host for link in links for address in url_addresses(link))}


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
