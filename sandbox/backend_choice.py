"""Picks the back end for a job. A job that no back end can confine is refused."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

from msgspec.structs import replace

from gatewright.sandbox.job import Backend, Job, Launch, SandboxError

BACKENDS = ("bubblewrap", "container", "seatbelt", "wasi")


@contextmanager
def confine(job: Job) -> Iterator[Launch]:
    """Sets up a sandbox for one start of the job. Leaving the context ends whatever is left of it."""
    with ExitStack() as stack:
        try:
            _check(job)
            launch = stack.enter_context(_backend(choose_backend(job)).launch(job))
        except OSError as error:
            raise SandboxError(f"the sandbox cannot be set up: {error}") from error
        yield launch


def try_out(job: Job) -> None:
    """Starts the job's sandbox around a command that does nothing. Raises SandboxError if that fails.

    bubblewrap and Seatbelt apply their rules only as they start, where a failure would look like the
    program's own.
    """
    if choose_backend(job) not in ("bubblewrap", "seatbelt"):
        return
    import subprocess  # here, since every hook imports this module

    from gatewright.sandbox import runtime

    runtime.find(job)
    with confine(replace(job, command=("/bin/sh", "-c", ":"), published=())) as launch:
        done = subprocess.run(
            launch.command,
            env=launch.env,
            pass_fds=launch.pass_fds,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,
        )
    if done.returncode != 0:
        cause = done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise SandboxError(f"the sandbox does not start: {cause}")


def backends_here() -> dict[str, str | None]:
    """For each back end, why this machine cannot run it, or None if it can."""
    return {name: _backend(name).why_unavailable() for name in BACKENDS}


def _check(job: Job) -> None:
    if not job.command:
        raise SandboxError("there is no command to confine")
    for path in (*job.profile.read, *job.profile.write, *job.profile.stage):
        if not path.exists():
            raise SandboxError(f"the profile lists {path}, which does not exist: make it, or take it out")
    for folder in job.profile.stage:
        if not folder.is_dir():
            raise SandboxError(f"only a folder can be staged: list the one that holds {folder}")
        if folder not in job.stages:
            raise SandboxError(f"{folder} is to be staged, but the job has nowhere to keep its changes")


def choose_backend(job: Job) -> str:
    """Returns the name of the back end that will run the job, or raises SandboxError."""
    faults = []
    for name in _candidates(job):
        backend = _backend(name)
        unavailable = backend.why_unavailable()
        if unavailable:
            faults.append(f"the {name} back end is not available: {unavailable}")
        elif unsuitable := backend.why_unsuitable(job):
            faults.append(f"the {name} back end cannot enforce this profile: {unsuitable}")
            break  # the profile is at fault, and a second opinion would only bury the reason
        else:
            return name
    raise SandboxError("\n".join(faults))


def _candidates(job: Job) -> tuple[str, ...]:
    if job.profile.backend != "auto":
        return (job.profile.backend,)
    if job.command[0].lower().endswith((".wasm", ".wat")):
        return ("wasi",)
    if job.profile.image:
        return ("container",)
    return ("seatbelt",) if sys.platform == "darwin" else ("bubblewrap", "container")


def _backend(name: str) -> Backend:
    return cast(Backend, importlib.import_module(f"gatewright.sandbox.backends.{name}"))
