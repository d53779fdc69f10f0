"""Runs the door as a child process on a private Unix socket, for as long as a sandbox needs it."""

import os
import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from gatewright.errors import UsageError
from gatewright.gateway.confinement.jobs import Confinement
from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.hosts import Hosts
from gatewright.gateway.doors.egress.model.apis import ModelApi
from gatewright.gateway.doors.egress.orders import READY, Orders, require_mitmproxy
from gatewright.gateway.doors.egress.secrets import Secret, placeholder
from gatewright.gateway.doors.egress.sources import ProjectNetwork
from gatewright.gateway.system import diagnostics, settings
from gatewright.gateway.telemetry import egress_counts
from gatewright.sandbox import Egress

START_SECONDS = 60
STOP_SECONDS = 15
MAX_FOLDER_LENGTH = 72  # a socket's whole path must fit in 104 bytes

_CHILD = "gatewright.gateway.doors.egress.child"


@contextmanager
def open_egress(
    confinement: Confinement,
    models: Sequence[ModelApi] = (),
    *,
    wait: bool = True,
    project: ProjectNetwork | None = None,
) -> Iterator[tuple[Egress, Mapping[str, str]]]:
    """Runs a door.

    Yields its socket, and a placeholder for each of the profile's secrets. Raises `UsageError`.
    Unless it is to `wait` for the door, the program starts beside it, and its first connections queue.
    """
    profile = confinement.profile
    require_mitmproxy()
    Hosts(profile.network)  # only to reject a bad entry before the child starts
    secrets = tuple(_secret(name, hosts, confinement.environ) for name, hosts in profile.secrets.items())
    orders = Orders(
        confinement.policy,
        confinement.session,
        confinement.server,
        confinement.caller,
        profile.network,
        secrets,
        models=tuple(models),
        project=project,
    )
    with socket_folder() as folder:
        java_trust = folder / "ca.p12"
        egress = Egress(folder / "socket", folder / "ca.pem", java_trust)
        with _child(orders, egress) as child:
            authority = Authority(settings.make_home() / "egress")
            egress.certificates.write_bytes(authority.pem)
            java_trust.write_bytes(authority.java_trust_store())
            if wait:
                _await_ready(child)
            yield egress, {secret.name: placeholder(secret.name) for secret in secrets}


def _secret(name: str, hosts: tuple[str, ...], values: Mapping[str, str]) -> Secret:
    if not values.get(name):
        raise UsageError(f"the profile lists the secret {name}, but that variable is not set")
    Hosts(hosts)  # only to reject a bad entry
    return Secret(name, os.fsencode(values[name]), hosts)


@contextmanager
def socket_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="door-", dir=_parent_folder()) as folder:
        yield Path(folder)


def _parent_folder() -> str:
    """Where to put the socket.

    The home comes first, since no sandbox sees it: one that is given /tmp could use another's door.
    """
    folders = (str(settings.make_home()), os.environ.get("XDG_RUNTIME_DIR", ""), tempfile.gettempdir())
    usable = (f for f in folders if len(os.fsencode(f)) <= MAX_FOLDER_LENGTH and os.access(f, os.W_OK))
    return next(usable, "/tmp")


@contextmanager
def _child(orders: Orders, egress: Egress) -> Iterator[subprocess.Popen[bytes]]:
    """Runs the child. It ends when its input does, so it cannot outlive this process, however that ends."""
    process = _spawn(orders, egress)
    assert process.stdin
    assert process.stdout
    try:
        with suppress(BrokenPipeError):
            process.stdin.write(msgspec.json.encode(orders) + b"\n")
            process.stdin.flush()
        yield process
        status = process.poll()
    finally:
        process.terminate()  # a forked copy of this process could be holding the input open
        with suppress(BrokenPipeError):
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        process.kill()
        process.wait()
        with process.stdout:
            output = process.stdout.read().removeprefix(READY)
    if status or output:
        cause = _cause(process, output)
        diagnostics.warn("the egress door ended early, which left the program no network", cause=cause)


def _spawn(orders: Orders, egress: Egress) -> subprocess.Popen[bytes]:
    """Only the child keeps the socket open, so that connections fail and do not hang if it ends."""
    names = {secret.name for secret in orders.secrets}
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(egress.socket))
        egress.socket.chmod(0o600)
        listener.listen(socket.SOMAXCONN)
        return subprocess.Popen(
            [sys.executable, "-P", "-m", _CHILD, str(listener.fileno()), egress.socket, egress.certificates],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name not in names},
            pass_fds=(listener.fileno(), *egress_counts.descriptors()),
            start_new_session=True,  # Ctrl-C is for the confined program, which may still need its network
        )


def _await_ready(process: subprocess.Popen[bytes]) -> None:
    assert process.stdout
    if not select.select([process.stdout], [], [], START_SECONDS)[0]:
        raise UsageError(f"the egress door did not start within {START_SECONDS} seconds")
    answer = process.stdout.readline()
    if answer != READY:
        raise UsageError(_cause(process, answer + process.stdout.read()))


def _cause(process: subprocess.Popen[bytes], output: bytes) -> str:
    return output.decode(errors="replace").strip() or f"the egress door exited with status {process.wait()}"
