"""The members of a `decision` receipt that its verdict rests on."""

from collections.abc import Collection
from datetime import datetime

from msgspec import Struct

from gatewright.policies import Verdict, asp_string

_MASK = "[secret"


class Stated(Struct, frozen=True):
    verdict: Verdict
    rules: tuple[str, ...]
    facts: tuple[str, ...] = ()


class _Action(Struct, frozen=True):
    digest: str = ""


class SignedDecision(Stated, frozen=True, kw_only=True):
    seq: int
    time: datetime
    session: str
    server: str
    method: str
    tool: str | None
    policy: str
    action: _Action
    task: str | None = None
    approval: str | None = None
    continues: int | None = None
    error: str | None = None
    observed: Stated | None = None

    @property
    def call(self) -> tuple[str, str, str | None, str]:
        """The digest is keyed, so nothing shows that it was not copied from a call to another tool."""
        return self.server, self.method, self.tool, self.action.digest

    def fault(self, governed: Collection[str]) -> str | None:
        """Why these cannot be the facts of this call. With none at all, any policy would allow it."""
        if ("governed" in self.facts) != (self.method in governed):
            return "its facts and its method disagree on whether the policy governs it"
        if not any(fact.startswith("part(") for fact in self.facts):
            return "its facts leave out what the call does"
        for key, name in (("server", self.server), ("tool", self.tool), ("task", self.task)):
            start = f"{key}("
            stated = [fact for fact in self.facts if fact.startswith(start)]
            if stated == ([] if name is None else [f"{start}{asp_string(name)})"]):
                continue
            # An escape can change what is taken for a secret, so the two may be masked differently.
            if name is None or len(stated) != 1 or "\\" not in stated[0] or _MASK not in name + stated[0]:
                return f"its facts are about another {key}"
        return None

    def hides(self, predicates: Collection[str]) -> bool:
        """Whether a secret was masked in a fact of one of these predicates."""
        return any(_MASK in fact and fact.partition("(")[0] in predicates for fact in self.facts)
