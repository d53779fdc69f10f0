"""The tools that were left out of a listing, and whether any of them could be listed now."""

from collections.abc import Collection, Sequence

from gatewright.audit import LogError
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.gate.services import Services
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.pins import MAX_PINS
from gatewright.policies import Call


class Omissions:
    def __init__(self, services: Services, state: SessionState, pins: Pins) -> None:
        self._live_policy = services.policy
        self._state = state
        self._pins = pins
        self._policy = services.policy.current  # by which the tools were last found to be refused
        self._refused: dict[str, Call] = {}

    @property
    def exist(self) -> bool:
        return bool(self._refused) or self._pins.awaits_acceptance

    def are_likely(self) -> bool:
        """Whether a listing could come to lack a held tool. On a first start, only an unsigned one can be."""
        policy = self._live_policy.current
        try:
            return policy.holds_tools and (bool(policy.signers(self._state.server)) or self._pins.exist())
        except StateError:
            return False

    def refused(self, tools: Sequence[Passage]) -> Collection[str]:
        """Of one page of a listing, the names of the tools that the policy would never let run."""
        policy = self._live_policy.current
        names = set()
        for passage in tools:
            if passage.defines and passage.defines.tool:
                call = Call("tools/call", passage.defines.server, passage.defines.tool)
                self._refused.pop(passage.defines.tool, None)
                if policy.always_refuses(call, self._state.last_read):
                    names.add(passage.defines.tool)
                    if len(self._refused) < MAX_PINS:
                        self._refused[passage.defines.tool] = call
        return names

    def any_returned(self) -> bool:
        """Whether a person has since accepted a held tool, or allowed a refused one. It says so once."""
        is_allowed = self._any_allowed()
        if not self._pins.awaits_acceptance:
            return is_allowed
        try:
            self._state.session()  # which notices what other processes have written
            policy = self._live_policy.current
            self._live_policy.archive(policy)  # a new manifest may lead to receipts that name it
            return self._pins.any_released(policy) or is_allowed
        except (StateError, LogError):  # each call reports this, and the next look tries again
            return is_allowed

    def _any_allowed(self) -> bool:
        policy = self._live_policy.current
        if policy is self._policy:
            return False
        self._policy = policy
        before = len(self._refused)
        self._refused = {
            name: call
            for name, call in self._refused.items()
            if policy.always_refuses(call, self._state.last_read)
        }
        return len(self._refused) < before
