"""Finds the settings, other than rules, in which one policy is weaker than another."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from gatewright.policies.analysis.rego_additions import only_adds
from gatewright.policies.analysis.tools import overlap
from gatewright.policies.asp.extensions import read_extensions
from gatewright.policies.call import TREATMENTS
from gatewright.policies.language.rules import FindingRule, Limit, RegoFile, Rule, Rulebook
from gatewright.policies.matching.match import Match
from gatewright.policies.treatment import DEFAULTS


def weakened(old: Rulebook, new: Rulebook) -> Iterator[str]:
    """These are compared as they are written, so an equal one in other words is reported too."""
    for limit in old.limits.values():
        if not any(_is_as_tight(other, limit) for other in new.limits.values()):
            other = new.limits.get(limit.id)
            is_raised = other is not None and other.max > limit.max
            change = f"raised from {limit.max:f} to {other.max:f}" if other and is_raised else "changed"
            yield f"The limit {limit.id} is {change if other else 'gone'}."
    yield from _lost_locks(old.rules, new.rules)
    yield from _lost_locks(old.limits, new.limits)
    for rule in old.rules.values():
        successor = new.rules.get(rule.id)
        if rule.approvers and successor and successor.verdict == "ask":
            added = [name for name in successor.approvers if name not in rule.approvers]
            if added or not successor.approvers:
                yield f"{rule.id} can now be approved by {', '.join(added) or 'the caller'}."
    if not only_adds(old.rego, new.rego):
        yield "The Rego rules are changed or gone, and they cannot be compared."
    is_project_as_strict = {*map(_finding, old.added_findings)} <= {*map(_finding, new.added_findings)}
    if not _treats_as_strictly(old, new) or not is_project_as_strict:
        yield "`findings` may treat some text more mildly."
    if not _checks_as_much(old, new):
        yield "`validate` or `done_when` may ask less of some tool."
    if _counts_less_as_done(old, new) and _may_refuse_for_a_deed(old):
        yield "With the new `done_when` or `findings`, a call may not count for a `did` that refuses others."
    if old.holds_tools and (
        not new.holds_tools or (old.changed_tools, new.changed_tools) == ("hold", "repin")
    ):
        yield "A tool whose definition changes is held less often."
    if TREATMENTS.index(new.false_claims or "warn") < TREATMENTS.index(old.false_claims or "warn"):
        yield "`false_claims` is milder."
    if not _only_requires_more(old, new):
        yield "`signed_tools` is changed, and may trust another key or require less."


def _only_requires_more(old: Rulebook, new: Rulebook) -> bool:
    """A key that is newly trusted counts as looser, since what it signs is accepted with no question."""
    return len(old.signed_tools) == len(new.signed_tools) and all(
        after.servers == before.servers
        and {*after.keys} <= {*before.keys}
        and after.required >= before.required
        for before, after in zip(old.signed_tools, new.signed_tools, strict=True)
    )


def _is_as_tight(new: Limit, old: Limit) -> bool:
    is_as_long = new.window == old.window or 0 < (old.window or 0) < (new.window or 0)
    is_as_wide = _unnamed(old.when) <= _unnamed(new.when)
    return is_as_wide and is_as_long and new.sum == old.sum and new.max <= old.max


def _treats_as_strictly(old: Rulebook, new: Rulebook) -> bool:
    before, after = ({*map(_finding, book.findings)} for book in (old, new))
    removed = [entry for entry in old.findings if _finding(entry) not in after]
    added = [entry for entry in new.findings if _finding(entry) not in before]
    return all(
        _lean(entry) <= {-1, 0} or any(_outdoes(heir, entry) for heir in added) for entry in removed
    ) and all(_lean(entry) <= {0, 1} for entry in added)


def _outdoes(new: FindingRule, old: FindingRule) -> bool:
    if _unnamed(new.when.restricting) != _unnamed(old.when.restricting):
        return False
    return all(
        kind in new.treatments and TREATMENTS.index(new.treatments[kind]) >= TREATMENTS.index(treatment)
        for kind, treatment in old.treatments.items()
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
    if tuple(entry for entry in new.contracts if entry in old.contracts) != old.contracts:
        return False
    added = [entry for entry in new.contracts if entry not in old.contracts]
    tested = [pattern for pattern, contract in old.contracts if contract.done_when]
    return not any(
        contract.validate is False or (contract.done_when and any(overlap(pattern, each) for each in tested))
        for pattern, contract in added
    )


def _counts_less_as_done(old: Rulebook, new: Rulebook) -> bool:
    """A result that is blocked does not count, and one that is redacted may fail its `done_when`."""
    spoiling = {"block", "redact"} if any(c.done_when for _, c in new.contracts) else {"block"}
    before = {*map(_finding, old.findings)}
    added = [entry for entry in new.findings if _finding(entry) not in before]
    return any(spoiling.intersection(entry.treatments.values()) for entry in added) or any(
        entry[1].done_when and entry not in old.contracts for entry in new.contracts
    )


def _may_refuse_for_a_deed(book: Rulebook) -> bool:
    """Whether `did` is anything but a prerequisite."""
    matches = [m for r in book.rules.values() for m in (r.unless if r.verdict == "allow" else r.when)]
    matches += [match for limit in book.limits.values() for match in limit.when]
    matches += [match for entry in book.findings for match in entry.when.restricting]
    extensions = read_extensions(book.asp, book.matches)
    matches += [match for name in extensions.matches for match in book.matches[name].restricting]
    in_rego = any(not isinstance(piece, RegoFile) or "did" in piece.text for piece in book.rego)
    return in_rego or "did" in extensions.reads or any(match.did for match in matches)


def _unnamed(matches: tuple[Match, ...]) -> frozenset[Match]:
    return frozenset(replace(match, name="") for match in matches)


def _lost_locks(old: Mapping[str, Rule | Limit], new: Mapping[str, Rule | Limit]) -> Iterator[str]:
    for id, entry in old.items():
        if entry.locked and not (id in new and new[id].locked):
            yield f"{id} is no longer locked."
