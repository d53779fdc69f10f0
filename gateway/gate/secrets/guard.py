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
from gatewright.gateway.gate.secrets.hiding import placeholders_in
from gatewright.gateway.gate.secrets.leaving import (
    Departures,
    canonical_owner,
    is_command,
    may_leave,
    remote_hosts,
)
from gatewright.gateway.gate.secrets.local import LocalSecrets
from gatewright.gateway.gate.secrets.seen import SeenSecrets, secrets_in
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
_LOGIN_AT = re.compile(r"@([\w.-]+)")


class SecretGuard:
    """For one session. Its methods raise `StateError`, `LogError` or `UndecidableError`."""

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
        local = LocalSecrets(action)
        departures = Departures(action, local)
        evidence = [*departures.evidence(), *exposures(action, local, hiding)]
        if "secret" in session.labels:
            evidence += self._of_seen(action, self._seen.recall(), departures.permitted)
        return evidence

    def placeholder_refusal(self, action: Action) -> Refusal | None:
        """Written back, a placeholder would take the secret's place for good."""
        if all(effect.kind == "read" or effect.guessed for effect in action.effects):
            return None
        for text in _strings(action.call.arguments):
            found = placeholders_in(self._log, unquote(text)) if "secret" in text else []
            if found:
                return Refusal(("gatewright/placeholder",), wording.placeholder(found[0]))
        return None

    def learn(
        self, action: Action, text: str, findings: Sequence[Finding], handed_out: Collection[Finding]
    ) -> None:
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
        # The shell may put together a word that the command's text has only in pieces.
        words = [word for effect in action.effects if not effect.guessed for word in effect.command]
        text = "\n".join([*_strings(action.call.arguments), *words, action.call.unrecorded])
        for value in filter(None, permitted):
            text = text.replace(value, " ")

        destinations = _destinations(action)
        if destinations:
            is_leaving = self._seen.found_in(text, traces, destinations)
            is_leaving = is_leaving or self._seen.found_in(_message(action), traces)
            return [Evidence("secret_leaving", note=f"It would send {_SEEN}.")] if is_leaving else []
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
        is_blind = any(
            each.kind in ("send", "fetch") and not (each.host or each.path) for each in action.effects
        )
        is_blind = is_blind or any("" in outflow.hosts for outflow in action.outflows)
        return [*hosts, "?"] if is_blind else hosts
    if not may_leave(action):
        return []
    return hosts or [f"server {action.call.server}"]


def _message(action: Action) -> str:
    """What a tool sends for others to read. Even its own service may not get a secret that way."""
    if is_command(action) or action.call.unrecorded or all(each.kind != "send" for each in action.effects):
        return ""
    named = action.call.arguments.items()
    return "\n".join(
        value for name, value in named if isinstance(value, str) and argument_role(name) == "content"
    )


def _owners(action: Action, text: str, finding: Finding, *, is_handed_out: bool) -> tuple[str, ...]:
    login = _LOGIN_AT.match(text, finding.end)
    if finding.name == "url-password" and login:
        return (login[1].lower(),)
    if not is_handed_out:
        return ()
    link = re.search(
        r"https?://([\w.-]+)\S*$", text[max(finding.start - 2000, 0) : finding.start].rpartition(" ")[2]
    )
    hosts = [effect.host for effect in action.effects if effect.host]
    hosts += [link[1].lower()] if link else []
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
