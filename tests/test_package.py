"""The one import package, and the names that it and its libraries offer."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import gatewright
from support.programs import CHECKOUT

FOLDERS = ("audit", "detectors", "gateway", "policies", "sandbox")


@pytest.mark.parametrize("library", ["audit", "detectors", "policies", "sandbox"])
def test_a_library_offers_at_run_time_what_it_offers_to_the_type_checker(library):
    package = importlib.import_module(f"gatewright.{library}")
    tree = ast.parse(Path(package.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    for node in imports:
        module = importlib.import_module(node.module)
        for alias in node.names:
            assert getattr(package, alias.name) is getattr(module, alias.name)
    assert not hasattr(package, "misspelt")


def test_a_users_own_modules_may_have_the_names_of_ours(tmp_path):
    for name in FOLDERS:
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a module of the user was imported')")
    script = tmp_path / "agent.py"
    script.write_text(
        "from gatewright import Gatekeeper\n"
        "with Gatekeeper('s') as keeper:\n"
        "    print(keeper.check('add', {'a': 1}).report('2'))\n"
    )
    environment = {"GATEWRIGHT_HOME": str(tmp_path / "home")}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2\n", "")


def test_every_exception_descends_from_the_root_one():
    builtin = {"Exception", "LookupError", "OSError", "RuntimeError", "ValueError"}
    sources = [path for folder in FOLDERS for path in (CHECKOUT / folder).rglob("*.py")]
    strays = []
    for path in sources:
        if path.name == "worker.py":  # a script, which imports nothing of ours
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ClassDef):
                bases = {ast.unparse(base) for base in node.bases}
                if bases & builtin and "GatewrightError" not in bases:
                    strays.append(node.name)
    assert strays == []
    assert issubclass(gatewright.Refused, gatewright.GatewrightError)
    assert issubclass(gatewright.UsageError, gatewright.GatewrightError)
