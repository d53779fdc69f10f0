import os

import pytest

from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.gate.secrets import local
from support.secret_project import ACME, FILES, GITHUB, Agent
from support.user import User


@pytest.fixture(scope="module")
def new_agent():
    with User() as user, pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name != "PATH":
                patch.delenv(name)
        patch.setenv("HOME", str(user.work.parent))
        patch.setenv("GATEWRIGHT_HOME", user.env["GATEWRIGHT_HOME"])
        patch.setenv("GATEWRIGHT_UNDO", "0")
        patch.setenv("GITHUB_TOKEN", GITHUB)
        patch.setenv("ACME_API_KEY", ACME)
        local.in_environment.cache_clear()
        local.in_environment()  # before pytest adds a test's id, which may hold a password
        with Gates(None) as gates:
            first = Agent(gates, user)
            first.write(FILES)
            first.git("init", "-b", "main")
            first.git("add", "-A")
            first.git("commit", "-m", "Work")
            yield lambda: Agent(gates, user)
    local.in_environment.cache_clear()


@pytest.fixture
def agent(new_agent):
    return new_agent()
