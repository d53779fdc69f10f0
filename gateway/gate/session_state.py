"""One gate's view of the shared state: its session, and what is known of its server's tools."""

from collections.abc import Mapping

from msgspec.structs import replace

from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.storage.state import Store, View
from gatewright.policies import Call, Mark, Session


class SessionState:
    """Raises `StateError`. Writes only what is new, because most results teach nothing."""

    def __init__(self, store: Store, name: str, server: str, caller: Session) -> None:
        self.own_name = mask_name(name)
        self.server = mask_name(server)
        self.last_read = caller
        self._store = store
        self._view = View(frozenset(), frozenset(), {})
        self._unshared: dict[str, tuple[Mark, ...]] = {}  # flagged tools that the store has yet to take

    def session(self) -> Session:
        """Reads the session as it is now, whichever process changed it last."""
        view = self._store.view(self.own_name, self.server)
        if view is not self._view:
            self._view = view
            self.last_read = replace(self.last_read, labels=view.labels, did=view.did)
        if self._unshared:
            self.flag_tools({})
        return self.last_read

    @property
    def names(self) -> tuple[str, ...]:
        """The sessions that it reads and writes, as of the last `session()`.

        A wrapped server cannot tell its client's conversations apart, so it shares the state of all live
        ones.
        """
        return self._view.conversations or (self.own_name,)

    @property
    def name(self) -> str:
        """The one of those that its calls, limits and approvals are filed under."""
        return self.names[0]

    @property
    def halted_as(self) -> str | None:
        """The session to resume, if this one was halted as of the last `session()`."""
        return self._view.halted_as

    def add_risk(self, points: float) -> None:
        for name in self.names:
            self._store.add_risk(name, points)

    def marks_on(self, tool: str) -> tuple[Mark, ...]:
        """What was found in the tool's definition, as of the last `session()`."""
        if not self._view.flagged:
            return ()
        return self._view.flagged.get(mask_name(tool), ())

    def note(self, call: Call, labels: frozenset[str], *, done: bool) -> frozenset[str]:
        """Adds labels, and if the call is `done`, its tool. Returns the labels that are new.

        Call `session()` just before: labels can be reset at any time.
        """
        if not labels and not done:
            return labels
        new_labels = labels - self.last_read.labels
        source = f"{self.server}/{mask_name(call.tool or call.method)}"
        done = done and call.tool is not None
        is_news = bool(new_labels) or (done and source not in self.last_read.did)
        if is_news or len(self.names) > 1:  # of several, only some may have it
            for name in self.names:
                self._store.note(name, labels, source, done=done)
        return new_labels

    def flag_tools(self, tools: Mapping[str, tuple[Mark, ...]]) -> None:
        """Stores the findings in these definitions. If this fails, so does `session()` until it succeeds."""
        self._unshared.update((mask_name(tool), marks) for tool, marks in tools.items())
        known = self._store.view(self.own_name, self.server).flagged
        changed = {tool: marks for tool, marks in self._unshared.items() if marks != known.get(tool, ())}
        if changed:
            self._store.flag_tools(self.server, changed)
        self._unshared = {}
        self.session()
