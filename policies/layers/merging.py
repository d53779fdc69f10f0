"""Makes one rulebook of two layers, which were written without knowledge of each other's names."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from msgspec.structs import replace

from gatewright.policies.call import TREATMENTS, VERDICTS, Verdict
from gatewright.policies.language.rules import (
    FalseClaims,
    LayerName,
    Limit,
    Loaded,
    NamedMatch,
    Rule,
    Rulebook,
)
from gatewright.policies.language.sources import PolicyError
from gatewright.policies.matching.match import Match

Entry = TypeVar("Entry", Rule, Limit)


def labelled(loaded: Loaded, layer: LayerName, tag: str | None = None) -> Loaded:
    """Marks each rule and limit with its layer, and gives its matches names that no other layer has.

    A layer that states no default leaves it to the others.
    """
    suffix = f"#@{tag or layer}"

    def renamed(matches: tuple[Match, ...]) -> tuple[Match, ...]:
        return tuple(replace(match, name=match.name + suffix) for match in matches)

    def rules(found: Mapping[str, Rule]) -> dict[str, Rule]:
        return {
            id: replace(rule, when=renamed(rule.when), unless=renamed(rule.unless), layer=layer)
            for id, rule in found.items()
        }

    def book(old: Rulebook) -> Rulebook:
        limits = {id: replace(each, when=renamed(each.when), layer=layer) for id, each in old.limits.items()}
        default = old.default if loaded.default_from else "allow"
        return replace(
            old, default=default, rules=rules(old.rules), invariants=rules(old.invariants), limits=limits
        )

    whole = book(loaded.whole)
    return loaded._replace(
        enforced=whole if loaded.enforced is loaded.whole else book(loaded.enforced),
        whole=whole,
        exceptions=tuple(each._replace(when=renamed(each.when)) for each in loaded.exceptions),
    )


def laid_over(lower: Loaded, upper: Loaded, name: str) -> Loaded:
    """What either layer enforces stays enforced, but for the exceptions that `upper` makes.

    An id that both layers use for different things becomes `id#name` in the upper one.
    """
    rules = _Joined(_excepted(lower.whole.rules, upper, "rule"), upper.whole.rules, name)
    invariants = _Joined(_excepted(lower.whole.invariants, upper, "invariant"), upper.whole.invariants, name)
    limits = _Joined(lower.whole.limits, upper.whole.limits, name)

    def book(below: Rulebook, above: Rulebook) -> Rulebook:
        return Rulebook(
            default=_default(below.default, above.default, upper),
            rules=rules.of(below.rules, above.rules),
            matches=_matches(lower.whole, upper.whole),
            tools=(*above.tools, *below.tools),
            asp=tuple(dict.fromkeys([*below.asp, *above.asp])),
            rego=(*below.rego, *above.rego),
            findings=(*below.findings, *above.findings),
            limits=limits.of(below.limits, above.limits),
            contracts=(*above.contracts, *below.contracts),
            validate=below.validate or above.validate,
            changed_tools="hold" if below.changed_tools == "hold" else above.changed_tools,
            signed_tools=(*below.signed_tools, *above.signed_tools),
            false_claims=_false_claims(below, above),
            holds_tools=below.holds_tools or above.holds_tools,
            observes=below.observes and above.observes,
            invariants=invariants.of(below.invariants, above.invariants),
        )

    whole = book(lower.whole, upper.whole)
    is_all_enforced = lower.enforced is lower.whole and upper.enforced is upper.whole
    return Loaded(
        whole if is_all_enforced else book(lower.enforced, upper.enforced),
        whole,
        tests=upper.tests,
        locks=(*lower.locks, *(lock.over(lower.enforced) for lock in upper.locks)),
        ignored=tuple(dict.fromkeys([*lower.ignored, *upper.ignored])),
    )


class _Joined(Generic[Entry]):
    """The rules, the invariants or the limits of two layers."""

    def __init__(self, lower: Mapping[str, Entry], upper: Mapping[str, Entry], name: str) -> None:
        self._all: dict[str, Entry] = dict(lower)
        self._ids: dict[str, str] = {}  # what each of the upper layer's is now called
        for id, entry in upper.items():
            known = lower.get(id)
            # Both may extend one file, such as a pack. Its rule then has the exceptions of both.
            if known and known.where == entry.where:
                self._ids[id] = id
                if entry.locked and not known.locked:
                    self._all[id] = entry
            else:
                self._ids[id] = f"{id}#{name}" if known else id
                self._all[self._ids[id]] = replace(entry, id=self._ids[id])

    def of(self, lower: Mapping[str, Entry], upper: Mapping[str, Entry]) -> dict[str, Entry]:
        return {id: self._all[id] for id in (*lower, *(self._ids[id] for id in upper))}


def _excepted(rules: Mapping[str, Rule], upper: Loaded, what: str) -> dict[str, Rule]:
    found = dict(rules)
    for exception in upper.exceptions:
        if exception.what == what:
            rule = found[exception.id]
            found[exception.id] = replace(rule, unless=(*rule.unless, *exception.when))
    return found


def _default(below: Verdict, above: Verdict, upper: Loaded) -> Verdict:
    """A later layer may state its own. To name a pack, or only to observe, loosens nothing."""
    if upper.default_from == "file" and not upper.enforced.observes:
        return above
    return max(below, above, key=VERDICTS.index)


def _false_claims(below: Rulebook, above: Rulebook) -> FalseClaims | None:
    """The stricter of those that are stated."""
    stated = [book.false_claims for book in (below, above) if book.false_claims]
    return max(stated, key=TREATMENTS.index, default=None)


def _matches(lower: Rulebook, upper: Rulebook) -> dict[str, NamedMatch]:
    """Rules have their own copies, so only ASP files look these up by name."""
    if not lower.asp:
        return upper.matches
    if not upper.asp:
        return lower.matches
    for name in upper.matches:
        if name in lower.matches and lower.asp != upper.asp[: len(lower.asp)]:
            raise PolicyError(
                f"the match {name!r} is also defined in the layer of {lower.asp[0].path}. Rename yours."
            )
    return upper.matches | lower.matches
