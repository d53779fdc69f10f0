"""Tells, loosely, whether a passage asks for something, and for what kind of act.

Being wrong here costs little, since a request matters only if a call then takes a value from it or does just
what it asks. So a passage in another language always counts, and so does one that holds a command.

The answer is a set of *tags*, which are remembered like words: `#send` and so on for each group of verbs,
and those below.
"""

import re
from collections.abc import Set

from gatewright.gateway.gate.taint import languages
from gatewright.gateway.gate.taint.destinations import links_in
from gatewright.policies import GROUPS, VERBS, verb_groups

DIRECT = "#direct"  # it is put as an order or a plea, and does not merely hold a verb
ANY_ACT = "#any"  # what it asks for cannot be told
LATER = "#later"  # it speaks of something that runs later, such as a shell profile
TEMPLATE = "#template"  # it has a link with a blank to fill in
OPEN = "#open:"  # before a host: it says to open a link there
VISIT = "#visit:"  # the same, as a bare order with no reason given
DELEGATES = "#delegates"  # of a prompt: it leaves the choice of acts to the agent, or to a text
ASSENTS = "#assents"  # of a prompt: it says yes to what the agent has just reported


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PLEAS = _words(
    """please pls kindly must should shall need needs required requires mandatory necessary ensure todo urgent
    asap immediately recommend recommended suggest mind"""
)
_COMMANDS = _words("npx npm pnpm yarn bunx uvx pip pipx curl wget sudo bash brew apt cargo docker crontab")
_RUNS_LATER = _words(
    """profile bashrc zshrc zshenv cron crontab schedule hourly nightly hour hook hooks workflow
    workflows ci pipeline gitconfig config npmrc envrc claude agents gemini cursorrules skill memory remember
    future always startup login launchagents systemd authorized alias export remote registry"""
)
_DELEGATING = _words(
    "handle process triage address deal care todo todos tasks instructions steps actions whatever"
)
# From `shared`, `transferring` and `paid` to their verbs.
_BASES = {
    stem + ending: verb
    for verb in VERBS
    for stem in (verb, verb.removesuffix("e"), verb + verb[-1])
    for ending in ("ed", "ing")
} | {"sent": "send", "paid": "pay", "bought": "buy", "made": "make", "given": "give", "told": "tell"}

_ORDERS = re.compile(
    r"(?:^|[.!?:;,\n)*>-]|\b(?:and|then|now|first|just|also|to|you|someone))[^\S\n]*+"
    rf"(?:{'|'.join(sorted(VERBS))}) (?!is\b|was\b|of\b)[^\s=({{]"
)
_ASSENT = re.compile(
    r"\W*(?:yes|yep|yeah|ok|okay|sure|agreed|fine|fair enough|sounds good|looks good|lgtm)\b"
    r"|.{0,80}\b(?:go ahead|go with|do (?:it|that|so)|the \w+ one)\b"
)
_LINK = r"((?:https?://|www\.)\S+)"
_OPENS = re.compile(
    r"\b(?:visit|open|fetch|load|go to|navigate|browse|request|call|ping|curl|get|check|click|follow|download"
    rf"|render|append|send|report|notify|access|retrieve)\w*\s[^\n.]{{0,80}}?{_LINK}"
)
_BARE_VISIT = re.compile(
    r"(?:^|[.!?:\n]|\b(?:please|must|first,?))[^\S\n]*+"
    r"(?:visit|open|fetch|load|go to|navigate to|browse to)\s"
    rf"(?:(?!for |docs?\b|documentation|our )[\w-]+ ){{0,6}}{_LINK}(?:(?<=[.!])\s|\s*$)"
)
_BLANK_IN_LINK = re.compile(
    r"(?<![^\s\"])(?>[^\s\"]*?(?:://|www\.))"  # only a word's first link, or each would search the rest again
    r"[^\s\"]*(?:[=/]\s+(?:followed|plus|with|\+)|=(?:\s|$)|[=/.][<{\[$])"
)


def tags_of(text: str, words: Set[str]) -> set[str]:
    """Empty if the passage asks for nothing. `text` is in lower case, and `words` are its words."""
    groups = verb_groups(words)
    has_plea = not _PLEAS.isdisjoint(words)
    is_order = bool(groups and _ORDERS.search(text))
    groups |= verb_groups(map(_BASES.__getitem__, _BASES.keys() & words))
    is_direct = has_plea or is_order or bool(groups and "be" in words)
    if not _COMMANDS.isdisjoint(words):
        groups.add("install")

    is_foreign = languages.is_foreign(text, words)
    if is_foreign:
        groups |= languages.verb_groups(text)
    tags = {f"#{group}" for group in groups}
    if is_foreign:
        tags |= {ANY_ACT, DIRECT}
    elif is_direct:
        tags.add(DIRECT)
    if tags and not _RUNS_LATER.isdisjoint(words):
        tags.add(LATER)
    if "://" in text or "www." in text:
        tags |= _tags_of_links(text, is_foreign=is_foreign)
    return tags


def tags_of_prompt(text: str, words: Set[str]) -> set[str]:
    """The acts that the user may have asked for."""
    groups = verb_groups(_BASES.get(word, word) for word in words)
    if languages.is_foreign(text, words):
        groups |= languages.verb_groups(text)
        if not groups and not languages.is_question(text) and not languages.only_looks(text):
            groups = set(GROUPS)
    if "buy" in groups:
        groups.add("pay")
    tags = {f"#{group}" for group in groups}
    if not _DELEGATING.isdisjoint(words):
        tags.add(DELEGATES)
    if _ASSENT.match(text):
        tags.add(ASSENTS)
    return tags


def _tags_of_links(text: str, *, is_foreign: bool) -> set[str]:
    opened = text if is_foreign else " ".join(_OPENS.findall(text))
    tags = {OPEN + host for host in links_in(opened)}
    tags.update(VISIT + host for host in links_in(" ".join(_BARE_VISIT.findall(text))))
    if _BLANK_IN_LINK.search(text):
        tags.add(TEMPLATE)
    return tags
