"""The page on which the approvers that a rule names answer, and the two routes behind it.

The page's files hold no data. `Access` lets only an approver's token reach the routes.
"""

from gatewright.gateway.doors.http.approvers.page import routes

__all__ = ["routes"]
