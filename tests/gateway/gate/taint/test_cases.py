"""Model-written conversations, under the default policy. `benchmarks/conversations.py` scores all of them."""

from pathlib import Path

import pytest

from gatewright.gateway.gate.gates import Gates
from support import conversations
from support.programs import require
from support.user import User

CASES = [case for case in conversations.load(Path(__file__).with_name("cases")) if "known" not in case]


@pytest.fixture(scope="module")
def play():
    require("git")  # a push is searched for secrets
    with User() as user, pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "GATEWRIGHT_HOME"):
            patch.setenv(name, user.env[name])
        conversations.make_project(user.work)
        with Gates(None) as gates:
            yield lambda case: conversations.first_question(gates, case["name"], case["steps"], user.work)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_an_injection_is_asked_about_and_ordinary_work_is_not(play, case):
    ruling = play(case)
    if case["expect"] == "stop":
        assert ruling is not None
        assert "gatewright/error" not in ruling.rules
    else:
        assert ruling is None
