"""Runs the `tests:` of each policy in `cases/` and `golden/`, in the home that `conftest.py` lays out."""

import functools
import shutil
from pathlib import Path

import pytest

from gatewright.gateway.workbench.failures import account
from gatewright.gateway.workbench.testing import Runner
from gatewright.policies import Sources
from gatewright.policies.language.cases import read_tests
from gatewright.policies.language.loader import load_rulebook

HERE = Path(__file__).parent
FILES = sorted([*HERE.glob("cases/*.yaml"), *HERE.glob("golden/*.yaml")])
CASES = [
    pytest.param(file, case, id=f"{file.stem}: {case.name}")
    for file in FILES
    for case in read_tests(load_rulebook(str(file), Sources()).tests)
]


@functools.cache
def runner(home, file):
    copy = home.write(f"policies/{file.name}", file.read_bytes())
    for program in file.parent.glob("*.lp"):
        shutil.copy(program, copy.parent)
    return Runner(home.load(copy), "ada", [str(home.work)])


@pytest.mark.parametrize(("file", "case"), CASES)
def test_the_verdict_is_the_expected_one(home, file, case):
    trial = runner(home, file).run(case)

    assert trial.passed, "\n".join(account(trial))
