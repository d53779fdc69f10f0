"""Whether an answer or an acceptance would have any effect now, so that nobody is told that it had."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.live_policy import LivePolicy, file_hash
from gatewright.gateway.gate.review import poisons
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.approvals import Approval
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system import settings
from gatewright.policies import Action, Call, Session

MAX_POLICIES = 16

IN_CLIENT = "The client's own prompt asks about this call, and only an answer there can stop it."
_PASSED_BY = (
    "The client's own prompt asked about this call. No result came, so it was probably declined there."
)
_HALTED = "Its session is halted, so the call is refused until you resume it."
_EDITED = "The policy has been edited since, which voids this. A repeat of the call is decided afresh."

_loaded: dict[tuple[Path, str], LivePolicy] = {}


class Standing(NamedTuple):
    approval: Approval
    obstacle: str  # why allowing it would not let its call run

    @property
    def is_in_client(self) -> bool:
        return self.approval.subject.client_prompt == "open"

    @property
    def status(self) -> Literal["waiting", "void", "unknown"]:
        if self.approval.subject.client_prompt == "over":
            return "unknown"
        return "void" if self.obstacle and not self.is_in_client else "waiting"

    @property
    def note(self) -> str:
        if self.status == "unknown":
            return _PASSED_BY
        if self.approval.subject.approvers is not None and not self.obstacle:
            return wording.who_approves(self.approval.subject.approvers)
        return IN_CLIENT if self.is_in_client else self.obstacle


class FlaggedTool(NamedTuple):
    """A tool that is refused for what its definition holds."""

    server: str
    tool: str
    found: str
    exemption: str


def standings(store: Store, approvals: Iterable[Approval]) -> list[Standing]:
    policy_now = functools.cache(_policy_now)
    is_any_halted = bool(store.halts())

    @functools.cache
    def is_halted(session: str) -> bool:
        return is_any_halted and any(record.halted for record in store.sessions(session))

    def is_edited(approval: Approval) -> bool:
        subject = approval.subject
        # A replica's files are on its own machine.
        if approval.state == "remembered" or not subject.policy_contents or configured_url():
            return False
        if any(file_hash(path) != was for path, was in subject.project_policies):
            return True
        policy = policy_now(subject.policy_reference)
        return policy is not None and policy.contents != subject.policy_contents

    def obstacle(approval: Approval) -> str:
        if is_edited(approval):
            return _EDITED
        return _HALTED if is_halted(approval.session) else ""

    return [Standing(approval, obstacle(approval)) for approval in approvals]


def waiting_ids(store: Store) -> list[str]:
    pending = standings(store, store.approvals.pending())
    return [each.approval.id for each in pending if each.status == "waiting"]


def grants_in_force(store: Store) -> list[Approval]:
    """A halt only suspends a grant, so that can still be revoked."""
    return [each.approval for each in standings(store, store.approvals.grants()) if each.obstacle != _EDITED]


def flagged_tools(store: Store) -> list[FlaggedTool]:
    """As the policy of the gateway that listed each treats it now."""
    policy_now = functools.cache(_policy_now)
    flagged = []
    for server, tool, marks, reference in store.flagged_tools():
        call = Call("tools/list", server, tool)
        policy = policy_now(reference) or policy_now("balanced")
        poison = poisons(policy.current.treat(Action(call, ()), Session(), marks)) if policy else marks
        if poison:
            flagged.append(FlaggedTool(server, tool, wording.found(poison), wording.exemption(call, poison)))
    return flagged


def _policy_now(reference: str) -> LivePolicy | None:
    """None if it cannot be loaded. A running gateway then keeps the rules that it has."""
    home = settings.home_path()
    known = _loaded.get((home, reference))
    if known and known.is_as_loaded():
        return known
    if len(_loaded) >= MAX_POLICIES:
        _loaded.clear()
    try:
        _loaded[home, reference] = LivePolicy(reference or None, home)
    except UsageError:
        return None
    return _loaded[home, reference]
