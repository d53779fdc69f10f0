"""Tries a policy as a call would, to see whether it can give a verdict and whether it enforces any."""

from collections.abc import Sequence
from itertools import pairwise

from gatewright.gateway.system.settings import home_path
from gatewright.policies import PACKS, Policy, PolicyError, Session, UndecidableError, blank_call

OBSERVES = "only observes, so harmful calls are recorded and not stopped"


def try_call(policy: Policy) -> None:
    """Raises `UndecidableError`, as when the policy's OPA server is down."""
    policy.decide(policy.reduce(blank_call("gatewright", "doctor")), Session())


def named_in(words: Sequence[str]) -> str | None:
    """The value of `--policy`, unless it depends on the client's folder or variables."""
    pieces = [piece for word in words for piece in (word.split("=", 1) if word[:2] == "--" else [word])]
    name = dict(pairwise(pieces)).get("--policy", "")
    is_fixed = name.lower() in PACKS or (name.startswith(("/", "~/")) and "$" not in name)
    return name if is_fixed else None


def trial(reference: str) -> Policy | str:
    """The policy, or why no call could pass under it."""
    try:
        policy = Policy(reference, home_path())
        try_call(policy)
    except (PolicyError, UndecidableError) as error:
        return f"its policy gives no verdict, so no call can pass: {error}"
    return policy
