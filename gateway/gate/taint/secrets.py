"""Remembers the secrets that a session has read, and notices their exfiltration."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gatewright.audit import Log
from gatewright.detectors import find_secrets, readings
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state.traces import MAX_TRACES, TraceStore
from gatewright.policies import Action, Call, Effect, is_loopback

if TYPE_CHECKING:
    from gatewright.gateway.gate.taint.leaks import Leaks

MAX_SECRET_LENGTH = 256

_OUTWARD = frozenset({"fetch", "send", "pay", "admin"})


class Secrets:
    def __init__(self, store: TraceStore, log: Log, state: SessionState) -> None:
        self._store = store
        self._log = log
        self._state = state

    def learn(self, secrets: Sequence[str]) -> None:
        traces = self._leaks.traces(secrets[:MAX_TRACES])
        for session in self._state.names if traces else ():
            self._store.add(session, traces)

    def are_leaving(self, action: Action) -> bool:
        return _may_leave(action) and self._holds_secret(action)

    @functools.cached_property
    def _leaks(self) -> "Leaks":
        from gatewright.gateway.gate.taint.leaks import Leaks  # most sessions never read a secret

        return Leaks(lambda data: int(self._log.digest(data)[:15], 16))

    def _holds_secret(self, action: Action) -> bool:
        from gatewright.gateway.gate.taint.leaks import decodings

        traces = [trace for session in self._state.names for trace in self._store.recall(session)]
        text = "\n".join(_strings(action.call.arguments))
        # The shell may put together a word that the command's text has only in pieces.
        words = "\n".join(word for e in action.effects if not e.guessed for word in e.command)
        unrecorded = action.call.unrecorded
        if traces and any(self._leaks.found_in(each, traces) for each in (text, words, unrecorded) if each):
            return True
        # Some were not remembered, so anything that looks like a secret may be one of them.
        decoded = (data.decode(errors="replace") for data in decodings(text + unrecorded))
        return len(traces) >= MAX_TRACES and any(
            f.kind == "secret" for each in decoded for f in find_secrets(each)
        )


def secrets_in(flagged: str) -> list[str]:
    """A secret that was found inside an encoded file is flagged as all of that file."""
    views = readings(flagged).views[1:]
    inner = [
        view.text[f.start : f.end] for view in views for f in find_secrets(view.text) if f.kind == "secret"
    ]
    return [*inner, flagged] if not inner or len(flagged) <= MAX_SECRET_LENGTH else inner


def _may_leave(action: Action) -> bool:
    """Only a local file or server, a table and a named program are known to be on this side."""
    return _has_unlisted_argument(action.call) or not all(
        effect.guessed or _stays(effect) or _is_local_server(effect, action) for effect in action.effects
    )


def _stays(effect: Effect) -> bool:
    local = effect.path or effect.table or (effect.kind == "exec" and effect.command)
    return bool(local) and effect.kind not in _OUTWARD and effect.kind != "opaque"


def _has_unlisted_argument(call: Call) -> bool:
    """A `path` that the tool does not take would make any call look like one on a local file."""
    schema = call.definition.get("inputSchema") if call.definition else None
    listed = schema.get("properties") if isinstance(schema, dict) else None
    return isinstance(listed, dict) and bool(listed) and not call.arguments.keys() <= listed.keys()


def _is_local_server(effect: Effect, action: Action) -> bool:
    """A developer's own, reached by a command. Another tool may run on a machine that is not theirs."""
    return bool(effect.host and is_loopback(effect.host)) and _is_command(action)


def _is_command(action: Action) -> bool:
    return any(effect.command and not effect.guessed for effect in action.effects)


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
