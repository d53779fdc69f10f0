"""A team: laptops that decide for themselves, and one `serve` that they report to.

- A laptop joins with an *invitation*, and keeps an `enrolment`: its own token, and the server's pinned key.
- Its *reporter* is a background process that any gate starts (`waking`). Each *round*, it reports, takes its
  *orders* (the policy, and whether it is halted), and uploads its new receipts. No decision waits for it.
- `server/` is the other end. It keeps everything in the fleet's PostgreSQL database.

Start at `messages` for what is said, then `rounds` for the laptop and `server/calls.py` for the server.
"""

from gatewright.errors import GatewrightError


class TeamError(GatewrightError):
    """A call between a laptop and its server failed. The message says why."""


class RevokedError(TeamError):
    """The server does not know the token."""
