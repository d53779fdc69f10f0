"""A scratch user, with a home, a working folder and gateway state of their own."""

import itertools
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from support.rpc import Json
from support.wire import PATIENCE, Peer, Wire

GATEWRIGHT = [sys.executable, "-P", "-m", "gatewright"]
_HANDOVER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("handover.py"))]


class User:
    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._numbers = itertools.count()
        # Not pytest's tmp_path, which is too long for the address of a Unix socket on macOS.
        self.root = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gw"))).resolve()
        self.home, self.state = self.root / "home", self.root / "state"
        self.work = self.home / "work"
        self.work.mkdir(parents=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "GATEWRIGHT_HOME": str(self.state),
        }
        if "PYTHONPATH" in os.environ:  # which hides the programs that the test has not declared
            self.env["PYTHONPATH"] = os.environ["PYTHONPATH"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def write(self, name: str, content: str) -> Path:
        """Make a file under the user's home."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    def policy(self, body: str) -> Path:
        return self.write(f"policy-{next(self._numbers)}.yaml", f"version: 1\n{body}")

    def cli(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        """Run a `gatewright` command to its end."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = [*GATEWRIGHT, *arguments]
        done = subprocess.run(
            command, env=self.env, cwd=self.work, capture_output=True, text=True, timeout=PATIENCE, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(
        self, *arguments: str | Path, via: Sequence[str] = (), **options: Any
    ) -> subprocess.Popen[bytes]:
        """Start a `gatewright` command, which is stopped when the test ends."""
        with (self.root / "stderr").open("ab") as log:
            options.setdefault("stderr", log)
            process = subprocess.Popen(
                [*via, *GATEWRIGHT, *arguments], env=self.env, cwd=self.work, **options
            )
        self._cleanup.callback(_stop, process)
        return process

    def wrap(
        self, *flags: str | Path, policy: str | None = None, launcher: Sequence[str] = (), **options: Any
    ) -> Wire:
        """Start `gatewright run FLAGS`. `policy` is a file's body; `launcher` prefixes the server."""
        if policy is not None:
            flags = (*flags, "--policy", self.policy(policy))
        address = str(self.root / f"socket-{next(self._numbers)}")
        (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen()
            server = [*launcher, *_HANDOVER, address]
            gateway = self.start("run", *flags, "--", *server, stdin=stdin, stdout=stdout, **options)
            os.close(stdin)
            os.close(stdout)
            # `replies` becomes readable if the gateway exits instead.
            ready, _, _ = select.select([listener.fileno(), replies], [], [], PATIENCE)
            assert listener.fileno() in ready, self.stderr()
            wire = Wire(gateway, Peer(replies, requests), listener.accept()[0])
        self._cleanup.callback(wire.close)
        return wire

    def stderr(self) -> str:
        """What the started commands and their servers have written there so far."""
        return (self.root / "stderr").read_text(encoding="utf-8", errors="replace")

    def receipts(self, kind: str | None = None) -> list[Json]:
        """The log's complete lines, in order."""
        segments = sorted(self.state.glob("receipts/*.jsonl"))
        records = [json.loads(line) for path in segments for line in path.read_bytes().split(b"\n")[:-1]]
        return [record for record in records if kind is None or record["kind"] == kind]


def _stop(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.terminate()
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()
