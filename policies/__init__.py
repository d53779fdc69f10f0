"""What an action means, and whether a policy allows it."""

from typing import TYPE_CHECKING

from policies.call import (
    GOVERNED_METHODS,
    KINDS,
    LABELS,
    VERDICTS,
    Action,
    Call,
    Decision,
    Effect,
    FindingKind,
    Handling,
    Kind,
    Mark,
    Session,
    UndecidableError,
    Verdict,
)
from policies.language.sources import PolicyError, Sources

if TYPE_CHECKING:
    from policies.policy import Policy

__all__ = [
    "GOVERNED_METHODS",
    "KINDS",
    "LABELS",
    "VERDICTS",
    "Action",
    "Call",
    "Decision",
    "Effect",
    "FindingKind",
    "Handling",
    "Kind",
    "Mark",
    "Policy",
    "PolicyError",
    "Session",
    "Sources",
    "UndecidableError",
    "Verdict",
]

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        if name != "Policy":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from policies.policy import Policy  # brings in the solver

        return Policy
