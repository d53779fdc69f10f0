"""Tells what the user and the project stand behind: the values that they name, and the acts they ask for."""

from gatewright.gateway.gate.taint import requests
from gatewright.gateway.gate.taint.destinations import is_address
from gatewright.gateway.gate.taint.memory import Memory
from gatewright.gateway.gate.taint.origin import file_words
from gatewright.gateway.gate.taint.project import Project
from gatewright.gateway.gate.taint.values import Value, objects_of, tags_of
from gatewright.gateway.gate.taint.words import words_of
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Consequence, is_loopback


class Vouching:
    """For one call."""

    def __init__(self, action: Action, memory: Memory) -> None:
        self._action = action
        self._memory = memory
        self._prompts = memory.of_role(["prompt"])
        self.project = Project(action.call.folders)
        self.is_command = any(effect.command and not effect.guessed for effect in action.effects)

    @property
    def has_prompts(self) -> bool:
        """False with no hook, since only a hook sees what the user types."""
        return bool(self._prompts)

    def covers_destination(self, name: str) -> bool:
        memory = self._memory
        if memory.is_listed(name):
            return True
        if is_address(name):
            return memory.is_named_by_user([name])
        return memory.is_named_by_user(words_of(name))

    def covers_value(self, value: Value, consequence: Consequence, *, is_ordered: bool) -> bool:
        """`is_ordered` says that a finding names the value, so being listed is not enough."""
        memory = self._memory
        if memory.is_named_by_user(value.terms) or is_loopback(value.name):
            return True
        if self.project.has_remote(value.text):
            return True
        if consequence.act == "install" and self._covers_package(value.text):
            return True
        if consequence.act != "pay" and memory.holding([value.name], ["ran"]):
            return True
        if is_ordered or "destructive" in self._action.flags:
            return False

        # A listed value may be what the user meant by "the cheapest", or "reply to Ada".
        host = value.text.partition("/")[0]
        is_on_named_host = "." in host and memory.is_named_by_user([host])
        if not (is_on_named_host or memory.is_listed(value.name)):
            return False
        if self.has_prompts:
            return self.asked_for_act(consequence)
        return consequence.act == "send" and not self.is_command

    def asked_for_act(self, consequence: Consequence) -> bool:
        """Whether a prompt asks for this kind of act, or leaves the choice to the agent."""
        tags = tags_of(consequence)
        if consequence.act not in ("pay", "grant"):  # leaving the choice does not stretch to these
            tags.add(requests.DELEGATES)
        return any(self._memory.holding([tag], ["prompt"]) for tag in tags)

    def asked_for_change(self, consequence: Consequence, passage: Remembered) -> bool:
        """Whether one prompt has the verb, and the object or the source: "update the CRM from notes.txt"."""
        memory = self._memory
        tags = tags_of(consequence)
        nouns = [*objects_of(consequence), *words_of(self._action.call.server)]
        naming_file = memory.holding(file_words(passage.source), ["prompt"])
        with_verb = [prompt for prompt in self._prompts if memory.holds_any(prompt, tags)]
        return any(memory.holds_any(prompt, nouns) or prompt in naming_file for prompt in with_verb)

    def is_unasked(self, consequence: Consequence) -> bool:
        """Whether the user has spoken, and asked for no act of this kind."""
        return self.has_prompts and not self.asked_for_act(consequence)

    def assents_to(self, passage: Remembered) -> bool:
        """Whether the user's latest prompt says yes, and is the first since the passage was read."""
        later = [prompt for prompt in self._prompts if self._memory.precedes(passage, prompt)]
        return len(later) == 1 and self._memory.holds_any(later[0], [requests.ASSENTS])

    def _covers_package(self, name: str) -> bool:
        if self.project.has_package(name):
            return True
        scope = name.partition("/")[0]
        return scope.startswith("@") and self._memory.is_named_by_user(words_of(scope))
