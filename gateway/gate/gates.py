"""The policy, log, state and detectors of one process, and the gates that share them."""

import weakref
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Self

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.gate import Gate
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.ruling import cause_of
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.system import diagnostics, settings
from gatewright.gateway.system.settings.classifier import configured_scanner
from gatewright.policies import Session

if TYPE_CHECKING:
    from gatewright.gateway.gate.observer import Observer

TICK_SECONDS = 0.25


class Gates:
    """A context manager, for one thread. Raises `UsageError` if something that it needs cannot be opened."""

    def __init__(self, policy: str | None) -> None:
        self.policy = LivePolicy(policy, settings.make_home())
        self.scanner = configured_scanner()
        self.observers: list[Observer] = []  # of the gates that are opened afterwards
        self._gates: weakref.WeakSet[Gate] = weakref.WeakSet()
        with ExitStack() as stack:
            try:
                self.log = stack.enter_context(closing(storage.open_log(long_lived=True)))
            except LogError as error:
                raise UsageError(str(error)) from None
            self.store = stack.enter_context(closing(storage.open_store()))
            stack.enter_context(storage.checkpoints_sent())
            stack.callback(self.flush)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Signs what is waiting, and sends what must leave. Whoever calls `os._exit` calls this first."""
        self._cleanup.close()

    def at_close(self, callback: Callable[[], None]) -> None:
        self._cleanup.callback(callback)

    def open(self, session: str, server: str, caller: Session) -> Gate:
        """For one connection to one server. Settle it before letting go of it."""
        parts = (
            self.policy,
            self.log,
            self.store,
            self.scanner,
            SessionState(self.store, session, server, caller),
        )
        if self.observers:
            from gatewright.gateway.gate.observer import ObservedGate

            gate: Gate = ObservedGate(*parts, observers=self.observers)
        else:
            gate = Gate(*parts)
        self._gates.add(gate)
        return gate

    def flush(self) -> None:
        for gate in self._gates:
            gate.flush()

    def tick(self) -> None:
        """Call it every `TICK_SECONDS`. It never raises, or it would end the loop that serves the calls."""
        try:
            self.flush()
            self.policy.refresh()
            self.store.refresh()
        except Exception as error:
            diagnostics.warn("the policy and state were not refreshed", cause=cause_of(error))
