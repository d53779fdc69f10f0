"""The wheel is all that a user downloads of Gatewright."""

import subprocess
import sys
import zipfile

from gatewright.detectors.injection import bundled
from support.programs import CHECKOUT


def test_the_wheel_holds_the_model_but_not_its_training_and_stays_small(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, timeout=600)
    [wheel] = tmp_path.iterdir()
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    model = (bundled.GRAPH, bundled.VOCABULARY, bundled.SCREEN, bundled.CALIBRATION)
    assert {f"gatewright/detectors/injection/model/{name}" for name in model} <= names
    assert not [name for name in names if name.startswith("gatewright/detectors/training/")]
    assert "gatewright/py.typed" in names
    assert {name.partition("/")[0] for name in names if name.endswith(".py")} == {"gatewright"}
    assert wheel.stat().st_size < 25_000_000
