"""The back end that runs an image under podman or docker.

The container is created before it is started, so that the engine's failures are not taken for the program's.
Start at `launch`. `engine` runs podman or docker, and `options`, `mounts` and `seccomp` give its arguments.
"""

import json
import os
import resource
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gatewright.sandbox.backends import shares
from gatewright.sandbox.backends.container import mounts, options
from gatewright.sandbox.backends.container.engine import Engine, ask, find
from gatewright.sandbox.backends.container.mounts import Mount
from gatewright.sandbox.forwarding import AUTHORITIES, PROXY_PORT, proxy_variables
from gatewright.sandbox.job import Egress, Job, Launch, SandboxError
from gatewright.sandbox.runtime import home_of

# A container outlives its client, so a watcher removes it when either of two pipes closes: its own input,
# which we hold, or a named one, which the client holds.
_CLIENT = 'exec 9>"$0" && exec "$@"'
_WATCHER = """
(read -r _ <"$0/client"; "$@") & client=$!
read -r _; kill $client; "$@"; rm -rf -- "$0"
"""


def why_unavailable() -> str | None:
    try:
        find()
    except SandboxError as error:
        return str(error)
    return None


def why_unsuitable(job: Job) -> str | None:
    if not job.profile.image:
        return "a container needs an image: name one under `image` in the profile"
    if job.profile.stage:
        return "a container cannot stage writes: use `backend: bubblewrap`"
    if job.placed or job.forwards or job.published:
        return "a container cannot publish a port or hold an agent: use `backend: bubblewrap`"
    engine = find()
    if job.profile.limits.processes is not None and "pids" not in engine.controllers:
        return "the engine has no `pids` cgroup controller: delegate it, or take out `limits.processes`"
    if job.profile.limits.memory is not None and "memory" not in engine.controllers and not engine.local:
        return "the engine has no `memory` cgroup controller: delegate it, or take out `limits.memory`"
    if job.egress and not engine.local:
        return "only podman on Linux can reach the egress door: use it, or take `network` out of the profile"
    return shares.flaw(job)


@contextmanager
def launch(job: Job) -> Iterator[Launch]:
    why = why_unsuitable(job)
    if why:
        raise SandboxError(why)
    engine = find()
    name = f"gatewright-{secrets.token_hex(8)}"
    image = _image(engine, str(job.profile.image))
    with ExitStack() as stack:
        job = mounts.with_placeholders(job, stack)
        scratch = Path(stack.enter_context(_watched(engine, name, job.cache)))
        planned = _mounts(job, scratch)
        _create(engine, name, job, image, planned, scratch)
        if engine.podman:
            fix = f"the container cannot start: check that the image has {job.command[0]}, and runs by hand"
            ask(engine.program, "init", name, fix=fix)
        container = _inspect(engine, "container", name, fix="the container is gone: try again")
        _refuse_strays(container, planned)
        if job.profile.limits.memory is not None and "memory" not in engine.controllers:
            _limit_data(container["State"]["Pid"], job.profile.limits.memory)
        if job.egress:
            stack.enter_context(_bridge(container["State"]["Pid"], job.egress))
        # A first process ignores the signals that it does not handle, so they are left to end the client.
        attach = ("--sig-proxy=false", "--detach-keys=") if engine.podman else ()
        client = (engine.program, "start", "--attach", "--interactive", *attach, name)
        yield Launch(("/bin/sh", "-c", _CLIENT, str(scratch / "client"), *client), dict(os.environ))


@contextmanager
def _watched(engine: Engine, name: str, cache: Path) -> Iterator[str]:
    """Makes a private folder. It and the container are removed however this process ends."""
    remove = (engine.program, "rm", "--force", "--volumes", *(["--time=0"] if engine.podman else []), name)
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = tempfile.mkdtemp(prefix="container-", dir=cache)
    os.mkfifo(Path(scratch, "client"))
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, scratch, *remove],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield scratch


def _inspect(engine: Engine, kind: str, name: str, fix: str) -> Any:
    return json.loads(ask(engine.program, kind, "inspect", "--", name, fix=fix))[0]


def _image(engine: Engine, name: str) -> Any:
    fix = f"the image {name} is not here, and a sandbox never pulls: run `{Path(engine.program).name} pull`"
    image = _inspect(engine, "image", name, fix=f"{fix} or build it")
    if not engine.podman and image["Config"].get("Volumes"):
        raise SandboxError(f"docker would give {name} writable volumes: use podman, or an image with none")
    return image


def _create(engine: Engine, name: str, job: Job, image: Any, planned: list[Mount], scratch: Path) -> None:
    variables, env = options.variables(engine, _environment(job, image), scratch)
    memory = job.profile.limits.memory
    ask(
        engine.program,
        *("create", f"--name={name}", f"--workdir={mounts.workdir(job)}", *variables),
        *options.hardening(engine, scratch),
        *options.limits(engine, job.profile.limits),
        *(mounts.argument(each, podman=engine.podman, size=memory) for each in planned),
        *(image["Id"], *job.command),
        env=env,
        fix="the container cannot be made: check the profile's paths and limits",
    )
    (scratch / "env").unlink()


def _environment(job: Job, image: Any) -> dict[str, str]:
    """Returns the container's environment.

    The image's PATH beats the job's, which names the host's folders.
    """
    built_in = dict(each.partition("=")[::2] for each in image["Config"].get("Env") or ())
    path = built_in.get("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
    env = {**built_in, **job.env, "HOME": str(home_of(job)), "PATH": path}
    return env | proxy_variables() if job.egress else env


def _mounts(job: Job, scratch: Path) -> list[Mount]:
    (scratch / "blank").touch()
    found = mounts.mounts(job, scratch / "blank")
    if job.egress:
        found.append(Mount(AUTHORITIES, job.egress.certificates, writable=False))
    return found


def _limit_data(pid: int, memory: int) -> None:
    """Limits the memory of the container's process.

    Not through `--ulimit`, which would bind the runtime while it is still setting the container up.
    """
    if sys.platform == "linux":
        resource.prlimit(pid, resource.RLIMIT_DATA, (memory, memory))


def _refuse_strays(container: Any, planned: list[Mount]) -> None:
    """Refuses a container that has mounts which we did not plan.

    The engine's settings can add volumes to every container, and no option takes them away.
    """
    for mount in container["Mounts"]:
        if not any(Path(mount["Destination"]) == each.target for each in planned):
            stray = mount["Source"]
            raise SandboxError(f"the engine shares {stray} with every container: take it out of its settings")


@contextmanager
def _bridge(pid: int, egress: Egress) -> Iterator[None]:
    script = Path(__file__).with_name("bridge.py")
    with subprocess.Popen(
        [sys.executable, "-I", "-S", script, str(pid), str(PROXY_PORT), egress.socket],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as bridge:
        if bridge.stdout and (said := bridge.stdout.readline()) != b"\n":
            why = said.decode(errors="replace").strip()
            raise SandboxError(f"cannot join the container's network: use the runtime runc or crun ({why})")
        yield
