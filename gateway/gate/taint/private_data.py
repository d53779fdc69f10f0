"""Finds private data on its way to a place that a stranger chose, or can read."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote_plus

from gatewright.detectors import readings
from gatewright.gateway.gate.taint import requests
from gatewright.gateway.gate.taint.destinations import domains_above, name_of, named_in
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.gateway.gate.taint.memory import BENEATH, REQUESTS, STRANGERS, Memory
from gatewright.gateway.gate.taint.origin import file_words
from gatewright.gateway.gate.taint.vouching import Vouching
from gatewright.gateway.gate.taint.words import MAX_PRIVATE_LENGTH, private_terms, words_of
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Consequence, is_loopback

MAX_LINKS = 16

_NETWORK_PROGRAMS = frozenset({"curl", "wget", "dig", "nslookup", "host", "ping", "nc", "http", "xh"})
# Whoever links to one of these cannot see who asks it for what.
_REFERENCE_SITES = frozenset({"github.com", "stackoverflow.com", "wikipedia.org", "developer.mozilla.org"})
_SEPARATOR = re.compile(r"[?&=#]")
_LONG_CODE = re.compile(r"(?=[a-zA-Z]{0,64}+\d)[a-zA-Z0-9+/=]{24}")
_COMMIT = re.compile(r"\b[0-9a-f]{40}\b")
_HEADER_OPTIONS = frozenset({"-H", "--header", "-b", "--cookie", "-A", "--user-agent", "-e", "--referer"})


class PrivateData:
    """For one call."""

    def __init__(self, action: Action, memory: Memory, vouching: Vouching) -> None:
        self._action = action
        self._memory = memory
        self._vouching = vouching

    def evidence(self) -> list[Evidence]:
        """Names the passages that chose the place, or asked for the data."""
        passages = [*self._in_links(), *self._in_computed_addresses()]
        for consequence in self._action.consequences:
            if consequence.content and consequence.act != "persist":
                passages += self._in_message(consequence)
        return [Evidence("private_leaving", passage) for passage in passages]

    def _in_links(self) -> Iterator[Remembered]:
        fetches = [e for e in self._action.effects if e.kind == "fetch" and e.url and not e.guessed]
        for effect in fetches[:MAX_LINKS]:
            host = name_of(effect) or ""
            chooser = self._chooser(host)
            if chooser is None:
                continue
            url = _SEPARATOR.sub("\n", effect.url or "")  # so that each part is read as text of its own
            is_template = self._memory.holds_any(chooser, [requests.TEMPLATE])
            sent = "\n".join([unquote_plus(url), *self._headers()])
            if self._carried(sent, chooser) or (is_template and self._adds_to(url, chooser)):
                yield chooser

    def _headers(self) -> Iterator[str]:
        yield self._action.call.unrecorded  # where the egress door puts them
        for effect in self._action.effects:
            for option, value in pairwise(effect.command):
                if option in _HEADER_OPTIONS:
                    yield value

    def _adds_to(self, url: str, chooser: Remembered) -> bool:
        """Whether the agent has filled in a link's blank with words of its own."""
        added = [word for word in words_of(unquote_plus(url)) if not self._memory.holds_any(chooser, [word])]
        is_data = len(added) >= 3 or bool(_LONG_CODE.search(_COMMIT.sub(" ", url)))
        return is_data and not self._memory.is_named_by_user(added)

    def _in_computed_addresses(self) -> Iterator[Remembered]:
        """As in `dig $(hostname).collector.example`."""
        for effect in self._action.effects:
            if effect.command[:1] and effect.command[0] in _NETWORK_PROGRAMS and not effect.guessed:
                computed = [word for word in effect.command if "$…" in word]
                for name in named_in(" ".join(computed).replace("$…", "x")):
                    chooser = self._chooser(name)
                    if chooser:
                        yield chooser

    def _in_message(self, consequence: Consequence) -> Iterator[Remembered]:
        memory = self._memory
        asking = memory.holding(["#send"], REQUESTS) + memory.holding([requests.ANY_ACT], REQUESTS)
        if not consequence.is_public:
            # Then only whoever sent the request counts: their address came with it.
            names = [name for effect in self._action.effects if effect.to and (name := name_of(effect))]
            names = [name for name in names if not memory.is_named_by_user([name])]
            sources = {each.source for name in names for each in memory.holding([name], ["field"])}
            asking = [request for request in asking if request.source in sources]
        if not asking:
            return
        carried = self._carried("\n".join(consequence.content), None)
        is_unasked = self._vouching.is_unasked(consequence)
        for request in asking:
            others = [each for each in carried if each.source != request.source]
            is_named = any(self._names_source(request, each) for each in others)
            if is_named or (others and is_unasked and memory.holds_any(request, [requests.DIRECT])):
                yield request
                return

    def _names_source(self, request: Remembered, private: Remembered) -> bool:
        """Whether the request, and not the user, names the file that the data came from."""
        name = file_words(private.source)
        return request in self._memory.holding(name, REQUESTS) and not self._memory.is_named_by_user(name)

    def _carried(self, text: str, chooser: Remembered | None) -> list[Remembered]:
        """The results that the private terms in the text came from."""
        memory = self._memory
        if not memory.of_role(["private"]):
            return []
        views = [view.text for view in readings(text[:MAX_PRIVATE_LENGTH]).views]
        found = []
        for term in private_terms("\n".join(views)):
            sources = memory.holding([term], ["private"])
            if chooser and any(each.source == chooser.source for each in sources):
                continue  # it came with the link
            words = words_of(term)
            if sources and not memory.is_named_by_user(words) and not memory.holding(words, STRANGERS):
                found.append(sources[0])
        return list(dict.fromkeys(found))

    def _chooser(self, host: str) -> Remembered | None:
        """The passage that named the host or a domain above it, or a sibling such as `NAME.host.example`."""
        memory = self._memory
        if is_loopback(host) or not _REFERENCE_SITES.isdisjoint([host, *domains_above(host)]):
            return None
        for name in [host, *domains_above(host)]:
            first = memory.chooser(name)
            if first:
                return first
        parent = host.partition(".")[2]
        if "." not in parent or memory.is_named_by_user([host]) or memory.is_listed(host):
            return None
        return next(iter(memory.holding([BENEATH + parent], STRANGERS)), None)
