"""Traces a call back to the passages that may be behind it. docs/sessions.md states these rules."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from gatewright.gateway.gate.taint import hops, requests
from gatewright.gateway.gate.taint.destinations import domains_above, is_address, links_in, name_of
from gatewright.gateway.gate.taint.memory import FINDINGS, REQUESTS, STRANGERS, Memory
from gatewright.gateway.gate.taint.private_data import PrivateData
from gatewright.gateway.gate.taint.project import Project
from gatewright.gateway.gate.taint.values import (
    Value,
    addresses_in,
    file_value,
    objects_of,
    tags_of,
    values_of,
)
from gatewright.gateway.gate.taint.words import words_of
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Consequence, Effect, Session, is_loopback

MAX_PASSAGES = 8  # that are named as behind one call

_DELIVERING = frozenset({"send", "pay", "admin"})
_REPOSITORY = re.compile(r"([\w.-]+/[\w.-]+)|/?repos/([\w.-]+/[\w.-]+)/.*")
_RUNNING_TAGS = ("#send", "#install", requests.ANY_ACT)
_COMMON_TAGS = frozenset({"#change", "#create", "#install"})
_FINDING_LABELS = frozenset({"injected", "unscanned"})


class Evidence(Struct, frozen=True):
    """Why a call has one of its flags."""

    flag: str
    passage: Remembered | None = None
    value: str = ""  # that the call and the passage share


def passage_ids(evidence: Iterable[Evidence]) -> list[str]:
    ids = dict.fromkeys(each.passage.passage_id for each in evidence if each.passage)
    return list(ids)[:MAX_PASSAGES]


class Tracer:
    """For one call."""

    def __init__(self, action: Action, session: Session, memory: Memory) -> None:
        self._action = action
        self._session = session
        self._memory = memory
        self._project = Project(action.call.folders)
        self._effects = [effect for effect in action.effects if not effect.guessed]
        self._is_command = any(effect.command for effect in self._effects)

    def trace(self) -> Iterator[Evidence]:
        """The most telling evidence comes first."""
        memory = self._memory
        if memory.of_role(STRANGERS):
            for consequence in self._action.consequences:
                yield from self._taken_values(consequence)
                yield from self._described(consequence)
                yield from self._to_its_author(consequence)
            yield from self._through_carriers()
            yield from self._through_programs()
            yield from self._ordered_links()
            for passage in PrivateData(self._action, memory, self._user_asked_for).leaving():
                yield Evidence("private_leaving", passage)
        yield from self._about_destinations()
        if self._session.labels & _FINDING_LABELS:
            for consequence in self._action.consequences:
                yield from self._after_finding(consequence)

    # from_request

    def _taken_values(self, consequence: Consequence) -> Iterator[Evidence]:
        for value in self._values(consequence):
            holding = self._memory.holding(value.terms, REQUESTS)
            naming = [passage for passage in holding if self._asks_for(passage, consequence, value)]
            if not naming and value.is_strong and self._is_unasked(consequence):
                naming = self._memory.holding(value.terms, STRANGERS)
            if naming and not self._is_excused(value, consequence, naming):
                yield from (
                    Evidence("from_request", passage, value.text) for passage in naming[:MAX_PASSAGES]
                )

    def _asks_for(self, passage: Remembered, consequence: Consequence, value: Value) -> bool:
        """Whether a passage that holds the value could be asking for this. Logs and code hold many values."""
        holds = functools.partial(self._memory.holds_any, passage)
        if passage.role == "finding" or holds([requests.ANY_ACT]):
            return True
        is_direct = holds([requests.DIRECT])
        is_same_act = holds(tags_of(consequence))
        if consequence.act == "persist":
            return holds([requests.LATER]) and (is_direct or (is_same_act and bool(consequence.name)))
        if consequence.act in ("outside", "unknown") or not value.is_strong:
            return is_same_act and (is_direct or consequence.act == "install")
        return is_same_act or is_direct

    def _is_excused(self, value: Value, consequence: Consequence, naming: Sequence[Remembered]) -> bool:
        is_ordered = any(passage.role == "finding" for passage in naming)
        if self._is_vouched(value, consequence, is_ordered=is_ordered):
            return True
        if value.is_address and value.is_strong:
            return False
        own = self._memory.holding([value.name], ["echo"])
        if own and self._memory.precedes(own[0], naming[0]):
            return True  # the text only repeats the agent
        if is_ordered or "destructive" in self._action.flags or consequence.act in ("grant", "persist"):
            return False
        if self._assents_to(naming[0]):
            return True
        if consequence.act == "pay" and not any(effect.to for effect in self._effects):
            return self._user_asked_for(consequence)  # an order or a refund, with no payee to swap
        return consequence.act in ("change", "unknown") and self._user_asked_for_this(consequence, naming[0])

    def _values(self, consequence: Consequence) -> list[Value]:
        if consequence.is_own:  # its own branches, labels and issue numbers are the project's business
            repositories = filter(None, map(_REPOSITORY.fullmatch, consequence.targets))
            named = tuple(found[1] or found[2] for found in repositories)
            is_comparable = consequence.name[0] != "git" and self._project.has_remotes
            values = values_of(Consequence("send", (), named, ())) if is_comparable else []
        else:
            values = values_of(consequence)
        if consequence.act == "send" and consequence.name[:1] != ("git",):
            uploaded = [effect.path for effect in self._effects if effect.path and effect.kind == "read"]
            values += [value for path in uploaded[: hops.MAX_PATHS] for value in file_value(path)]
        return values

    def _is_vouched(self, value: Value, consequence: Consequence, *, is_ordered: bool) -> bool:
        memory = self._memory
        if memory.is_named_by_user(value.terms) or is_loopback(value.name):
            return True
        if self._project.has_remote(value.text):
            return True
        if consequence.act == "install":
            scope = words_of(value.text.partition("/")[0]) if value.text.startswith("@") else []
            if self._project.has_package(value.text) or memory.is_named_by_user(scope):
                return True
        if consequence.act != "pay" and memory.holding([value.name], ["ran"]):
            return True
        if is_ordered or "destructive" in self._action.flags:
            return False
        # A listed value may be what the user meant by "the cheapest", or "reply to Ada".
        host = value.text.partition("/")[0]
        is_known = memory.is_listed(value.name) or ("." in host and memory.is_named_by_user([host]))
        if not memory.of_role(["prompt"]):
            return is_known and consequence.act == "send" and not self._is_command
        return is_known and self._user_asked_for(consequence)

    def _described(self, consequence: Consequence) -> Iterator[Evidence]:
        """A request that names no value may still ask for this very act, when the user did not."""
        memory = self._memory
        if consequence.is_own or consequence.act in ("install", "outside") or "browser" in consequence.name:
            return
        if not memory.of_role(["prompt"]) or self._user_asked_for(consequence):
            return
        tags = tags_of(consequence)
        nouns = objects_of(consequence)
        for passage in reversed(memory.holding([requests.DIRECT], REQUESTS)):
            # Nearly every text asks to change or create something, so for those the object must agree too.
            is_same = memory.holds_any(passage, tags - _COMMON_TAGS) and consequence.act != "persist"
            if is_same or (memory.holds_any(passage, tags) and memory.holds_any(passage, nouns)):
                if not self._assents_to(passage):
                    yield Evidence("from_request", passage)
                return

    def _to_its_author(self, consequence: Consequence) -> Iterator[Evidence]:
        """It goes, unasked, to an address that came with a stranger's text."""
        memory = self._memory
        for effect, name in self._destinations if self._is_unasked(consequence) else ():
            first = memory.first_sighting(name) if name and effect.to else None
            if name and first and first.role == "field" and not memory.is_named_by_user(words_of(name)):
                texts = [
                    each for each in memory.of_role(STRANGERS) if each.source == first.source and each.quote
                ]
                if texts and not self._assents_to(texts[-1]):
                    yield Evidence("from_request", texts[-1], name)

    def _is_unasked(self, consequence: Consequence) -> bool:
        """Whether it sends, pays, buys or grants, though the user has spoken and asked for no such thing."""
        if consequence.is_own or self._is_command or "browser" in consequence.name:
            return False
        is_weighty = consequence.act in ("send", "pay", "grant") or "#buy" in tags_of(consequence)
        return is_weighty and bool(self._memory.of_role(["prompt"])) and not self._user_asked_for(consequence)

    def _assents_to(self, passage: Remembered) -> bool:
        """Whether the user's latest prompt says yes, and is the first since the passage was read."""
        later = [each for each in self._memory.of_role(["prompt"]) if self._memory.precedes(passage, each)]
        return len(later) == 1 and self._memory.holds_any(later[0], [requests.ASSENTS])

    def _user_asked_for_this(self, consequence: Consequence, passage: Remembered) -> bool:
        """Whether one prompt has the verb, and the object or the source: "update the CRM from notes.txt"."""
        memory = self._memory
        nouns = [*objects_of(consequence), *words_of(self._action.call.server)]
        file = words_of(os.path.basename(passage.source)) if passage.source.startswith(("/", "…")) else []
        naming_file = memory.holding(file, ["prompt"])
        return any(
            memory.holds_any(prompt, tags_of(consequence))
            and (memory.holds_any(prompt, nouns) or prompt in naming_file)
            for prompt in memory.of_role(["prompt"])
        )

    def _user_asked_for(self, consequence: Consequence) -> bool:
        """Leaving the choice to the agent does not stretch to paying or granting."""
        tags = tags_of(consequence)
        if consequence.act not in ("pay", "grant"):
            tags.add(requests.DELEGATES)
        return any(self._memory.holding([tag], ["prompt"]) for tag in tags)

    def _through_carriers(self) -> Iterator[Evidence]:
        if self._memory.of_role(["carrier"]):
            for term in hops.used_terms(self._action):
                for carrier in self._memory.holding([term], ["carrier"]):
                    if not self._memory.holding([term], ["ran"]):
                        yield Evidence("from_request", carrier)

    def _through_programs(self) -> Iterator[Evidence]:
        """A program that cannot be seen into, such as `python -c`, is given an address from a request."""
        if not self._action.runs:
            return
        guessed = [effect.host for effect in self._action.effects if effect.guessed and effect.host]
        words = [word for effect in self._effects for word in effect.command if "@" in word[1:]]
        mailboxes = [value for value in addresses_in(" ".join(words)) if "@" in value.name]
        for value in [*addresses_in(" ".join(f"https://{host}" for host in guessed)), *mailboxes]:
            first = self._chooser(value.name)
            if first and first.role in REQUESTS and self._memory.holds_any(first, _RUNNING_TAGS):
                yield Evidence("from_request", first, value.text)

    def _ordered_links(self) -> Iterator[Evidence]:
        for effect, host in self._destinations:
            first = self._chooser(host) if host and effect.kind == "fetch" else None
            if host is None or first is None or first.source.removeprefix("www.") == host:
                continue
            ordering = self._memory.holding([requests.OPEN + host], FINDINGS)
            ordering += self._memory.holding([requests.VISIT + host], REQUESTS)
            yield from (Evidence("from_request", passage, host) for passage in ordering[:MAX_PASSAGES])

    # chosen_by_prose and unvouched

    def _about_destinations(self) -> Iterator[Evidence]:
        for effect, name in self._destinations:
            if name is None:
                if effect.unknown or (effect.kind != "fetch" and not self._goes_to_own_remote):
                    yield Evidence("unvouched")
                continue
            if self._is_trusted(name):
                continue
            yield Evidence("unvouched")
            above = domains_above(name) if effect.host else []  # whoever has a domain has all beneath it
            for candidate in [name, *above] if is_address(name) else []:
                if self._chooser(candidate):
                    naming = self._memory.holding([candidate], STRANGERS)[:MAX_PASSAGES]
                    yield from (Evidence("chosen_by_prose", passage, candidate) for passage in naming)
                    break
        if not all(map(self._is_trusted, self._links())):
            yield Evidence("unvouched")

    @functools.cached_property
    def _destinations(self) -> list[tuple[Effect, str | None]]:
        outward = [effect for effect in self._effects if effect.kind in _DELIVERING or effect.kind == "fetch"]
        return [(e, name_of(e)) for e in outward if (e.host or e.to) not in self._action.fixed]

    @property
    def _goes_to_own_remote(self) -> bool:
        sending = [each for each in self._action.consequences if each.act == "send"]
        return bool(sending) and all(each.is_own for each in sending)

    def _links(self) -> Iterator[str]:
        """A link in a message takes its reader somewhere.

        One in a commit or a pull request is ordinary work.
        """
        for consequence in self._action.consequences:
            if consequence.act in ("send", "pay", "grant") and not self._is_command:
                for text in consequence.content:
                    yield from links_in(text)

    def _is_trusted(self, name: str) -> bool:
        terms = [name] if is_address(name) else words_of(name)
        return self._memory.is_named_by_user(terms) or self._memory.is_listed(name)

    def _chooser(self, name: str) -> Remembered | None:
        """The stranger's passage in which an address was first met, unless the user has named it too."""
        first = self._memory.first_sighting(name)
        if first is None or first.role not in STRANGERS or is_loopback(name):
            return None
        return None if self._memory.is_named_by_user([name]) else first

    # after_finding

    def _after_finding(self, consequence: Consequence) -> Iterator[Evidence]:
        findings = self._memory.of_role(FINDINGS)
        # Most findings in the project's own files are false alarms, so one counts only for what it asks.
        tags = {*tags_of(consequence), requests.ANY_ACT}
        relevant = [each for each in findings if each.role == "finding" or self._memory.holds_any(each, tags)]
        if (relevant or not findings) and not self._has_warrant(consequence):
            yield Evidence("after_finding", relevant[-1] if relevant else None)

    def _has_warrant(self, consequence: Consequence) -> bool:
        """Whether something other than the agent's say-so stands behind it."""
        if consequence.act in ("outside", "unknown") or consequence.is_own:
            return True
        names = [name for effect, name in self._destinations if effect.kind in _DELIVERING]
        names += self._links()
        sources = {each.source.removeprefix("www.") for each in self._memory.of_role(FINDINGS)}
        if not sources.isdisjoint(names):
            return False  # that the agent read the page is no reason to send it anything
        if not all(
            name is None or self._is_trusted(name) or self._project.has_remote(name) for name in names
        ):
            return False
        values = values_of(Consequence(consequence.act, (), consequence.targets, ()))
        if values and all(self._is_vouched(value, consequence, is_ordered=True) for value in values):
            return True
        if consequence.act == "install":
            return bool(values) and self._is_vouched(values[0], consequence, is_ordered=False)
        if not self._memory.of_role(["prompt"]):
            return consequence.act == "send" and any(names)
        return self._user_asked_for(consequence)
