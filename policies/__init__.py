"""What an action means, and whether a policy allows it."""

from typing import TYPE_CHECKING

from policies.call import Action, Call, Decision, Effect, Handling, Mark, Session, UndecidableError
from policies.language.sources import PolicyError, Sources

if TYPE_CHECKING:
    from policies.policy import Policy

__all__ = [
    "Action",
    "Call",
    "Decision",
    "Effect",
    "Handling",
    "Mark",
    "Policy",
    "PolicyError",
    "Session",
    "Sources",
    "UndecidableError",
]

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        if name != "Policy":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from policies.policy import Policy  # brings in the solver

        return Policy
