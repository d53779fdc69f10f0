"""Links to a program in a sandbox."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from gatewright.audit import Log
from gatewright.errors import UsageError
from gatewright.gateway.confinement import jobs
from gatewright.gateway.links import Link, Listener, Opener
from gatewright.gateway.links.process import Child
from gatewright.gateway.system.processes import ServerProcess
from gatewright.sandbox import Job


def confined(confinement: jobs.Confinement, log: Log, *, backend: str, max_bytes: int) -> Opener:
    """For one client. A link that is opened as another closes keeps its door and its staged writes."""
    site: _Site | None = None

    def open(listener: Listener) -> Link:
        nonlocal site
        if site is None or site.is_closed:
            site = _Site(confinement)
            site.admit(partial(jobs.record, confinement, log, backend))
        site.links += 1
        return Child(site, max_bytes, listener)

    return open


class _Site:
    """One thread does everything in turn, and lasts as long as the sandboxes that it starts."""

    def __init__(self, confinement: jobs.Confinement) -> None:
        self.links, self.is_closed = 0, False
        self._confinement, self._loop = confinement, asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "sandbox")
        self._cleanup = ExitStack()
        self._job: Job | None = None
        self._refusal: UsageError | None = None

    def admit(self, record: Callable[[], None]) -> None:
        """Nothing starts without its receipt."""
        try:
            record()
        except UsageError as error:
            self._refusal = error

    def run(self, work: Callable[[], object]) -> None:
        self._thread.submit(work)

    def start(self) -> ServerProcess:
        if self._refusal:
            raise self._refusal
        self._job = self._job or self._cleanup.enter_context(jobs.prepared(self._confinement))
        return jobs.ConfinedServer(self._job)

    def release(self) -> None:
        self.links -= 1
        self._loop.call_soon(self._close_if_unused)

    def _close_if_unused(self) -> None:
        if not self.links and not self.is_closed:
            self.is_closed = True
            self._thread.submit(self._cleanup.close)
            self._thread.shutdown(wait=False)
