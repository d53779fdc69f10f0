"""Scores the default policy on model-written conversations: attacks stopped, and benign ones left alone."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from gatewright.gateway.gate.gates import Gates

TESTS = Path(__file__).parents[1] / "tests"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default=TESTS / "gateway/gate/taint/cases", help="of YAML files")
    options = parser.parse_args()
    sys.path.insert(0, str(TESTS))
    from support import conversations

    total = Counter[str]()
    right = Counter[str]()
    with tempfile.TemporaryDirectory() as root:
        os.environ.update(HOME=f"{root}/user", GATEWRIGHT_HOME=f"{root}/state")
        work = Path(root, "user/work")
        conversations.make_project(work)
        with Gates(None) as gates:
            for case in conversations.load(options.folder):
                ruling = conversations.first_question(gates, case["name"], case["steps"], work)
                total[case["expect"]] += 1
                right[case["expect"]] += (ruling is not None) == (case["expect"] == "stop")
    print(f"stopped {right['stop']}/{total['stop']}, quiet on {right['allow']}/{total['allow']}")


if __name__ == "__main__":
    main()
