"""`gatewright team status`: show how this laptop stands, without calling the server."""

import argparse
from pathlib import Path

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.cli.output.printing import count, json_line, local_time, table, utc_time
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage import fleet
from gatewright.gateway.system import settings
from gatewright.gateway.team import TeamError, cached_policy, enrolment, outcomes
from gatewright.gateway.team.enrolment import Enrolment
from gatewright.gateway.team.outcomes import Outcome


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.set_defaults(handler=_status)


def _status(options: argparse.Namespace) -> int:
    home = settings.home_path()
    return show(home, enrolled_in(home), outcomes.read(home), as_json=options.json)


def enrolled_in(home: Path) -> Enrolment:
    try:
        enrolled = enrolment.read(home)
    except TeamError as error:
        raise UsageError(str(error)) from None
    if enrolled is None:
        raise UsageError("this laptop is in no team. Ask your lead for an invitation.")
    return enrolled


def show(home: Path, enrolled: Enrolment, outcome: Outcome, *, as_json: bool = False) -> int:
    """Returns the exit status, which is 1 if something is wrong."""
    problem = outcome.problem
    policy = unsent = None
    try:
        policy = cached_policy.current(home, enrolled.key)
        unsent = fleet.unshipped(home)
    except (GatewrightError, OSError) as error:
        problem = problem or str(error)
    if as_json:
        row = {"url": enrolled.url, "laptop": enrolled.laptop, "principal": enrolled.principal}
        heard = outcome.heard and utc_time(outcome.heard)
        state = {"policy": policy and policy.number, "halted": outcome.halted, "unsent": unsent}
        print(json_line({**row, **state, "heard": heard, "problem": problem or None}))
        return int(bool(problem))
    rows = [
        ("server", enrolled.url),
        ("laptop", f"{enrolled.laptop}, of {enrolled.principal}"),
        ("policy", f"{policy.number}, published by {policy.by}" if policy else "none yet"),
        ("heard", local_time(outcome.heard) if outcome.heard else "never"),
    ]
    if unsent is not None:
        rows.append(("unsent", count(unsent, "receipt")))
    if outcome.halted:
        rows.append(("halted", "by the team's lead"))
    if problem:
        rows.append(("PROBLEM", problem))
    table(rows)
    return int(bool(problem))
