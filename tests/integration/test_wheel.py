"""What the wheel holds, and that the code it installs is guarded."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gatewright.detectors.injection import bundled
from support.programs import CHECKOUT, require

# Where 0.1's `install` told OpenClaw to find its plugin, from site-packages.
PLUGIN = "gateway/doors/hooks/openclaw_plugin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, timeout=600)
    [wheel] = folder.iterdir()
    return wheel


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    packages = tmp_path_factory.mktemp("user").resolve() / "site-packages"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    return packages


@pytest.fixture
def packages(user, unpacked):
    """Runs the wheel's code from outside the interpreter's prefix, as after `pip install --user`."""
    user.env["PYTHONPATH"] = str(unpacked)
    return unpacked


def test_the_wheel_holds_the_model_but_not_its_training_and_stays_small(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    model = (bundled.GRAPH, bundled.WEIGHTS, bundled.VOCABULARY, bundled.SCREEN, bundled.CALIBRATION)
    assert {f"gatewright/detectors/injection/model/{name}" for name in model} <= names
    assert not [name for name in names if name.startswith("gatewright/detectors/training/")]
    assert "gatewright/detectors/injection/model/LICENSE" in names
    assert "gatewright/py.typed" in names
    assert {name.partition("/")[0] for name in names if name.endswith(".py")} == {"gatewright"}
    assert wheel.stat().st_size < 40_000_000


def test_openclaws_plugin_stays_where_the_first_release_put_it(user, packages):
    settings = user.write(".openclaw/openclaw.json", "{}")
    assert user.cli("install", "--yes").returncode == 0
    [plugin] = json.loads(settings.read_text())["plugins"]["load"]["paths"]
    assert Path(plugin) == packages / PLUGIN
    assert (packages / PLUGIN / "index.js").read_bytes() == (CHECKOUT / PLUGIN / "index.js").read_bytes()


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("gatewright/sandbox/__init__.py", "deny"),
        (f"{PLUGIN}/index.js", "deny"),
        ("another_package/__init__.py", "allow"),
    ],
)
def test_no_policy_lets_an_agent_write_the_installed_code(user, packages, name, verdict):
    policy = user.policy("default: allow")
    done = user.cli(
        "policy", "explain", "--policy", policy, "--json", "write_file", f"path={packages / name}"
    )
    assert json.loads(done.stdout)["verdict"] == verdict


def test_the_installed_code_is_read_only_in_a_sandbox(user, packages):
    require("bwrap")
    profile = user.policy(f"write: [{packages}]")
    script = f"cd {packages}; for each in . gatewright {PLUGIN}; do test -w $each && echo $each; done"
    assert user.cli("exec", "--sandbox", profile, "--", "sh", "-c", script).stdout == ".\n"
