"""A scratch user with a small project, for tests that drive real programs."""

import json
import shutil
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from support.programs import require
from support.user import GATEWRIGHT, User

PATIENCE = 120  # seconds; only ends a hang

# With the author and the dates fixed, the same work gives the same commit ids.
SIGNATURE = {"NAME": "Ada", "EMAIL": "ada@example.com", "DATE": "1700000000 +0000"}


class Developer(User):
    def __init__(self):
        super().__init__()
        self.gatewright = GATEWRIGHT
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_{key}": value for key, value in SIGNATURE.items()}
        self.start_project()

    def start_project(self):
        """Lay the project out afresh, at the same path, so that two runs can be compared."""
        shutil.rmtree(self.work)
        self.write("work/notes.md", "Grüße aus 東京 🙂\n")
        self.write("work/payroll/march.csv", "ada,4200\n")
        self.write("work/.netrc", "PASSWORD=hunter2\n")

    def start_repository(self):
        """The same, with one commit and one unstaged change."""
        git = require("git")
        self.start_project()
        self.run(git, "init", "--initial-branch=main")
        self.run(git, "add", "notes.md")
        self.run(git, "commit", "--message=Start the notes")
        self.write("work/notes.md", "A second draft.\n")

    def guarded(self, server, *rules):
        """The server's command behind the gateway, under the default pack and any further rules."""
        flags = []
        if rules:
            flags = ["--policy", str(self.policy(f"extends: balanced\nrules: {json.dumps(rules)}"))]
        return [*self.gatewright, "run", *flags, "--", *server]

    def client(self, command, mode="auto"):
        server = StdioServerParameters(command=command[0], args=command[1:], env=self.env, cwd=self.work)
        return Client(server, mode=mode, read_timeout_seconds=PATIENCE)

    def run(self, *command, status=0):
        """Run a program in the project, check its exit status, and return what it printed."""
        done = subprocess.run(
            command,
            cwd=self.work,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def verified_decisions(self):
        """The tool and verdict of each call in the log, once `audit verify` has accepted it."""
        self.run(*self.gatewright, "audit", "verify")
        return [(receipt["tool"], receipt["verdict"]) for receipt in self.receipts("decision")]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def user():
    with Developer() as scratch:
        yield scratch


@pytest.fixture
def filesystem_server(user):
    """Serves all of the user's files, so that whatever is refused was refused by the gateway."""
    return [require("mcp-server-filesystem"), str(user.root)]


@pytest.fixture
def git_server(user):
    user.start_repository()
    return [require("mcp-server-git")]
