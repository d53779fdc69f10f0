"""Answers what a laptop says of itself."""

import msgspec

from gatewright.gateway.team import TeamError
from gatewright.gateway.team.messages import End, Nothing, Orders, Report
from gatewright.gateway.team.server import intake, laptops, published
from gatewright.gateway.team.server.laptops import Laptop
from gatewright.gateway.team.server.office import Office


def report(office: Office, laptop: Laptop, request: Report) -> Orders:
    """A person's laptops are halted with the session of that person's name, as their calls to `serve` are."""
    office.connection.execute(
        "UPDATE gatewright.team_laptops SET seen = now(), report = %b WHERE id = %s",
        [msgspec.json.encode(request), laptop.id],
    )
    halted = office.store.view(laptop.principal, "").halted_as is not None
    end = End()
    if request.log:
        try:
            end = intake.end_of(office, laptop, request.log)
        except TeamError as error:  # it must still get its orders
            laptops.note_fault(office, laptop, str(error))
    elif intake.has_log(office, laptop):
        laptops.note_fault(office, laptop, "its log was deleted, or cannot be read")
    return Orders(halted, published.latest_unless(office, request.policy), end)


def leave(office: Office, laptop: Laptop, _: Nothing) -> Nothing:
    laptops.release(office, laptop)
    return Nothing()
