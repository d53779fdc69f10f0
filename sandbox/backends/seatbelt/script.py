"""The shell script that runs first inside the sandbox: it furnishes the home, and starts the program.

Variables are set here, since anyone can read a command line, and the library adds some of its own.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from gatewright.sandbox.backends.seatbelt import library
from gatewright.sandbox.backends.seatbelt.access import Access, Scratch
from gatewright.sandbox.backends.seatbelt.ports import WayOut
from gatewright.sandbox.forwarding import proxy_variables
from gatewright.sandbox.job import Job
from gatewright.sandbox.paths import within
from gatewright.sandbox.runtime import SYSTEM_PATH, Runtime, home_of

# On Linux the sandbox has a loopback of its own, where the library's two ports have these numbers.
_LINUX_PROXY_PORT = 3128
_LINUX_FORWARDED_PORT = 1080


def flaw(job: Job) -> str | None:
    for name, value in job.env.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or "\0" in value:
            return f"a shell cannot set the variable {name!r}: take it out of `env`"
    return None


def write(job: Job, found: Runtime, access: Access, way_out: WayOut, scratch: Scratch) -> tuple[str, ...]:
    """Writes the script, and returns the command that runs it with an empty environment."""
    home = _home(job, access, scratch)
    env = {"PATH": found.search_path, **_toolchain_variables(found, access, scratch), **job.env}
    env |= {"HOME": str(home), "TMPDIR": str(scratch.temporary)}
    if job.egress:
        authorities = Path(shutil.copy(job.egress.certificates, scratch.own / "authorities.pem"))
        port = way_out.proxy_port if library.on_macos() else _LINUX_PROXY_PORT
        env |= proxy_variables(authorities, f"http://{way_out.credentials}@127.0.0.1:{port}")
    lines = ["set -e", f"PATH={os.pathsep.join(SYSTEM_PATH)}"]
    if not library.on_macos():
        lines += _linux_setup(job, access, way_out)
    if home != home_of(job):
        lines += _furnish(home, home_of(job), access)
    lines += [_line("cd", job.cwd), "unset OLDPWD"]
    lines += [_line("export", f"{name}={value}") for name, value in env.items()]
    lines.append(_line("exec", *found.command))
    script = scratch.own / "start.sh"
    script.write_bytes(os.fsencode("\n".join(lines)))
    return ("/usr/bin/env", "-i", "/bin/sh", str(script))


def _home(job: Job, access: Access, scratch: Scratch) -> Path:
    if job.home:
        return job.home.resolve()
    return home_of(job) if within(home_of(job).resolve(), access.readable) else scratch.home


def _toolchain_variables(found: Runtime, access: Access, scratch: Scratch) -> dict[str, str]:
    """Leaves out those that name the user's caches or anything else that is closed, so tools use the home."""
    kept = {}
    for name, value in found.env.items():
        path = Path(value)
        is_cache = any(within(cache, [path]) for cache in found.caches)
        real = path.resolve()
        is_open = within(real, access.readable) or any(within(part, [real]) for part in access.readable)
        if path in found.texts:
            kept[name] = str(scratch.own / path.name)
            Path(kept[name]).write_bytes(os.fsencode(found.texts[path]))
        elif not path.is_absolute() or (is_open and not is_cache):
            kept[name] = value
    return kept


def _furnish(home: Path, real_home: Path, access: Access) -> Iterator[str]:
    """Links what is open in the user's home into the one that stands in for it, so that `~/notes` works."""
    for place, cache in access.caches.items():
        yield _link(home / place.relative_to(real_home), cache)
    for path in (*access.readable, *access.links):
        if real_home.resolve() in path.parents and not within(path, [home]):
            yield _link(home / path.relative_to(real_home.resolve()), path)


def _linux_setup(job: Job, access: Access, way_out: WayOut) -> Iterator[str]:
    """On Linux a denied folder is an empty one, without the links that Seatbelt would leave in place."""
    for link, text in access.links.items():
        yield _link(link, text)
    yield _line("mkdir", "-p", job.cwd.resolve())
    if way_out.forwarded_port:
        listen = f"TCP-LISTEN:{way_out.forwarded_port},bind=127.0.0.1,fork,reuseaddr,backlog=128"
        relay = f"{library.PATIENT_SOCAT} {listen} TCP:127.0.0.1:{_LINUX_FORWARDED_PORT}"
        yield f"({relay} </dev/null >/dev/null 2>&1 &)"
        yield f"socat -u /dev/null TCP:127.0.0.1:{way_out.forwarded_port},retry=500,interval=0.01"


def _link(place: Path, target: Path | str) -> str:
    """Made inside, where what an earlier run left in a folder can lead nowhere."""
    making = f"{_line('mkdir', '-p', place.parent)} && {_line('ln', '-s', '--', target, place)}"
    there = f"{_line('test', '-e', place)} || {_line('test', '-L', place)}"
    return f"{there} || ({making}) 2>/dev/null || true"


def _line(*words: Path | str) -> str:
    return shlex.join(map(str, words))
