"""A team's coverage: how each laptop stands, and what is wrong with it."""

from collections import Counter

from starlette.exceptions import HTTPException

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.storage.fleet.replicas import in_fleet
from gatewright.gateway.storage.state import StateError

ROWS = 500


def laptops(_: Asked) -> Values:
    if not in_fleet():
        raise HTTPException(404, "There is no team: GATEWRIGHT_DATABASE_URL is not set.")
    from gatewright.gateway.team.server.coverage import coverage  # brings the driver with it
    from gatewright.gateway.team.server.office import office_for_command

    try:
        with office_for_command() as office:
            found = coverage(office)
    except UsageError as error:
        raise StateError(error) from None
    return {
        "policy": found.policy,
        "rows": found.rows[:ROWS],
        "more": max(len(found.rows) - ROWS, 0),
        "standings": Counter(row.standing for row in found.rows),
        "troubled": sum(bool(row.problems) for row in found.rows),
    }
