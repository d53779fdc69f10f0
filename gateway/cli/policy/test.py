"""`gatewright policy test`: a policy's own `tests:`, through the real gate."""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.policy.inputs import loading
from gatewright.gateway.system import identity
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench.coverage import Coverable, coverable
from gatewright.gateway.workbench.failures import account, place
from gatewright.gateway.workbench.junit import junit
from gatewright.gateway.workbench.testing import Runner, Trial
from gatewright.policies import PolicyError, project_tests, read_tests

_NO_TESTS = """\
the policy has no tests of its own, so nothing was tested. Add some to its file, as in:
  tests:
    - {calls: [{tool: deploy, args: {}}], expect: deny}"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", nargs="?", metavar="POLICY", help=loading.HELP)
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    add_json(parser, "one JSON object for each test, then the totals")
    parser.set_defaults(handler=_test)


def _test(options: argparse.Namespace) -> int:
    policy = loading.load(options.policy)
    project = loading.project_file(options.policy)
    tests = project_tests(project) if project else policy.loaded.tests
    if not tests:
        raise UsageError(_NO_TESTS)
    file = tests[0].path
    runner = Runner(policy, identity.principal(), [os.getcwd()])
    try:
        trials = [runner.run(case) for case in read_tests(tests)]
        rules = coverable(policy, file)
    except PolicyError as error:
        raise UsageError(str(error)) from None
    fired = {id for trial in trials for id in trial.fired}
    idle = [rule for rule in rules if rule.id not in fired]
    for line in (_objects if options.json else _lines)(trials, len(rules), idle):
        print(visible(line))
    if options.junit:
        _write(options.junit, junit(place(str(file)), trials), file)
    return 0 if all(trial.passed for trial in trials) else 1


def _lines(trials: Sequence[Trial], rules: int, idle: Sequence[Coverable]) -> Iterator[str]:
    failed = [trial for trial in trials if not trial.passed]
    for trial in trials:
        where, last = place(trial.case.where), trial.turns[-1]
        if not trial.passed:
            yield f"FAILED {where}: {trial.case.name}"
            yield from (f"  {line}" for line in account(trial))
            yield ""
        elif "gatewright/error" in last.ruling.rules and last.step.expected and not last.step.expected.rules:
            yield f"{where}: {trial.case.name} passed, but through a fault. {last.ruling.explanation}"
    yield from (f"{place(rule.where)}: no test made the {rule.kind} {rule.id} fire" for rule in idle)
    coverage = f" Coverage: {rules - len(idle)} of {rules} rules fired." if rules else ""
    yield f"{len(trials) - len(failed)} passed, {len(failed)} failed.{coverage}"


def _objects(trials: Sequence[Trial], rules: int, idle: Sequence[Coverable]) -> Iterator[str]:
    for trial in trials:
        last = trial.turns[-1]
        yield json.dumps(
            {
                "test": trial.case.name,
                "where": trial.case.where,
                "passed": trial.passed,
                "call": len(trial.turns),
                "expected": last.step.expected and last.step.expected.verdict,
                "verdict": last.ruling.verdict,
                "rules": last.ruling.rules,
                "why": [] if trial.passed else account(trial),
            }
        )
    passed = sum(trial.passed for trial in trials)
    coverage = {"fired": rules - len(idle), "unfired": [rule._asdict() for rule in idle]}
    yield json.dumps({"tests": len(trials), "failures": len(trials) - passed, **coverage})


def _write(path: Path, report: bytes, policy: Path) -> None:
    try:
        if path.suffix.lower() in (".yaml", ".yml") or (path.exists() and path.samefile(policy)):
            raise UsageError(f"--junit takes the file to write, and {path} looks like a policy")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(report)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
