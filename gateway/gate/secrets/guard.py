"""The gate's uses of this package: flagging a call, and learning from a result."""

import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.detectors import Finding, has_own_shape
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.gate.secrets.contents import MIN_SOUGHT_LENGTH
from gatewright.gateway.gate.secrets.hiding import placeholders_in, word_before
from gatewright.gateway.gate.secrets.leaving import (
    Departures,
    canonical_owner,
    is_command,
    may_leave,
    remote_hosts,
)
from gatewright.gateway.gate.secrets.local import LocalSecrets
from gatewright.gateway.gate.secrets.seen import SeenSecrets, secrets_in
from gatewright.gateway.gate.secrets.services import apis_behind
from gatewright.gateway.gate.secrets.showing import Hiding, exposures
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.gateway.storage.state.traces import Trace
from gatewright.policies import Action, Session, argument_role

MAX_SHAPED = 32  # secrets of one result that are remembered although their shape gives them away
MAX_LINE_LENGTH = 80

_SEEN = "a secret that this session has read"
# Where a command gives a program its credential: in a variable, a URL's login or an option.
_GIVEN_FOR_USE = re.compile(
    r"""\b[A-Z][A-Z0-9_]*=(?:"[^"]*"|'[^']*'|\S*)|://[^\s/@]*@"""
    r"""|(?:--[\w-]*(?:pass\w*|token|key|secret)[ =]| -[pa] ?)\S+"""
)
_HOST_OF_LINK = re.compile(r"https?://([\w.-]+)\S*$")
_LOGIN_AT = re.compile(r"@([\w.-]+)")


class SecretGuard:
    """Guards the secrets of one session. Its methods raise `StateError`, `LogError` or `UndecidableError`."""

    def __init__(self, seen: SeenSecrets, log: Log) -> None:
        self._seen = seen
        self._log = log

    def marked(self, action: Action, session: Session) -> Action:
        """Notes which pieces of the arguments are secret, so that nothing stores them."""
        texts = list(_strings(action.call.arguments))
        whole = "\n".join(texts)
        values = [each.value for each in LocalSecrets(action).secrets if len(each.value) >= MIN_SOUGHT_LENGTH]
        secrets = [value for value in values if value in whole]
        if "secret" in session.labels:
            secrets += self._seen.pieces_of(texts, self._seen.recall())
        if not secrets:
            return action
        return replace(action, call=replace(action.call, secrets=tuple(secrets)))

    def evidence(self, action: Action, session: Session, hiding: Hiding) -> list[Evidence]:
        """Returns the signs that a call would send a secret, or show one that could not be hidden."""
        local = LocalSecrets(action)
        departures = Departures(action, local)
        evidence = [*departures.evidence(), *exposures(action, local, hiding)]
        # `marked` has searched the arguments already, which is all that most tools send.
        if "secret" in session.labels and (
            action.call.secrets or action.call.unrecorded or is_command(action)
        ):
            evidence += self._of_seen(action, self._seen.recall(), departures.permitted)
        return evidence

    def placeholder_refusal(self, action: Action) -> Refusal | None:
        """Refuses a call that writes a placeholder back, where it would take the secret's place for good."""
        if all(effect.kind == "read" or effect.guessed for effect in action.effects):
            return None
        for text in _strings(action.call.arguments):
            if "secret" not in text:
                continue
            found = placeholders_in(self._log, unquote(text))
            if found:
                return Refusal(("gatewright/placeholder",), wording.placeholder(found[0]))
        return None

    def learn(
        self, action: Action, text: str, findings: Sequence[Finding], handed_out: Collection[Finding]
    ) -> None:
        """Remembers the secrets of a result, each with the places to which it may go back."""
        shaped = [finding for finding in findings if has_own_shape(finding.name)]
        shapeless = [finding for finding in findings if not has_own_shape(finding.name)]
        by_owners: dict[tuple[str, ...], list[str]] = {}
        for finding in [*shapeless, *shaped[:MAX_SHAPED]]:
            owners = _owners(action, text, finding, is_handed_out=finding in handed_out)
            by_owners.setdefault(owners, []).extend(secrets_in(text[finding.start : finding.end]))
        # Where the policy says that a tool returns secrets, any word or short line of its result may be one.
        if "secret" in action.returns:
            lines = [line for line in text.splitlines() if len(line) <= MAX_LINE_LENGTH]
            by_owners.setdefault((), []).extend([*text.replace('"', " ").split(), *lines])
        for owners, secrets in by_owners.items():
            self._seen.learn(secrets, owners)

    def _of_seen(self, action: Action, traces: Sequence[Trace], permitted: Sequence[str]) -> list[Evidence]:
        """Looks in the call for the secrets that the session has read, except those that are `permitted`."""
        # The shell may put together a word that the command's text has only in pieces.
        words = [word for effect in action.effects if not effect.guessed for word in effect.command]
        text = "\n".join([*_strings(action.call.arguments), *words, action.call.unrecorded])
        for value in filter(None, permitted):
            text = text.replace(value, " ")

        destinations = _destinations(action)
        if destinations:
            if self._seen.found_in(text, traces, destinations) or self._seen.found_in(
                _message(action), traces
            ):
                return [Evidence("secret_leaving", note=f"It would send {_SEEN}.")]
            return []
        if not is_command(action) or all(effect.kind != "opaque" for effect in action.effects):
            return []
        rest = _GIVEN_FOR_USE.sub(" ", "\n".join(_strings(action.call.arguments)))
        if self._seen.found_in(rest, traces, ["localhost"]):
            return [Evidence("secret_at_risk", note=f"It gives {_SEEN} to a program that could send it.")]
        return []


def _destinations(action: Action) -> list[str]:
    """The hosts or the server that a call's arguments reach. One that cannot be told is `?`."""
    hosts = remote_hosts(action)
    if is_command(action):
        if _reaches_unknown_host(action):
            hosts.append("?")
        return hosts
    if not may_leave(action):
        return []
    return hosts or [f"server {action.call.server}"]


def _reaches_unknown_host(action: Action) -> bool:
    if any("" in outflow.hosts for outflow in action.outflows):
        return True
    return any(each.kind in ("send", "fetch") and not (each.host or each.path) for each in action.effects)


def _message(action: Action) -> str:
    """What a tool sends for others to read. Even its own service may not get a secret that way."""
    if is_command(action) or action.call.unrecorded or all(each.kind != "send" for each in action.effects):
        return ""
    named = action.call.arguments.items()
    return "\n".join(
        value for name, value in named if isinstance(value, str) and argument_role(name) == "content"
    )


def _owners(action: Action, text: str, finding: Finding, *, is_handed_out: bool) -> tuple[str, ...]:
    """Returns the hosts and the server to which a secret of this result may go back."""
    login = _LOGIN_AT.match(text, finding.end)
    if finding.name == "url-password" and login:
        return (login[1].lower(),)
    if not is_handed_out:
        return ()
    hosts = [effect.host for effect in action.effects if effect.host]
    hosts += [api for host in hosts for api in apis_behind(host)]
    link = _HOST_OF_LINK.search(word_before(text, finding.start))
    if link:
        hosts.append(link[1].lower())
    return (*dict.fromkeys(map(canonical_owner, hosts)), f"server {action.call.server}")


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    for item in pending:
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending += [*item.values(), *item]
        elif isinstance(item, list):
            pending += item
        elif type(item) is int:
            yield str(item)
