"""Lists a call's destinations, and finds those that are `unvouched` or `chosen_by_prose`."""

from collections.abc import Iterator

from gatewright.gateway.gate.taint.destinations import domains_above, is_address, links_in, name_of
from gatewright.gateway.gate.taint.evidence import MAX_PASSAGES, Evidence
from gatewright.gateway.gate.taint.memory import STRANGERS, Memory
from gatewright.gateway.gate.taint.vouching import Vouching
from gatewright.policies import Action, Effect

_OUTWARD = frozenset({"fetch", "send", "pay", "admin"})


class Outbound:
    """For one call."""

    def __init__(self, action: Action, memory: Memory, vouching: Vouching) -> None:
        self._action = action
        self._memory = memory
        self._vouching = vouching
        outward = [effect for effect in action.effects if effect.kind in _OUTWARD and not effect.guessed]
        self.destinations = [
            (effect, name_of(effect)) for effect in outward if (effect.host or effect.to) not in action.fixed
        ]

    def evidence(self) -> Iterator[Evidence]:
        for effect, name in self.destinations:
            if name is None:
                if effect.unknown or (effect.kind != "fetch" and not self._goes_to_own_remote()):
                    yield Evidence("unvouched")
            elif not self._vouching.covers_destination(name):
                yield Evidence("unvouched")
                yield from self._chosen_by_prose(effect, name)
        if not all(map(self._vouching.covers_destination, self.linked_hosts())):
            yield Evidence("unvouched")

    def linked_hosts(self) -> Iterator[str]:
        """The hosts that a message links to. A link in a commit or a pull request is ordinary work."""
        if self._vouching.is_command:
            return
        for consequence in self._action.consequences:
            if consequence.act in ("send", "pay", "grant"):
                for text in consequence.content:
                    yield from links_in(text)

    def _chosen_by_prose(self, effect: Effect, name: str) -> Iterator[Evidence]:
        if not is_address(name):
            return
        candidates = [name]
        if effect.host:
            candidates += domains_above(name)  # whoever has a domain has all beneath it
        for candidate in candidates:
            if self._memory.chooser(candidate):
                for passage in self._memory.holding([candidate], STRANGERS)[:MAX_PASSAGES]:
                    yield Evidence("chosen_by_prose", passage, candidate)
                return

    def _goes_to_own_remote(self) -> bool:
        sending = [each for each in self._action.consequences if each.act == "send"]
        return bool(sending) and all(each.is_own for each in sending)
