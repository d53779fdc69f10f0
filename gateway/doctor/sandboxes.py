"""Which sandbox back ends this machine has. Having none is not a fault."""

import importlib.util
import shutil
import subprocess
from collections.abc import Iterator

from gateway.doctor.note import Note, info

_TRIAL = ("--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "/bin/sh", "-c", ":")


def back_ends() -> Iterator[Note]:
    yield _bubblewrap()
    engine = next(filter(shutil.which, ("podman", "docker")), None)
    yield info(f"{engine} is on the PATH" if engine else "neither podman nor docker is on the PATH")
    yield info(f"wasmtime is {'' if importlib.util.find_spec('wasmtime') else 'not '}installed")


def _bubblewrap() -> Note:
    """Containers and AppArmor can forbid what it needs, so only running it tells."""
    if not (program := shutil.which("bwrap")):
        return info("bubblewrap is not installed")
    try:
        trial = subprocess.run([program, *_TRIAL], env={}, input=b"", capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        return info(f"bubblewrap does not run: {error}")
    if trial.returncode:
        why = trial.stderr.decode(errors="replace").strip()
        return info(f"bubblewrap does not run: {why}", "Allow unprivileged user namespaces.")
    return info("bubblewrap runs")
