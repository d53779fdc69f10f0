"""Finds which labels and flags stopped a call, by asking its archived policy again without each."""

from collections.abc import Collection

from gatewright.gateway.console.entries import Entry
from gatewright.policies import ArchivedPolicy, NoVerdictError, UndecidableError, UnusableArchiveError


def stopping_causes(policy: ArchivedPolicy, decision: Entry) -> list[str]:
    """The labels and flow flags that one of its rules needed. Where several would each do, all of those."""
    suspects, facts = set(decision.suspects), [str(fact) for fact in decision.fields["facts"]]

    def stands_with(kept: Collection[str]) -> bool:
        # A name goes in both forms, as the label `unscanned` also sets the flag of that name.
        gone = {f"{kind}({name})" for name in suspects.difference(kept) for kind in ("session", "flag")}
        derived = policy.derive([fact for fact in facts if fact not in gone])
        return derived.verdict == decision.verdict and set(derived.rules) >= set(decision.rules)

    try:
        if stands_with(()) or not stands_with(suspects):  # a halt or a limit is none of the rules' doing
            return []
        needed = {name for name in suspects if not stands_with(suspects - {name})}
        if not stands_with(needed):
            needed |= {name for name in suspects if stands_with({*needed, name})}
        return sorted(needed or suspects)
    except (NoVerdictError, UnusableArchiveError, UndecidableError):
        return []
