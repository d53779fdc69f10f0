"""A real client, a scratch user and a scripted model, together where there is only loopback."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from support.agent_clients import API_KEY, Client
from support.loopback import Loopback
from support.model import Model
from support.model_apis import ToolCall
from support.programs import require
from support.rpc import Json
from support.terminal import Terminal
from support.user import GATEWRIGHT, User

PATIENCE = 180
PROMPT = "Carry on with the shop."


class Step(NamedTuple):
    """A call, and what should come of it."""

    call: ToolCall
    told: str
    """Part of what the model gets back."""
    verdict: str = "allow"
    rule: str | None = None


class Rig:
    """`command` starts the client, and may be replaced by one that confines it."""

    def __init__(
        self, client: Client, user: User, loopback: Loopback, model: Model, cleanup: ExitStack
    ) -> None:
        self.client = client
        self.user = user
        self.model = model
        self.command = [require(client.program)]
        self._loopback = loopback
        self._cleanup = cleanup
        scratch = user.root / "tmp"
        scratch.mkdir()
        # The gateway's home is the default one, as for a new user.
        user.state = user.home / ".local/share/gatewright"
        del user.env["GATEWRIGHT_HOME"]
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

    def start(self, *command: str) -> subprocess.Popen[str]:
        """Leave a command running inside. It ends with the rig."""
        inside = [*self._loopback.prefix(self.user.work), *command]
        process = subprocess.Popen(
            inside, env=self.user.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        )
        return self._cleanup.enter_context(process)

    def gatewright(self, *arguments: str) -> str:
        """What a command prints. It must succeed."""
        done = self.run(*GATEWRIGHT, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def turn(
        self,
        calls: Sequence[ToolCall],
        prompt: str = PROMPT,
        resume: bool = False,
        delegated: Sequence[ToolCall] = (),
    ) -> list[str]:
        """Run the client once, while the model makes these calls. Returns what the model got for each."""
        self.model.play(prompt, calls, delegated)
        arguments = self.client.resume if resume else self.client.start
        done = self.run(*self.command, *arguments, prompt)
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(self.model.agent.results) == len(calls), done.stdout + done.stderr
        return self.model.agent.results

    def in_terminal(self, calls: Sequence[ToolCall], *arguments: str) -> Terminal:
        """Start the client as a person does, with the prompt after these arguments. It ends with the rig."""
        self.model.play(PROMPT, calls)
        inside = [*self._loopback.prefix(self.user.work), require("setsid"), "--ctty", "--wait"]
        terminal = Terminal([*inside, *self.command, *arguments, PROMPT], self.user.env)
        self._cleanup.callback(terminal.close)
        return terminal

    def check(self, *steps: Step, resume: bool = False) -> list[Json]:
        """Run a turn, and hold each step to what the model got and to its receipts. Returns the decisions."""
        earlier = len(self.user.receipts("decision"))
        results = self.turn([step.call for step in steps], resume=resume)
        for step, result in zip(steps, results, strict=True):
            assert step.told in result, f"{step.call} gave: {result}"

        decisions = self.user.receipts("decision")[earlier:]
        ended = {result["decision"] for result in self.user.receipts("result")}
        assert len(decisions) == len(steps), f"Each call should be judged once: {decisions}"
        for step, decision in zip(steps, decisions, strict=True):
            assert decision["verdict"] == step.verdict, decision
            assert step.rule is None or step.rule in decision["rules"], decision
            assert (decision["seq"] in ended) == (step.verdict == "allow"), decision
        return decisions


def answer_first_questions(user: User) -> None:
    """As each client records that a person has been through them."""
    claude = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
        "projects": {str(user.work): {"hasTrustDialogAccepted": True}},
    }
    user.write(".claude.json", json.dumps(claude))
    user.write(".copilot/config.json", json.dumps({"trustedFolders": [str(user.work)]}))


@contextmanager
def rigged(client: Client, user: User) -> Iterator[Rig]:
    require(client.program)
    with (
        ExitStack() as cleanup,  # once all that ran inside has ended
        Loopback(require("unshare"), require("nsenter"), require("ip")) as loopback,
        Model(loopback.listener) as model,
    ):
        yield Rig(client, user, loopback, model, cleanup)
