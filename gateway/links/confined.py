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
    """Opens one client's links. One that opens as another closes keeps its egress door and staged writes."""
    host: _SandboxHost | None = None

    def open(listener: Listener) -> Link:
        nonlocal host
        if host is None or host.is_closed:
            host = _SandboxHost(confinement)
            host.write_receipt(partial(jobs.record, confinement, log, backend))
        host.links += 1
        return Child(host, max_bytes, listener)

    return open


class _SandboxHost:
    """The `Host` of one client's sandboxes. One thread does its work in order, and outlives the sandboxes."""

    def __init__(self, confinement: jobs.Confinement) -> None:
        self.links = 0
        self.is_closed = False
        self._confinement = confinement
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "sandbox")
        self._cleanup = ExitStack()
        self._job: Job | None = None
        self._refusal: UsageError | None = None

    def write_receipt(self, record: Callable[[], None]) -> None:
        """Records the launch. If that fails, `start` raises, so nothing runs without a receipt."""
        try:
            record()
        except UsageError as error:
            self._refusal = error

    def run(self, work: Callable[[], object]) -> None:
        self._thread.submit(work)

    def start(self) -> ServerProcess:
        if self._refusal:
            raise self._refusal
        if self._job is None:
            self._job = self._cleanup.enter_context(jobs.prepared(self._confinement))
        return jobs.ConfinedServer(self._job)

    def release(self) -> None:
        self.links -= 1
        self._loop.call_soon(self._close_if_unused)

    def _close_if_unused(self) -> None:
        if not self.links and not self.is_closed:
            self.is_closed = True
            self._thread.submit(self._cleanup.close)
            self._thread.shutdown(wait=False)
