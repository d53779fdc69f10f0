"""Access control for `serve`: every check that a request passes before it reaches a route.

Start reading at `guard`, which runs the checks in order.
"""

from gatewright.gateway.doors.http.access.guard import CALLER, Access
from gatewright.gateway.doors.http.access.options import add_options

__all__ = ["CALLER", "Access", "add_options"]
