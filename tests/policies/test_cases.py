"""Runs the `tests:` of each policy in `cases/` and `golden/`, in the home that `conftest.py` lays out.

`expect` is the last call's verdict, and `rules`, where given, are the ids behind it.
"""

import functools
import shutil
from pathlib import Path

import pytest
import yaml

from policies import Call, Session

HERE = Path(__file__).parent
FILES = sorted([*HERE.glob("cases/*.yaml"), *HERE.glob("golden/*.yaml")])
CASES = [
    pytest.param(file, case, id=f"{file.stem}: {case['name']}")
    for file in FILES
    for case in yaml.safe_load(file.read_bytes())["tests"]
]


@functools.cache
def load(home, file):
    rules = file.read_text(encoding="utf-8").partition("\ntests:\n")[0]
    copy = home.write(f"policies/{file.name}", rules)
    for program in file.parent.glob("*.lp"):
        shutil.copy(program, copy.parent)
    return home.load(copy)


@pytest.mark.parametrize(("file", "case"), CASES)
def test_the_verdict_is_the_expected_one(home, file, case):
    policy, did = load(home, file), frozenset()

    for entry in case["calls"]:
        if "method" in entry:
            call = Call(entry["method"], "server", None, entry.get("args", {}), None, (str(home.work),))
        else:
            call = home.call(entry["tool"], entry.get("args", {}), entry.get("definition"))
        session = Session(case.get("principal", "ada"), case.get("task"), did=did)
        decision = policy.decide(policy.reduce(call), session)
        if decision.verdict == "allow":
            did |= {f"{call.server}/{call.tool}"}

    assert decision.verdict == case["expect"], decision
    assert list(decision.rules) == case.get("rules", list(decision.rules))
