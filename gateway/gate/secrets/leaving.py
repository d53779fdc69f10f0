"""Judges whether a call takes a secret to somewhere other than its own service or this machine."""

import base64
import os
import re
from collections.abc import Iterator, Mapping, Sequence

from gatewright.detectors import has_own_shape, is_secret_name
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

MIN_ENCODED_LENGTH = 48  # a shorter value is not tried as base64

_OUTWARD = frozenset({"fetch", "send", "pay", "admin"})
_UPLOADING = frozenset({"upload", "attach", "attachment", "publish", "share"})
_KEEPING = frozenset({"secret", "secrets", "env", "credential", "credentials", "variable", "variables"})
# With one of these arguments, a `path` is in a hosted repository or a bucket.
_ELSEWHERE = frozenset({"owner", "branch", "bucket", "bucket_name", "repo_id"})
_HANDLE = re.compile(r"(?i)(?:token|cursor|jwt|auth|session|ticket|next|after)$")
_FORM_FIELD = re.compile(r'(?i)(?:token|secret|key|password)(?:=|" ?:)')
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?")
_URL = re.compile(r"\w+://\S+")


def is_command(action: Action) -> bool:
    return any(effect.command and not effect.guessed for effect in action.effects)


def may_leave(action: Action) -> bool:
    """Whether a tool's arguments may leave this machine. Only a file and a table are known to be local."""
    if not all(map(_stays, action.effects)):
        return True
    return not _ELSEWHERE.isdisjoint(action.call.arguments) or _has_unlisted_argument(action.call)


def remote_hosts(action: Action) -> list[str]:
    """Returns the hosts that a call reaches. Only a command's `localhost` is surely this machine."""
    hosts = dict.fromkeys(canonical_owner(effect.host) for effect in action.effects if effect.host)
    return [host for host in hosts if host != "localhost" or not is_command(action)]


def canonical_owner(host: str) -> str:
    return "localhost" if is_loopback(host) else host


class Departures:
    """Finds the secrets that one call would send."""

    def __init__(self, action: Action, local: LocalSecrets) -> None:
        self._action = action
        self._local = local
        self._contents = Contents(local)
        self.permitted: list[str] = []  # the values that go to their own service

    def evidence(self) -> Iterator[Evidence]:
        for outflow in _outflows(self._action):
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

    def _of_payload(self, source: DataSource) -> Iterator[Evidence]:
        for secret in self._contents.secrets_in(source):
            is_certain = not _is_doubtful(secret, source)
            yield _evidence(secret, is_certain=is_certain)
            if is_certain:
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
            is_certain = source.kind == "environment" or self._are_strangers(hosts, secret)
            yield _evidence(secret, is_certain=is_certain)

    def _are_strangers(self, hosts: Sequence[str], secret: Secret) -> bool:
        """Whether hosts that are not known as the secret's own are surely not."""
        if any(not host or host.startswith("$") for host in hosts):
            return False
        return services.has_known_hosts(secret) and _hosts_in(self._local.settings).isdisjoint(hosts)

    def _is_own(self, host: str, secret: Secret) -> bool:
        """Whether a host, or the tool's server if there is none, is the secret's own service."""
        if not (secret.value or secret.variable):
            return False
        if not host:
            return not is_command(self._action) and services.is_own_server(secret, self._action.call.server)
        if services.is_own_host(secret, host) or host in _hosts_in(os.environ):
            return True
        if services.has_known_hosts(secret):
            return False  # an agent can edit an env file, so that cannot give a provider another host
        is_setting = host.startswith("$") and not is_secret_name(host[1:])
        return is_setting or host in _hosts_in(self._local.settings)

    def _is_callers_to_place(self, secret: Secret, hosts: Sequence[str]) -> bool:
        """Whether a secret of no known provider came with the call, or goes to a host that the user named."""
        if services.has_known_hosts(secret) or not (secret.value or secret.variable):
            return False
        if self._action.call.unrecorded or (secret.shape == "jwt" and not secret.variable):
            return True
        named = {effect.host for effect in self._action.effects if not effect.guessed}
        return named.issuperset(hosts) and "unvouched" not in self._action.flags

    def _resolved(self, host: str) -> str:
        """Returns the host that a variable such as `$API_URL` stands for, if it is known."""
        if not host.startswith("$") or is_secret_name(host[1:]):
            return host
        value = self._local.settings.get(host[1:])
        if not value:
            return host
        addresses = url_addresses(value if "://" in value else f"http://{value}")
        return addresses[0].host if addresses else host


def _outflows(action: Action) -> Sequence[Outflow]:
    """Returns what a call sends. For a command the shell reader says, and for a tool its arguments do."""
    if is_command(action):
        return action.outflows
    call = action.call
    is_model_request = call.tool == "http:send" and not action.consequences
    if is_model_request or not may_leave(action):
        return []
    tool_words = name_words(call.tool or "")
    keeps_secrets = not _KEEPING.isdisjoint(tool_words)
    credentials = [call.unrecorded] if call.unrecorded else []
    payload = []
    for name, value in named_values(call.arguments):
        if not isinstance(value, str):
            continue
        if keeps_secrets or _is_credential(call, name, value):
            credentials.append(value)
            continue
        payload.append(DataSource("text", value))
        if len(value) >= MIN_ENCODED_LENGTH and _BASE64.fullmatch(value):
            payload.append(DataSource("text", base64.b64decode(value).decode(errors="replace")))
    if any(effect.kind == "send" for effect in action.effects) or not _UPLOADING.isdisjoint(tool_words):
        paths = dict.fromkeys(effect.path for effect in action.effects if effect.path)
        payload += [DataSource("file", path) for path in paths if os.path.isfile(path) or is_env_file(path)]
    return [
        Outflow(_tool_hosts(action), tuple(DataSource("text", text) for text in credentials), tuple(payload))
    ]


def _is_credential(call: Call, name: str, value: str) -> bool:
    """Whether an argument is a place where a service takes its own credential back."""
    if is_secret_name(name) or _URL.fullmatch(value):
        return True
    if call.unrecorded:  # a request at the egress door
        return name == "path" or bool(_FORM_FIELD.search(value))
    return value.startswith("eyJ") and bool(_HANDLE.search(name))


def _tool_hosts(action: Action) -> tuple[str, ...]:
    """Returns the hosts that a tool names. An empty one is its server, whose `localhost` may be anywhere."""
    named = dict.fromkeys(effect.host for effect in action.effects if effect.host and not effect.guessed)
    hosts = []
    for host in named:
        is_servers_own = is_loopback(host) and not action.call.unrecorded
        hosts.append("" if is_servers_own else host)
    return tuple(hosts) or ("",)


def _is_doubtful(secret: Secret, source: DataSource) -> bool:
    """Whether it may be no secret after all, or may stay behind."""
    if source.is_partial or secret.shape == UNRECOGNISED:
        return True
    if secret.variable:
        return False
    if places.holds_samples(secret.place):
        return True  # a key among tests may be a fixture
    # In a whole folder of code, something is bound to look like a password.
    is_guess = bool(secret.value) and not has_own_shape(secret.shape)
    return is_guess and source.kind == "file" and os.path.isdir(source.name)


def _hosts_in(settings: Mapping[str, str]) -> set[str]:
    """Returns the hosts that settings such as `API_URL` and `GH_HOST` name."""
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
