"""Which of a session's labels stopped a call: its archived policy is asked again, without them."""

from collections.abc import Collection

from gateway.console.entries import Entry
from policies import UndecidableError
from policies.archive.reading import ArchivedPolicy, NoVerdictError, UnusableArchiveError


def stopping_labels(policy: ArchivedPolicy, decision: Entry) -> list[str]:
    """Those that one of its rules needed. Where several would each do, all of those."""
    labels, facts = set(decision.labels or ()), [str(fact) for fact in decision.fields["facts"]]

    def stands_with(kept: Collection[str]) -> bool:
        # The label `unscanned` also sets the flag of that name.
        gone = {f"{kind}({label})" for label in labels.difference(kept) for kind in ("session", "flag")}
        derived = policy.derive([fact for fact in facts if fact not in gone])
        return derived.verdict == decision.verdict and set(derived.rules) >= set(decision.rules)

    try:
        if stands_with(()) or not stands_with(labels):  # a halt or a limit is none of the rules' doing
            return []
        needed = {label for label in labels if not stands_with(labels - {label})}
        if not stands_with(needed):
            needed |= {label for label in labels if stands_with({*needed, label})}
        return sorted(needed or labels)
    except (NoVerdictError, UnusableArchiveError, UndecidableError):
        return []
