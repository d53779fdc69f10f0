"""The lead's view of the laptops: what each last said of itself, and what is wrong with it."""

import time
from typing import Literal

import msgspec

from gatewright.gateway.storage.state import EVERY_SESSION
from gatewright.gateway.team.messages import Client, Report, TeamPolicy
from gatewright.gateway.team.server import published, roles
from gatewright.gateway.team.server.office import Office

SILENT_DAYS = 7
FAULT_DAYS = 30

Standing = Literal["enrolled", "invited", "left", "revoked"]


class Row(msgspec.Struct, kw_only=True):
    """One laptop, or one open invitation. Its texts are the laptop's own, so show them through `visible`."""

    id: str
    principal: str
    name: str = ""
    standing: Standing
    seen: float | None = None  # seconds since 1970
    version: str = ""
    policy: int | None = None  # its number
    halted: bool = False  # as the laptop has confirmed
    receipts: int = 0  # on its disk
    clients: list[Client] = []
    problems: list[str] = []

    @property
    def state(self) -> str:
        return "halted" if self.halted and self.standing == "enrolled" else self.standing

    @property
    def guarded(self) -> list[str]:
        return [client.name for client in self.clients if not client.gap]


class Coverage(msgspec.Struct):
    policy: TeamPolicy | None
    rows: list[Row]  # those with problems first


def coverage(office: Office) -> Coverage:
    policies = published.history(office)
    tokens = office.store.tokens.all()
    active = {token.id for token in tokens}
    halts = set(office.store.halts())
    faults = _faults(office)
    rows = []
    query = """SELECT id, principal, name, extract(epoch FROM seen)::float8, report, has_left
        FROM gatewright.team_laptops ORDER BY joined"""
    for id, principal, name, seen, report, has_left in office.connection.execute(query).fetchall():
        row = Row(id=id, principal=principal, name=name, standing="revoked", seen=seen)
        if has_left:
            row.standing = "left"
        elif id in active:
            row.standing = "enrolled"
        if report:
            is_halted = not halts.isdisjoint({principal, EVERY_SESSION})
            _fill(row, msgspec.json.decode(report, type=Report), policies, is_halted=is_halted)
        elif row.standing == "enrolled":
            row.problems.append("it has not reported yet")
        row.problems[:0] = faults.get(id, [])
        rows.append(row)
    for token in tokens:
        if roles.INVITATION in token.claims and not token.has_expired(time.time()):
            rows.append(Row(id=token.id, principal=token.principal, standing="invited"))
    rows.sort(key=lambda row: (not row.problems, row.standing, row.principal, row.name))
    return Coverage(next(iter(policies), None), rows)


def _fill(row: Row, report: Report, policies: list[TeamPolicy], *, is_halted: bool) -> None:
    row.version = report.version
    row.policy = next((policy.number for policy in policies if policy.published == report.policy), None)
    row.halted = report.halted
    row.receipts = report.size
    row.clients = report.clients
    if row.standing != "enrolled":
        return
    if report.problem:
        row.problems.append(report.problem)
    if is_halted and not report.halted:
        row.problems.append("the halt has not reached it yet")
    if policies and report.policy != policies[0].published:
        row.problems.append(f"it does not have policy {policies[0].number} yet")
    row.problems += [f"{client.name} is not guarded: {client.gap}" for client in report.clients if client.gap]
    if not report.clients:
        row.problems.append("it has no client that Gatewright knows")
    if time.time() - (row.seen or 0) > SILENT_DAYS * 86_400:
        row.problems.append(f"it has been silent for over {SILENT_DAYS} days")


def _faults(office: Office) -> dict[str, list[str]]:
    query = f"""SELECT laptop, fault, found::date::text FROM gatewright.team_faults
        WHERE found > now() - interval '{FAULT_DAYS} days' ORDER BY found"""
    faults: dict[str, list[str]] = {}
    for laptop, fault, day in office.connection.execute(query):
        faults.setdefault(laptop, []).append(f"{fault.removesuffix('.')} ({day})")
    return faults
