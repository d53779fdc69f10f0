"""Opens the policy, log, state and scanner of a process, and the gates that share them."""

import os
import weakref
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Self

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.gate.faults import report_fault
from gatewright.gateway.gate.gate import Gate
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.notices import Notices
from gatewright.gateway.gate.observer import Observer
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.services import Services
from gatewright.gateway.gate.undo_points import UndoPoints
from gatewright.gateway.storage.state.postgres.address import VARIABLE, configured_url
from gatewright.gateway.system import diagnostics, settings
from gatewright.gateway.system.settings.classifier import configured_scanner
from gatewright.gateway.team import waking
from gatewright.policies import Session

if TYPE_CHECKING:
    from gatewright.gateway.gate.claims.check import ClaimCheck
    from gatewright.gateway.gate.webhook import Webhook

TICK_SECONDS = 0.25


class Gates:
    """A context manager, for one thread. Raises `UsageError` if something that it needs cannot be opened."""

    def __init__(
        self, policy: str | LivePolicy | None, *, long_lived: bool = True, shares_model: bool = False
    ) -> None:
        """Gates for one hook event are not `long_lived`: they start no background work."""
        self._home = home = settings.make_home()
        self._wake_reporter()
        if configured_url() and waking.enrolment_file(home).exists():
            raise UsageError(
                f"{home} has joined a team, whose halts and approvers would not reach another database. "
                f"Unset {VARIABLE}, or give a server a GATEWRIGHT_HOME of its own."
            )
        self.policy = policy if isinstance(policy, LivePolicy) else LivePolicy(policy, home)
        self.policy.report_ignored()
        self._gates: weakref.WeakSet[Gate] = weakref.WeakSet()
        make_scanner = partial(configured_scanner, shares_model=shares_model)
        scanner = make_scanner() if long_lived else make_scanner
        with ExitStack() as stack:
            try:
                self.log = stack.enter_context(closing(storage.open_log(long_lived=long_lived)))
            except LogError as error:
                raise UsageError(str(error)) from None
            self.store = store = stack.enter_context(closing(storage.open_store()))
            if long_lived:
                stack.enter_context(storage.checkpoints_sent())
            webhook = _configured_webhook()
            if webhook:
                stack.callback(webhook.finish)
            stack.callback(self.flush)
            scanning = Scanning(scanner, store, self.log)
            undo_points = (
                UndoPoints(settings.home_path()) if settings.switch("GATEWRIGHT_UNDO", default=True) else None
            )
            self.notices = Notices(webhook, home)
            self._services = Services(self.policy, self.log, store, scanning, self.notices, undo_points)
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

    def add_observer(self, observer: Observer) -> None:
        self._services.observers.append(observer)

    def pinned_tools(self) -> list[tuple[str, str]]:
        """Each server and tool that a gateway has listed. Raises `StateError`."""
        return self._services.store.pins.names()

    def open(
        self, session: str, server: str, caller: Session, *, serves_tools: bool = True, relays: bool = False
    ) -> Gate:
        """A gate for one connection to one server."""
        gate = Gate(self._services, session, server, caller, serves_tools=serves_tools, relays=relays)
        self._gates.add(gate)
        return gate

    def claim_check(self, session: str) -> "ClaimCheck":
        """For one message of the session's agent. Raises `StateError`."""
        from gatewright.gateway.gate.claims.check import ClaimCheck  # brings the log's index with it

        self.flush()
        return ClaimCheck(self._services, session)

    def warm_up(self) -> None:
        """Loads what a first scan would wait for."""
        self._services.scanning.warm_up()

    def flush(self) -> None:
        for gate in self._gates:
            gate.flush()

    def tick(self) -> None:
        """Call it every `TICK_SECONDS`. It never raises, or it would end the loop that serves the calls."""
        try:
            self.flush()
            self.policy.refresh()
            self._services.store.refresh()
            self._wake_reporter()
        except Exception as error:
            report_fault("the policy and state were not refreshed", error)

    def _wake_reporter(self) -> None:
        try:
            waking.wake(self._home)
        except OSError as error:
            diagnostics.warn("this laptop is not reporting to its team", cause=error)


def _configured_webhook() -> "Webhook | None":
    if "GATEWRIGHT_APPROVAL_WEBHOOK" not in os.environ:
        return None
    from gatewright.gateway.gate.webhook import Webhook  # brings threads with it

    return Webhook.configured()
