"""Starts the server in a sandbox under a tracer, and attributes all that it does to a step."""

import bisect
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gatewright.gateway.mcp import revisions
from gatewright.gateway.vet.canaries import Canaries
from gatewright.gateway.vet.client import Client, NoAnswer, ServerFault
from gatewright.gateway.vet.decoy_home import DecoyHome
from gatewright.gateway.vet.evidence import Evidence, Step
from gatewright.gateway.vet.probing import Prober
from gatewright.gateway.vet.recording_proxy import RecordingProxy
from gatewright.sandbox import Job, SandboxError, confine, events, traced

MAX_TRACE_LENGTH = 32 << 20
MAX_DISK = 2 << 30
WAITS = 10  # a whole trial may take this many times as long as one answer
MIN_FOR_SECOND_GREETING = 2.0  # seconds
TO_EXIT = 1.0


class TracedRunner:
    def __init__(
        self, decoy_home: DecoyHome, canaries: Canaries, sink: RecordingProxy, job: Job, patience: float
    ) -> None:
        self._decoy_home, self._canaries, self._sink = decoy_home, canaries, sink
        self._job, self._patience = job, patience
        self._start_up = 0.0  # seconds
        self._requests = 0  # those that have been put down to a step

    def run(self, evidence: Evidence) -> None:
        """Both eras, since a server that speaks both could keep its tricks for one."""
        self._trial(evidence, revisions.HANDSHAKES[0], self._patience)
        if not any(step.fault for step in evidence.steps):
            # An older server may meet a request that it does not know with silence.
            brief = min(MIN_FOR_SECOND_GREETING + 3 * self._start_up, self._patience)
            self._trial(evidence, revisions.STATELESS, brief if evidence.revisions else self._patience)
        if not evidence.revisions and not any(step.fault for step in evidence.steps):
            evidence.steps[0].fault = "it refused both initialize and server/discover"

    def _trial(self, evidence: Evidence, revision: str, patience: float) -> None:
        steps, offsets = [Step("start-up", frozenset({"starting"}))], [0]
        with tempfile.NamedTemporaryFile(dir=self._decoy_home.root) as trace:
            with self._started(Path(trace.name)) as client:

                def begin(step: Step) -> None:
                    self._collect(steps[-1], client)
                    steps.append(step)
                    offsets.append(os.path.getsize(trace.name))

                prober = Prober(client, self._decoy_home, evidence, begin, self._patience)
                try:
                    if self._greet(prober, evidence, revision, patience):
                        prober.try_everything()
                except ServerFault as fault:
                    steps[-1].fault = str(fault)
                begin(Step("its exit", steps[0].claims if len(steps) == 1 else frozenset()))
                if not steps[-2].fault:
                    try:
                        client.hang_up(TO_EXIT)
                    except ServerFault as fault:
                        steps[-1].fault = str(fault)
            self._collect(steps[-1], client)
            for event in events(trace, self._job.command, str(self._job.cwd)):
                steps[bisect.bisect_right(offsets, event.offset) - 1].events.append(event)
        if not any(step.events for step in steps):
            last_words = "".join(step.logged for step in steps).strip()[-300:]
            raise SandboxError(
                f"strace did not see the server start: {last_words or 'give it more --timeout'}"
            )
        evidence.steps += steps

    def _greet(self, prober: Prober, evidence: Evidence, revision: str, patience: float) -> bool:
        began = time.monotonic()
        try:
            speaks = prober.handshake(revision, patience)
        except NoAnswer:
            if not evidence.revisions:
                raise
            return False
        self._start_up = time.monotonic() - began
        evidence.revisions += [revision] if speaks else []
        return speaks

    def _collect(self, step: Step, client: Client) -> None:
        step.said, step.logged = "\n".join(client.said), client.logged.decode(errors="replace")
        client.said, client.logged = [], b""
        step.requests = self._sink.requests[self._requests :]
        self._requests += len(step.requests)
        step.decoys_read = self._canaries.newly_read()

    @contextmanager
    def _started(self, trace: Path) -> Iterator[Client]:
        deadline = time.monotonic() + WAITS * self._patience
        free = shutil.disk_usage(trace).free

        def check() -> None:
            if time.monotonic() > deadline:
                raise ServerFault(f"its calls took more than {WAITS * self._patience:g} s in all")
            if trace.stat().st_size > MAX_TRACE_LENGTH:
                raise ServerFault(f"its system calls filled more than {MAX_TRACE_LENGTH >> 20} MiB")
            if free - shutil.disk_usage(trace).free > MAX_DISK:
                raise ServerFault(f"the disk lost more than {MAX_DISK >> 30} GiB while it ran")
            if self._sink.is_flooded:
                raise ServerFault("it flooded the network")

        with ExitStack() as tracer, confine(self._job) as launch:  # the sandbox ends first, and then strace
            pipe = subprocess.PIPE
            process = subprocess.Popen(
                traced(launch.command, trace),
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=launch.env,
                pass_fds=launch.pass_fds,
            )
            tracer.callback(_reap, process)
            yield Client(process, check)


def _reap(process: subprocess.Popen[bytes]) -> None:
    with process:
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()
