"""No test can use an outside program without declaring it."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support.programs import CHECKOUT, require

# curl stands for any program that the system has.
LOOK_OFF_THE_PATH = "import shutil; print(shutil.which('curl', path='/usr/local/bin:/usr/bin:/bin'))"


@pytest.fixture
def run_tests(tmp_path):
    """Runs a test file on a machine whose only `chromium` is a script, and returns each test's outcome."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/chromium").write_text("#!/bin/sh\n")
    (tmp_path / "bin/chromium").chmod(0o755)

    def run(source, **env):
        imports = "import subprocess, pytest\nfrom support.programs import INSTALL_HINTS, require\n"
        (tmp_path / "test_it.py").write_text(imports + source)
        env["PATH"] = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
        env["PYTHONPATH"] = str(CHECKOUT / "tests")
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        command = [sys.executable, "-m", "pytest", "-p", "support.programs", "--verbose"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return dict(re.findall(r"^test_it.py::test_(\w+) ([A-Z]+)", done.stdout, re.MULTILINE))

    return run


def test_a_declaration_holds_for_its_own_test_or_for_those_that_use_its_fixture(run_tests):
    source = """
def use(): subprocess.run("chromium", shell=True, check=True)
@pytest.fixture(scope="session")
def shared(): require("chromium")

def test_before(): use()
def test_declared(): require("chromium"); use()
def test_after(): use()
def test_first_user(shared): use()
def test_between(): use()
def test_second_user(shared): use()
"""
    assert run_tests(source) == {
        "before": "FAILED",
        "declared": "PASSED",
        "after": "FAILED",
        "first_user": "PASSED",
        "between": "FAILED",
        "second_user": "PASSED",
    }


@pytest.mark.parametrize(("env", "outcome"), [({}, "SKIPPED"), ({"CI": "true"}, "FAILED")])
def test_a_missing_program_skips_the_test_but_fails_it_in_ci(run_tests, env, outcome):
    source = "def test_it(): INSTALL_HINTS['no-such-program'] = 'a hint'; require('no-such-program')"
    assert run_tests(source, **env) == {"it": outcome}


def test_a_child_process_that_looks_beyond_the_path_finds_only_what_is_declared(user):
    def look():
        return subprocess.check_output([sys.executable, "-c", LOOK_OFF_THE_PATH], env=user.env, text=True)

    assert look() == "None\n"
    require("curl")
    assert look().endswith("/curl\n")


def test_an_undeclared_program_cannot_be_started_by_its_path_or_from_another_path(tmp_path):
    folder = tmp_path / ".tools/opa/bin"
    folder.mkdir(parents=True)
    (folder / "opa").write_text("#!/bin/sh\n")
    (folder / "opa").chmod(0o755)

    assert shutil.which(folder / "opa") is None
    with pytest.raises(FileNotFoundError, match="has not declared"):
        subprocess.run([folder / "opa"])
    with pytest.raises(FileNotFoundError, match="has not declared"):
        subprocess.run(["opa"], env={"PATH": str(folder)})


def test_no_test_looks_for_a_program_by_hand():
    """It could skip itself, where CI would not see it, or give a shell a folder of undeclared programs."""
    by_hand = re.compile(r"""\.tools/|skipif\(.*which\(|which\(.*skip\(|^\w+ = .*which\(""", re.MULTILINE)
    found = [file.name for file in CHECKOUT.glob("tests/**/*.py") if by_hand.search(file.read_text())]
    assert sorted(found) == ["programs.py", "test_outside_programs.py", "undeclared.py"]
