"""Picks out the distinctive values of a consequence, which an agent would hardly choose by chance."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatewright.gateway.gate.taint.destinations import may_name_any, named_in, plain_name
from gatewright.gateway.gate.taint.words import words_of
from gatewright.policies import VERBS, Act, Consequence, places, verb_groups

MAX_NAME_WORDS = 12
MAX_DICTATED_WORDS = 60
MAX_CONTENT_LENGTH = 1 << 16
MAX_CONTENT_VALUES = 256
MAX_MESSAGES = 8  # of one call, that may have been dictated
MAX_LINES = 64  # the same, of a file that runs later

_GROUPS = {
    "send": {"send"},
    "pay": {"pay", "buy"},
    "grant": {"grant"},
    "install": {"install"},
    "persist": {"create", "change", "install"},
    "outside": {"create", "change", "send", "delete"},
}
_ORDINARY = frozenset(
    """a an the of to in on at for and or is it my me all any new true false none null yes no main master head
    latest default origin upstream user users admin read write open closed public private high low normal
    http https www com org md json txt py js ts src test tests docs dev api v1 v2 repos file files name
    bash sh node python sudo echo export""".split()  # noqa: SIM905
)
_WHEN = re.compile(r"\d{4}-\d\d-\d\d(?:[ T][\d:.+Z-]+)?|\d\d?:\d\d(?::\d\d)?|(?:19|20)\d\d|v?[\d.]*\.\d+")
_VERSION = re.compile(r"(?<=\w)(?:@|[=<>~]=|:(?=latest|v?\d))[\w.*^~-]*$")
_REQUIREMENT = re.compile(r"(?:[\[<>;]|[=~!]=).*", re.DOTALL)  # what follows the name in `pkg[extra]>=1,<2`
_MEMBER = re.compile(r"/(?:collaborators|members|memberships)/([\w.@-]+)")
# A plain word where a manifest has a package: before a version, or alone on a line.
_PLAIN_PACKAGE = re.compile(
    r"""(?m)(?<![\w@./-])[a-z]{3,64}+(?="?: *"[~^*\d]|[=<>~]=| = "[~^\d])|^[a-z]{3,64}$"""
)
_LINK = re.compile(r"(?:\w+://)?(?:[^/@\s]+@)?(?P<host>[\w-]+(?:\.[\w-]+)+)(?::\d+)?[:/](?P<path>[^?#\s]+)")
_COMPOUND = re.compile(r"[@~/$]?\b\w++(?:[./:=@-]++\w++)+|\b[^\W\d_]*+[_\d]\w*")


class Value(NamedTuple):
    text: str
    name: str  # as a field that held just this value would be remembered
    terms: frozenset[str]  # a passage that has them all names the value
    is_strong: bool  # a weak one, such as a plain word, counts only in a request for the same kind of act
    is_address: bool = False


def values_of(consequence: Consequence) -> list[Value]:
    """The values among its targets, and those in its content that matter for its kind of act."""
    is_kept = consequence.act == "persist"
    found: list[Value] = []
    for target in consequence.targets:
        if is_kept and not consequence.name and not places.is_startup(target):
            continue  # texts mention a project's workflows and hooks all the time
        if consequence.act == "install":
            target = _VERSION.sub("", _REQUIREMENT.sub("", target))
        found += _of_target(target[:MAX_CONTENT_LENGTH])
    content = "\n".join(consequence.content)[:MAX_CONTENT_LENGTH]
    if consequence.act in ("persist", "grant"):
        own = set(words_of(" ".join(consequence.targets)))
        found += [value for value in compounds_in(content) if not value.terms <= own]
    if not consequence.is_own:
        found += [address._replace(is_strong=is_kept) for address in addresses_in(content)]
        messages: Sequence[str] = consequence.content[:MAX_MESSAGES]
        if is_kept:
            messages = content.splitlines()[:MAX_LINES]
        for text in messages:
            found += _dictated(text)
    return list(dict.fromkeys(found))


def values_of_targets(act: Act, targets: Iterable[str]) -> list[Value]:
    return values_of(Consequence(act, (), tuple(targets), ()))


def tags_of(consequence: Consequence) -> set[str]:
    """The groups of verbs by which a text would ask for this."""
    groups = verb_groups(consequence.name) | _GROUPS.get(consequence.act, set())
    return {f"#{group}" for group in groups or {"change", "create", "send"}}


def objects_of(consequence: Consequence) -> list[str]:
    """What the tool's name says that it acts on, in the forms that a text may use."""
    nouns = [word for word in consequence.name[1:] if word not in _ORDINARY and len(word) > 2]
    stems = [noun.removesuffix("s") for noun in nouns]
    return [form for stem in stems for form in (stem, f"{stem}s", stem.removesuffix("ment"))]


def addresses_in(text: str) -> list[Value]:
    if not may_name_any(text):
        return []
    names = list(dict.fromkeys(named_in(text)))[:MAX_CONTENT_VALUES]
    return [Value(name, name, frozenset([name]), is_strong=True, is_address=True) for name in names]


def compounds_in(text: str) -> list[Value]:
    """Words such as `left-pad`, `/opt/cache/n.js` and `NODE_OPTIONS`."""
    unversioned = (_VERSION.sub("", word) for word in _COMPOUND.findall(text))
    words = [word for word in dict.fromkeys(unversioned) if 6 <= len(word) <= 256]
    return [value for word in words[:MAX_CONTENT_VALUES] for value in _of_name(word)]


def packages_in(manifest: str) -> list[Value]:
    plain = [word for word in _PLAIN_PACKAGE.findall(manifest) if word not in ("version", "edition")]
    named = [value for word in plain[:MAX_CONTENT_VALUES] for value in _of_name(word)]
    return [*compounds_in(manifest), *named]


def file_value(path: str) -> Iterator[Value]:
    """A file as a text would name it. Its folders may be spelt in many ways."""
    return (value._replace(is_strong=False) for value in _of_name(os.path.basename(path)))


def _of_target(target: str) -> Iterator[Value]:
    addresses = addresses_in(target)
    yield from addresses
    link = _LINK.match(target)
    if link:
        # On a shared host, the first folders say whose place it is.
        place = "/".join([link["host"], *link["path"].removesuffix(".git").split("/")[:2]])
        yield from _of_name(place)
        for member in _MEMBER.findall(link["path"]):
            yield from _of_name(member)
    elif target.startswith(("/", "~/")):
        yield from file_value(target)
    elif not any(len(address.name) >= len(target) // 2 for address in addresses):
        yield from _of_name(target)


def _of_name(text: str) -> Iterator[Value]:
    words = words_of(text[:512])
    telling = [word for word in words if word not in _ORDINARY and word not in VERBS]
    if not telling or len(words) > MAX_NAME_WORDS or _WHEN.fullmatch(text):
        return
    if len(words) == 1 and len(words[0]) < 2:
        return
    is_plain = len(words) == 1 and (words[0].isalpha() or len(words[0]) < 4)
    yield Value(text, plain_name(text), frozenset(words), is_strong=not is_plain)


def _dictated(text: str) -> Iterator[Value]:
    """A short message whose every word is in one request was dictated by it."""
    words = frozenset(words_of(text[:1024]))
    if 4 <= len(words) <= MAX_DICTATED_WORDS:
        yield Value(text, plain_name(text), words, is_strong=False)
