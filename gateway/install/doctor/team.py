"""Checks an enrolled laptop's last round with its server, without making one."""

from collections.abc import Iterator
from datetime import datetime

from gatewright.gateway.install.doctor.note import Note, fault, ok
from gatewright.gateway.system.settings import home_path
from gatewright.gateway.team import TeamError, enrolment, outcomes


def team() -> Iterator[Note]:
    try:
        enrolled = enrolment.read(home_path())
    except TeamError as error:
        yield fault(str(error), "Ask your lead for a new invitation.")
        return
    if enrolled is None:
        return
    outcome = outcomes.read(home_path())
    if outcome.revoked:
        yield fault(outcome.problem, "Ask your lead for a new invitation, or run: gatewright team leave")
    elif outcome.problem or not outcome.heard:
        yield fault(outcome.problem or "the server has not answered yet", "gatewright team sync")
    else:
        yield ok(f"{enrolled.url} last answered on {datetime.fromtimestamp(outcome.heard):%Y-%m-%d at %H:%M}")
