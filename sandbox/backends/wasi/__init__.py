"""The back end that runs WebAssembly under wasmtime. A guest has its folders, its variables and stdio.

Start at `launch`, which passes a `plan` to `host`, a child process. `cache` keeps compiled guests.
"""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from gatewright.sandbox.backends.shares import Share, flaw, leads_into, shares
from gatewright.sandbox.backends.wasi.cache import Entry
from gatewright.sandbox.backends.wasi.plan import VARIABLE, Plan
from gatewright.sandbox.job import Job, Launch, SandboxError

_HOST = (sys.executable, "-P", "-m", "gatewright.sandbox.backends.wasi.host")
_COMPILE_SECONDS = 300


def why_unavailable() -> str | None:
    if importlib.util.find_spec("wasmtime") is None:
        return "wasmtime is not installed: run `pip install wasmtime`"
    return None


def why_unsuitable(job: Job) -> str | None:
    if Path(job.command[0]).suffix.lower() not in (".wasm", ".wat"):
        return f"{job.command[0]} is not WebAssembly: give the path of a .wasm or .wat file"
    if job.profile.image:
        return "it cannot run an `image`: take that out, or use `backend: container`"
    if job.profile.network or job.profile.secrets:
        return "a WASI guest has no network: take `network` and `secrets` out of the profile"
    if job.published:
        return "a WASI guest has no network: take `--publish` out"
    if job.profile.stage:
        return "WASI cannot stage writes: list the folder under `write`"
    return flaw(job) or next(_leaks(job), None)


@contextmanager
def launch(job: Job) -> Iterator[Launch]:
    why = why_unsuitable(job)
    if why:
        raise SandboxError(why)
    # The host ends when this pipe does, which covers our own death too.
    lifeline, held = os.pipe()
    try:
        plan = Plan(
            program=str(job.cwd / job.command[0]),
            argv=job.command,
            env=dict(job.env),
            folders=[(str(each.source), str(each.target), each.writable) for each in _preopens(job)],
            memory=job.profile.limits.memory,
            cache=str(job.cache / "wasi"),
            lifeline=lifeline,
        )
        start = Launch(_HOST, {**_for_python(), VARIABLE: _encoded(plan)}, (lifeline,))
        _compile(plan, start)
        yield start
    finally:
        os.close(lifeline)
        os.close(held)


def _leaks(job: Job) -> Iterator[str]:
    """Yields each reason why WASI could not enforce the job's file rules.

    A preopened folder gives one kind of access to all that is beneath it.
    """
    folders = shares(job)
    read_only = (*job.frozen, *(folder.source for folder in folders if not folder.writable))
    for folder in folders:
        if not folder.source.is_dir():
            yield f"WASI shares only folders, and {folder.target} is not one: list its folder"
        if leads_into(folder.source, (job.cache / "wasi",)):
            yield f"{folder.target} holds compiled code, which no guest may reach: take it out of the profile"
        for path in (*job.hidden, job.cache):
            if leads_into(path, (folder.source,)):
                yield f"WASI cannot hide {path} inside {folder.target}: list narrower folders"
        for path in read_only if folder.writable else ():
            if leads_into(path, (folder.source,)):
                yield f"WASI cannot keep {path} read-only inside {folder.target}: list narrower folders"


def _preopens(job: Job) -> list[Share]:
    """Lists the folders to open for the guest. A guest has no working directory but a folder named `.`."""
    folders = shares(job)
    cwd = job.cwd.resolve()
    around = [folder for folder in folders if cwd.is_relative_to(folder.source)]
    if around:
        folders.append(Share(cwd, Path("."), any(folder.writable for folder in around)))
    return folders


def _for_python() -> dict[str, str]:
    """Returns the variables that the host process needs to import this package. The guest sees none."""
    env = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ}
    return env | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path)), "PYTHONNOUSERSITE": "1"}


def _encoded(plan: Plan) -> str:
    try:
        return msgspec.json.encode(plan).decode()
    except UnicodeError:
        raise SandboxError("WASI takes only UTF-8 in arguments, variables and paths") from None


def _compile(plan: Plan, start: Launch) -> None:
    """Compiles the guest before the start, so that a bad file is our error and no call waits for it."""
    try:
        if Entry(Path(plan.cache), Path(plan.program).read_bytes()).path.exists():
            return
        done = subprocess.run(
            [*start.command, "compile"],
            env=start.env,
            pass_fds=start.pass_fds,
            input=b"",
            capture_output=True,
            timeout=_COMPILE_SECONDS,
        )
    except OSError as error:
        raise SandboxError(f"cannot read {plan.program}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise SandboxError(f"{plan.program} did not compile within {_COMPILE_SECONDS} seconds") from None
    if done.returncode:
        raise SandboxError(done.stderr.decode(errors="replace").strip() or f"cannot compile {plan.program}")
