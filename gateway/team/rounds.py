"""One round of a laptop with its server: report, take the orders, and upload."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec

from gatewright.audit import locked, log_id, log_size
from gatewright.errors import GatewrightError
from gatewright.gateway.storage.state import TEAM_HALT, Store
from gatewright.gateway.team import (
    RevokedError,
    TeamError,
    asking,
    cached_policy,
    client,
    enrolment,
    outcomes,
    receipts,
)
from gatewright.gateway.team.enrolment import Enrolment
from gatewright.gateway.team.messages import Client, Orders, Report, TeamPolicy, as_text
from gatewright.gateway.team.outcomes import Outcome
from gatewright.gateway.team.upload import upload
from gatewright.gateway.team.waking import enrolment_file

LOCK_SECONDS = 60.0


@contextmanager
def turn(home: Path) -> Iterator[None]:
    """Keeps other rounds out. Raises OSError."""
    with locked(enrolment_file(home).parent / "turn", LOCK_SECONDS):
        yield


def run(home: Path, clients: list[Client]) -> Outcome:
    """Raises `TeamError` if the home is not enrolled. Other failures are the outcome's `problem`."""
    with turn(home):
        enrolled = enrolment.read(home)
        if enrolled is None:
            raise TeamError("this home has not joined a team.")
        before = outcomes.read(home)
        outcome = _Round(home, enrolled, before).run(clients)
        outcomes.write(home, outcome)
        return outcome


class _Round:
    """A step that fails does not keep the later ones from being tried."""

    def __init__(self, home: Path, enrolled: Enrolment, before: Outcome) -> None:
        self._home = home
        self._enrolled = enrolled
        self._before = before
        self._outcome = Outcome(heard=before.heard, halted=before.halted, is_asking=before.is_asking)

    def run(self, clients: list[Client]) -> Outcome:
        held = None
        with self._step():
            held = cached_policy.current(self._home, self._enrolled.key)
            if held:
                cached_policy.restore(self._home, held)
        report = self._report(held, clients)
        with self._step():
            orders = client.call(self._enrolled, "report", report, Orders)
            self._outcome.heard = time.time()
            self._outcome.halted = orders.halted
            self._follow(orders, held, report.log)
        if self._outcome.heard != self._before.heard:
            self._report_again(report, clients)
        return self._outcome

    def _follow(self, orders: Orders, held: TeamPolicy | None, log: str | None) -> None:
        with self._step():
            _set_halt(self._home, halted=orders.halted)
        if orders.policy:
            with self._step():
                cached_policy.accept(self._home, self._enrolled.key, orders.policy, held)
        with self._step():
            self._outcome.is_asking = asking.exchange(
                self._home, self._enrolled, was_asking=self._before.is_asking
            )
        if log:
            self._outcome.has_more = upload(self._home, self._enrolled, log, orders.end)

    def _report_again(self, first: Report, clients: list[Client]) -> None:
        """Says what the round has changed. The laptop may be shut before the next."""
        with suppress(GatewrightError, OSError):
            report = self._report(cached_policy.current(self._home, self._enrolled.key), clients)
            report = msgspec.structs.replace(report, problem=self._outcome.problem, size=first.size)
            if report != first:
                client.call(self._enrolled, "report", report, Orders)

    def _report(self, held: TeamPolicy | None, clients: list[Client]) -> Report:
        log = None
        size = 0
        with self._step():
            size = log_size(self._home)
            if size:
                log = log_id(self._home)
        published = held.published if held else 0
        problem = self._outcome.problem or self._before.problem
        return Report(_version(), published, self._outcome.halted, log, size, clients, problem)

    @contextmanager
    def _step(self) -> Iterator[None]:
        try:
            yield
        except (GatewrightError, OSError) as error:
            self._outcome.revoked = isinstance(error, RevokedError)
            self._outcome.problem = self._outcome.problem or as_text(error)


def _set_halt(home: Path, *, halted: bool) -> None:
    with closing(Store(home)) as store:
        if halted == (TEAM_HALT in store.halts()):
            return
        if halted:
            store.halt(TEAM_HALT)
        else:
            store.resume(TEAM_HALT)
    receipts.record("halted" if halted else "resumed")


@cache
def _version() -> str:
    return version("gatewright")
