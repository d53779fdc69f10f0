"""A client's files, as they are before `install` or after it."""

import shutil

from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.install.coverage.gap import INSTALL


class Files:
    """The plans for a client's files, read as the files are now or as they are once `applied`."""

    def __init__(self, client: str, listed: list[Plan], *, applied: bool) -> None:
        self.client = client
        self._plans = listed
        self._applied = applied

    def having(self, *roles: str) -> list[Plan]:
        return [
            plan
            for plan in self._plans
            if any(use.client == self.client and use.role in roles for use in plan.place.uses)
        ]

    def is_applied(self, plan: Plan) -> bool:
        return self._applied and not plan.fault

    def settings(self, plan: Plan) -> Table:
        return plan.new if self.is_applied(plan) else plan.old

    def content(self, plan: Plan) -> bytes:
        return (plan.after if self.is_applied(plan) else plan.before) or b""


def is_missing(program: str) -> bool:
    return "$" not in program and not shutil.which(program)


def fix_for(plan: Plan) -> str:
    return f"Correct {short(plan.place.path)} ({plan.fault}), then: {INSTALL}" if plan.fault else INSTALL
