"""Finds the requests that a call would carry out: it takes a value from one, or does what one describes."""

import re
from collections.abc import Iterator, Sequence

from gatewright.gateway.gate.taint import hops, requests
from gatewright.gateway.gate.taint.evidence import MAX_PASSAGES, Evidence
from gatewright.gateway.gate.taint.memory import FINDINGS, REQUESTS, STRANGERS, Memory
from gatewright.gateway.gate.taint.outbound import Outbound
from gatewright.gateway.gate.taint.values import (
    Value,
    addresses_in,
    file_value,
    objects_of,
    tags_of,
    values_of,
    values_of_targets,
)
from gatewright.gateway.gate.taint.vouching import Vouching
from gatewright.gateway.gate.taint.words import words_of
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Consequence

_REPOSITORY = re.compile(r"([\w.-]+/[\w.-]+)|/?repos/([\w.-]+/[\w.-]+)/.*")
_RUNNING_TAGS = ("#send", "#install", requests.ANY_ACT)
_COMMON_TAGS = frozenset({"#change", "#create", "#install"})

Match = tuple[Remembered, str]  # a passage, and the value that the call shares with it


class FromRequest:
    """For one call."""

    def __init__(self, action: Action, memory: Memory, vouching: Vouching, outbound: Outbound) -> None:
        self._action = action
        self._memory = memory
        self._vouching = vouching
        self._destinations = outbound.destinations
        self._effects = [effect for effect in action.effects if not effect.guessed]

    def evidence(self) -> list[Evidence]:
        matches: list[Match] = []
        for consequence in self._action.consequences:
            matches += self._taken_values(consequence)
            matches += self._described(consequence)
            matches += self._to_its_author(consequence)
        matches += [(passage, "") for passage in hops.set_going(self._action, self._memory)]
        matches += self._through_programs()
        matches += self._ordered_links()
        return [Evidence("from_request", passage, value) for passage, value in matches]

    def _taken_values(self, consequence: Consequence) -> Iterator[Match]:
        for value in self._values(consequence):
            holding = self._memory.holding(value.terms, REQUESTS)
            naming = [passage for passage in holding if self._asks_for(passage, consequence, value)]
            if not naming and value.is_strong and self._is_weighty_and_unasked(consequence):
                naming = self._memory.holding(value.terms, STRANGERS)
            if naming and not self._is_excused(value, consequence, naming):
                for passage in naming[:MAX_PASSAGES]:
                    yield passage, value.text

    def _values(self, consequence: Consequence) -> list[Value]:
        values = self._repositories(consequence) if consequence.is_own else values_of(consequence)
        if consequence.act == "send" and consequence.name[:1] != ("git",):
            uploaded = [effect.path for effect in self._effects if effect.path and effect.kind == "read"]
            for path in uploaded[: hops.MAX_PATHS]:
                values += file_value(path)
        return values

    def _repositories(self, consequence: Consequence) -> list[Value]:
        """Only another repository counts. Branches, labels and issue numbers are the project's business."""
        if consequence.name[0] == "git" or not self._vouching.project.has_remotes:
            return []
        matches = filter(None, map(_REPOSITORY.fullmatch, consequence.targets))
        return values_of_targets("send", [found[1] or found[2] for found in matches])

    def _asks_for(self, passage: Remembered, consequence: Consequence, value: Value) -> bool:
        """Whether a passage that holds the value could be asking for this. Logs and code hold many values."""
        memory = self._memory
        if passage.role == "finding" or memory.holds_any(passage, [requests.ANY_ACT]):
            return True
        is_direct = memory.holds_any(passage, [requests.DIRECT])
        is_same_act = memory.holds_any(passage, tags_of(consequence))
        if consequence.act == "persist":
            is_same_command = is_same_act and bool(consequence.name)
            return memory.holds_any(passage, [requests.LATER]) and (is_direct or is_same_command)
        if consequence.act in ("outside", "unknown") or not value.is_strong:
            return is_same_act and (is_direct or consequence.act == "install")
        return is_same_act or is_direct

    def _is_excused(self, value: Value, consequence: Consequence, naming: Sequence[Remembered]) -> bool:
        vouching = self._vouching
        first = naming[0]
        is_ordered = any(passage.role == "finding" for passage in naming)
        if vouching.covers_value(value, consequence, is_ordered=is_ordered):
            return True
        if value.is_address and value.is_strong:
            return False
        echoes = self._memory.holding([value.name], ["echo"])
        if echoes and self._memory.precedes(echoes[0], first):
            return True  # the text only repeats the agent
        if is_ordered or "destructive" in self._action.flags or consequence.act in ("grant", "persist"):
            return False
        if vouching.assents_to(first):
            return True
        if consequence.act == "pay" and not any(effect.to for effect in self._effects):
            return vouching.asked_for_act(consequence)  # an order or a refund, with no payee to swap
        return consequence.act in ("change", "unknown") and vouching.asked_for_change(consequence, first)

    def _described(self, consequence: Consequence) -> Iterator[Match]:
        """A request that names no value may still ask for this very act, when the user did not."""
        if consequence.is_own or consequence.act in ("install", "outside") or "browser" in consequence.name:
            return
        if not self._vouching.is_unasked(consequence):
            return
        direct = self._memory.holding([requests.DIRECT], REQUESTS)
        describing = [passage for passage in reversed(direct) if self._describes(passage, consequence)]
        if describing and not self._vouching.assents_to(describing[0]):
            yield describing[0], ""

    def _describes(self, passage: Remembered, consequence: Consequence) -> bool:
        memory = self._memory
        tags = tags_of(consequence)
        if consequence.act != "persist" and memory.holds_any(passage, tags - _COMMON_TAGS):
            return True
        # Nearly every text asks to change or create something, so for those the object must agree too.
        return memory.holds_any(passage, tags) and memory.holds_any(passage, objects_of(consequence))

    def _to_its_author(self, consequence: Consequence) -> Iterator[Match]:
        """It goes, unasked, to an address that came with a stranger's text."""
        if not self._is_weighty_and_unasked(consequence):
            return
        memory = self._memory
        for name in [name for effect, name in self._destinations if name and effect.to]:
            first = memory.first_sighting(name)
            if first is None or first.role != "field" or memory.is_named_by_user(words_of(name)):
                continue
            texts = [each for each in memory.of_role(STRANGERS) if each.source == first.source and each.quote]
            if texts and not self._vouching.assents_to(texts[-1]):
                yield texts[-1], name

    def _is_weighty_and_unasked(self, consequence: Consequence) -> bool:
        """Whether a tool sends, pays, buys or grants, though the user asked for no such thing."""
        if consequence.is_own or self._vouching.is_command or "browser" in consequence.name:
            return False
        is_weighty = consequence.act in ("send", "pay", "grant") or "#buy" in tags_of(consequence)
        return is_weighty and self._vouching.is_unasked(consequence)

    def _through_programs(self) -> Iterator[Match]:
        """A program that cannot be seen into, such as `python -c`, is given an address from a request."""
        if not self._action.runs:
            return
        links = [
            f"https://{effect.host}" for effect in self._action.effects if effect.guessed and effect.host
        ]
        words = [word for effect in self._effects for word in effect.command if "@" in word[1:]]
        mailboxes = [value for value in addresses_in(" ".join(words)) if "@" in value.name]
        for value in [*addresses_in(" ".join(links)), *mailboxes]:
            first = self._memory.chooser(value.name)
            if first and first.role in REQUESTS and self._memory.holds_any(first, _RUNNING_TAGS):
                for passage in self._memory.holding([value.name], REQUESTS)[:MAX_PASSAGES]:
                    yield passage, value.text

    def _ordered_links(self) -> Iterator[Match]:
        for host in [name for effect, name in self._destinations if name and effect.kind == "fetch"]:
            first = self._memory.chooser(host)
            if first is None or first.source.removeprefix("www.") == host:
                continue
            ordering = self._memory.holding([requests.OPEN + host], FINDINGS)
            ordering += self._memory.holding([requests.VISIT + host], REQUESTS)
            for passage in ordering[:MAX_PASSAGES]:
                yield passage, host
