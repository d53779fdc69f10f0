"""A folder to write Rego in, the real `opa`, and its server on loopback."""

import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from gatewright.policies import Call, Policy, Session, UndecidableError
from support.programs import require
from support.wire import wait_until


class Desk:
    def __init__(self, path, cleanup):
        self.path, self.home, self._cleanup = path, path / "state", cleanup

    def write(self, name, content):
        (file := self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def load(self, body, name="policy.yaml"):
        return Policy(str(self.write(name, f"version: 1\n{body}\n")), self.home)

    def embedded(self, rules, more=""):
        self.write("extra.rego", f"package gatewright\n{rules}\n")
        return self.load(f"default: allow\nrego: [extra.rego]\n{more}")

    def bundled(self, rules, *entrypoints):
        (source := self.path / "source").mkdir(exist_ok=True)
        (source / "extra.rego").write_text(f"package gatewright\n{rules}\n")
        (source / "data.json").write_text('{"frozen": ["prod"]}')
        entries = [f"-e{entry}" for entry in entrypoints or ["gatewright"]]
        subprocess.run(
            ["opa", "build", "-t", "wasm", *entries, "-o", "b.tar.gz", "source"], cwd=self.path, check=True
        )
        return self.load("default: allow\nrego: [b.tar.gz]")

    def remote(self, rules, package="gatewright"):
        file = self.write("served.rego", f"package {package}\n{rules}\n")
        with socket.create_server(("127.0.0.1", 0)) as spare:
            address = spare.getsockname()
        command = ["opa", "run", "--server", "--skip-version-check", f"--addr=127.0.0.1:{address[1]}", file]
        self.server = self._cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self._cleanup.callback(self.server.kill)
        wait_until(lambda: _listens(address))
        return self.load(f"default: allow\nrego: [{{url: 'http://127.0.0.1:{address[1]}', timeout: 20s}}]")

    @staticmethod
    def decide(policy, arguments, tool="deploy", session=None):
        return policy.decide(policy.reduce(Call("tools/call", "ops", tool, arguments)), session or Session())

    def rules(self, policy, **arguments):
        try:
            return list(self.decide(policy, arguments).rules)
        except UndecidableError:
            return "error"


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@pytest.fixture
def desk(tmp_path: Path):
    require("opa")
    with ExitStack() as cleanup:
        yield Desk(tmp_path, cleanup)
