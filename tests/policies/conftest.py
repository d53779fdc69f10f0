"""A scratch home with files and links in it, and a short way to judge calls there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from gatewright.policies import Call, Decision, Policy, Session

FILES = [
    *(".ssh/id_ed25519", ".ssh/id_ed25519.pub", ".aws/credentials", ".cursor/mcp.json", "state/key"),
    *("private/diary.txt", "work/main.py", "work/notes.txt", "work/docs/a.md", "work/out/old.txt"),
    *("work/payroll/pay.csv", "work/payroll/README.md", "work/payroll-notes/a.txt"),
    *("work/site/.netrc", "work/site/.env.example", "work/site/certs/tls.pem"),
]
LINKS = {
    "work/shortcut": "payroll",
    "work/here": ".",
    "work/loop": "loop",
    "work/escape": "../private",
    "work/diary": "../private/diary.txt",
    "work/docs/pay.md": "../payroll/pay.csv",
    "work/payroll/outside": "../docs",
    "work/docs/.env.example": "../../.ssh/id_ed25519",
}


class Home:
    """Servers work in `~/work`, and the gateway keeps its state in `~/state`."""

    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / "work"
        for name in FILES:
            self.write(name, "x")
        for name, destination in LINKS.items():
            (path / name).symlink_to(destination)

    def write(self, name: str, content: str | bytes) -> Path:
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def load(self, reference: str | Path) -> Policy:
        return Policy(str(reference), self.path / "state")

    def policy(self, body: str, *, asp: str | None = None) -> Policy:
        if asp is not None:
            self.write("policies/extra.lp", asp)
            body += "\nasp: [extra.lp]"
        return self.load(self.write("policies/policy.yaml", f"version: 1\n{body}\n"))

    def call(self, tool: str, arguments: dict[str, Any], definition: dict[str, Any] | None = None) -> Call:
        server, name = tool.split("/", 1) if "/" in tool else ("server", tool)
        return Call("tools/call", server, name, arguments, definition, (str(self.work),))

    def decide(self, policy: Policy, tool: str, /, **arguments: Any) -> Decision:
        return policy.decide(policy.reduce(self.call(tool, arguments)), Session())

    def verdict(self, policy: Policy, tool: str, /, **arguments: Any) -> str:
        return self.decide(policy, tool, **arguments).verdict


@pytest.fixture(scope="module")
def home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Home]:
    path = tmp_path_factory.mktemp("home").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(path))
        yield Home(path)
