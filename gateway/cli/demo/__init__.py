"""`gatewright demo`: a scripted session through a real gateway. The script is in `scenes.py`."""

import argparse
import sys
import tempfile
from pathlib import Path

from gatewright.gateway.cli.demo.client import DemoError
from gatewright.gateway.cli.demo.scenes import SCENES
from gatewright.gateway.cli.demo.stage import Stage
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_demo)


def _demo(options: argparse.Namespace) -> int:
    print("Gatewright demo: real commands, run in a scratch folder (~ below) that is removed afterwards.")
    with tempfile.TemporaryDirectory(prefix="gatewright-demo-") as scratch:
        stage = Stage(Path(scratch).resolve())
        try:
            for number, (title, scene) in enumerate(SCENES.items(), start=1):
                stage.heading(f"{number}. {title}")
                scene(stage)
        except DemoError as error:
            print(f"gatewright: the demo went wrong: {visible(str(error))}", file=sys.stderr)
            return 1
        stage.heading("Next, put it in front of your own agents")
        stage.say("gatewright install")
    return 0
