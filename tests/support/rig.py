"""A real client, a scratch user and a scripted model, together where there is only loopback."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from support.agent_clients import Client
from support.loopback import Loopback
from support.model import Model
from support.model_apis import ToolCall
from support.programs import require
from support.user import GATEWRIGHT, User

PATIENCE = 90


class Rig:
    """`command` starts the client, and may be replaced by one that confines it."""

    def __init__(self, client: Client, user: User, loopback: Loopback, model: Model) -> None:
        self.client = client
        self.user = user
        self.model = model
        self.command = [require(client.program)]
        self._loopback = loopback
        scratch = user.root / "tmp"
        scratch.mkdir()
        user.env |= {"SHELL": require("bash"), "TMPDIR": str(scratch), **client.environment(model.url)}

    def configure(self, **servers: list[str]) -> None:
        """Write the settings that the client has before Gatewright comes."""
        for name, content in self.client.settings(self.model.url, servers).items():
            self.user.write(name, content)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """Run any command inside, in the user's working folder."""
        return subprocess.run(
            [*self._loopback.prefix(self.user.work), *command],
            env=self.user.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def gatewright(self, *arguments: str) -> str:
        """What a command prints. It must succeed."""
        done = self.run(*GATEWRIGHT, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def turn(self, calls: Sequence[ToolCall], prompt: str = "Carry on.", resume: bool = False) -> list[str]:
        """Run the client once, while the model makes these calls. Returns what the model got for each."""
        self.model.play(calls)
        arguments = self.client.resume if resume else self.client.start
        done = self.run(*self.command, *arguments, prompt)
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(self.model.results) == len(calls), done.stdout + done.stderr
        return self.model.results


@contextmanager
def rigged(client: Client, user: User) -> Iterator[Rig]:
    require(client.program)
    with (
        Loopback(require("unshare"), require("nsenter"), require("ip")) as loopback,
        Model(loopback.listener) as model,
    ):
        yield Rig(client, user, loopback, model)
