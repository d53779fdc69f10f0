"""The long form of `tests/faults`, with the figures that each test measured."""

import argparse
import os
import sys
from pathlib import Path

import pytest


class Figures:
    def __init__(self) -> None:
        self._reports: list[pytest.TestReport] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.user_properties:
            self._reports.append(report)

    def pytest_unconfigure(self) -> None:
        for report in self._reports:
            print(report.nodeid.rpartition("/")[2])
            for name, value in report.user_properties:
                print(f"    {name}: {value}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="of the moments and sizes (default: %(default)s)")
    parser.add_argument("--only", default="", metavar="WORDS", help="which tests, as for `pytest -k`")
    options = parser.parse_args()
    os.environ.update(FAULTS_LONG="1", FAULTS_KILLS=str(options.kills), FAULTS_SEED=str(options.seed))
    suite = Path(__file__).parents[1] / "tests" / "faults"
    return pytest.main([str(suite), "-q", "-k", options.only], plugins=[Figures()])


if __name__ == "__main__":
    sys.exit(main())
