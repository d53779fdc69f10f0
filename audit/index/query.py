"""What a query means. The index only narrows down where to look: this decides."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gatewright.audit.reader import Receipt

MEMBERS = ("session", "server", "tool", "verdict", "kind")

# Hashes would match any short word, and facts repeat the action.
_UNSEARCHED = frozenset(
    {"v", "seq", "prev", "time", "kind", "key", "sig", "policy", "model", "digest", "facts"}
    | {"decision", "micros", "bytes", "folders"}
)


@dataclass(frozen=True, kw_only=True)
class Query:
    """Conditions that must all hold. Times are in the form that receipts use, and both are included."""

    since: str | None = None
    until: str | None = None
    session: str | None = None
    server: str | None = None
    tool: str | None = None
    verdict: str | None = None
    rule: str | None = None
    kind: str | None = None
    text: str | None = None  # each of its words must occur in some value, in any letter case

    def matches(self, receipt: Receipt) -> bool:
        fields = receipt.fields
        if (self.since is not None and receipt.time < self.since) or (
            self.until is not None and receipt.time > self.until
        ):
            return False
        if any(fields.get(name) != value for name, value in self.members):
            return False
        if self.rule is not None and self.rule not in rules_of(fields):
            return False
        text = searched_text(fields) if self.words else ""
        return all(word in text for word in self.words)

    @cached_property
    def members(self) -> list[tuple[str, str]]:
        return [(name, value) for name in MEMBERS if (value := getattr(self, name)) is not None]

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys((self.text or "").casefold().split()))


def rules_of(fields: dict[str, Any]) -> list[str]:
    rules = fields.get("rules")
    return [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []


def decision_of(receipt: Receipt) -> int | None:
    """The seq of the decision that a result or a scan came of."""
    seq = receipt.fields.get("decision")
    is_seq = type(seq) is int and 0 < seq < receipt.seq
    return seq if is_seq and receipt.kind in ("result", "scan") else None


def searched_text(fields: dict[str, Any]) -> str:
    """The strings and numbers in a receipt, at any depth."""
    pending = [value for name, value in fields.items() if name not in _UNSEARCHED]
    action = fields.get("action")
    if isinstance(action, dict):
        pending = [value for value in pending if value is not action]
        pending += [value for name, value in action.items() if name != "digest"]
    found = []
    for value in pending:  # grows as it goes, so that no nesting is too deep
        kind = type(value)
        if kind is str:
            found.append(value)
        elif kind is dict:
            pending += value.values()
        elif kind is list:
            pending += value
        elif kind is int or kind is float:
            found.append(str(value))
    return " ".join(found).casefold()
