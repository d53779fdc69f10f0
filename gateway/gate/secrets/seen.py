"""Remembers the secrets that a session has read, as keyed digests, and recognises them in a call."""

import functools
import re
from collections.abc import Collection, Sequence

from gatewright.audit import Log
from gatewright.detectors import find_secrets, readings
from gatewright.gateway.gate.secrets.leaks import MIN_LENGTH, Leaks
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state.traces import MAX_TRACES, Trace, TraceStore

MAX_SECRET_LENGTH = 256
MAX_WORDS = 256  # that are tried one by one, before a whole text is taken for secret

_WORD = re.compile(rf"""[^\s"'`]{{{MIN_LENGTH},}}""")


class SeenSecrets:
    """For one session. Its methods raise `StateError`, `LogError` or `UndecidableError`."""

    def __init__(self, store: TraceStore, log: Log, state: SessionState) -> None:
        self._store = store
        self._log = log
        self._state = state

    def learn(self, secrets: Sequence[str], owners: Collection[str] = ()) -> None:
        """`owners` are the hosts or the server that handed them out, and to which they may go back."""
        traces = self._leaks.traces(secrets[:MAX_TRACES], owners)
        for session in self._state.names if traces else ():
            self._store.add(session, traces)

    def recall(self) -> list[Trace]:
        return [trace for session in self._state.names for trace in self._store.recall(session)]

    def found_in(self, text: str, traces: Collection[Trace], going_to: Collection[str] = ()) -> bool:
        """Those that all of the destinations own are not counted."""
        return bool(traces and text) and self._leaks.found_in(text, traces, going_to)

    def pieces_of(self, texts: Sequence[str], traces: Collection[Trace]) -> list[str]:
        """The words that hold a secret, in whatever encoding.

        If it is spread over several, the whole text.
        """
        whole = "\n".join(texts)
        if not self.found_in(whole, traces):
            return []
        words = list(dict.fromkeys(_WORD.findall(whole)))[:MAX_WORDS]
        pieces = [word for word in words if self.found_in(word, traces)]
        for piece in pieces:
            whole = whole.replace(piece, " ")
        if self.found_in(whole, traces):
            pieces += [text for text in texts if len(text) >= MIN_LENGTH] or texts
        return pieces

    @functools.cached_property
    def _leaks(self) -> Leaks:
        return Leaks(lambda data: int(self._log.digest(data)[:15], 16))


def secrets_in(flagged: str) -> list[str]:
    """A secret that was found inside an encoded file is flagged as all of that file."""
    views = readings(flagged).views[1:]
    inner = [
        view.text[f.start : f.end] for view in views for f in find_secrets(view.text) if f.kind == "secret"
    ]
    return [*inner, flagged] if not inner or len(flagged) <= MAX_SECRET_LENGTH else inner
