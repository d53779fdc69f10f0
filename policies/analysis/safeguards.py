"""What two policies differ in, apart from their rules, that could let more through."""

from collections.abc import Iterator

from msgspec.structs import replace

from policies.call import TREATMENTS
from policies.language.rules import FindingRule, Limit, Match, Rulebook
from policies.treatment import DEFAULTS


def weakened(old: Rulebook, new: Rulebook) -> Iterator[str]:
    """These are compared as they are written, so an equal one in other words is reported too."""
    for limit in old.limits.values():
        if not any(_is_as_tight(other, limit) for other in new.limits.values()):
            other = new.limits.get(limit.id)
            is_raised = other is not None and other.max > limit.max
            change = f"raised from {limit.max:f} to {other.max:f}" if other and is_raised else "changed"
            yield f"The limit {limit.id} is {change if other else 'gone'}."
    if old.rego and [entry.identity for entry in old.rego] != [entry.identity for entry in new.rego]:
        yield "The Rego rules are changed or gone, and they cannot be compared."
    if not _treats_as_strictly(old, new):
        yield "`findings` may treat some text more mildly."
    if not _checks_as_much(old, new):
        yield "`validate` or `done_when` may ask less of some tool."
    if old.holds_tools and (
        not new.holds_tools or (old.changed_tools, new.changed_tools) == ("hold", "repin")
    ):
        yield "A tool whose definition changes is held less often."


def _is_as_tight(new: Limit, old: Limit) -> bool:
    is_as_long = new.window == old.window or 0 < (old.window or 0) < (new.window or 0)
    is_as_wide = _unnamed(old.when) <= _unnamed(new.when)
    return is_as_wide and is_as_long and new.sum == old.sum and new.max <= old.max


def _treats_as_strictly(old: Rulebook, new: Rulebook) -> bool:
    before, after = ({*map(_finding, book.findings)} for book in (old, new))
    removed = [entry for entry in old.findings if _finding(entry) not in after]
    added = [entry for entry in new.findings if _finding(entry) not in before]
    return all(_lean(entry) <= {-1, 0} for entry in removed) and all(
        _lean(entry) <= {0, 1} for entry in added
    )


def _lean(entry: FindingRule) -> set[int]:
    """Whether it is milder (-1) or stricter (1) than the default, for each kind that it names."""
    rank = {None: -1} | {treatment: rank for rank, treatment in enumerate(TREATMENTS)}
    leans = [(rank[treatment], rank[DEFAULTS.get(kind)]) for kind, treatment in entry.treatments.items()]
    # One that only repeats the default still outranks a milder one.
    return {1 if said > usual or said == usual > 0 else -(said < usual) for said, usual in leans} | (
        {-1} if entry.exempt else set()
    )


def _finding(entry: FindingRule) -> object:
    return _unnamed(entry.when.restricting), frozenset(entry.treatments.items()), entry.exempt


def _checks_as_much(old: Rulebook, new: Rulebook) -> bool:
    if old.validate and not new.validate:
        return False
    if old.contracts == new.contracts:
        return True
    return not old.contracts and all(contract.validate is not False for _, contract in new.contracts)


def _unnamed(matches: tuple[Match, ...]) -> frozenset[Match]:
    return frozenset(replace(match, name="") for match in matches)
