"""Who may use `serve`: everything that is checked before a request reaches a route."""

from gatewright.gateway.doors.http.access.guard import CALLER, Access
from gatewright.gateway.doors.http.access.options import add_options

__all__ = ["CALLER", "Access", "add_options"]
