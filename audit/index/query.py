"""What a query means. The index only narrows down where to look: this decides."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gatewright.audit.index.words import Word, changed_paths, is_named_by, paths_in, read_word
from gatewright.audit.reader import Receipt

MEMBERS = ("session", "server", "tool", "verdict", "kind")
DEFAULT_RULE = "default"  # stands for the policy's default, where no rule asked or denied
OUTCOME_WORDS = ("flagged", "withheld", "error", "cancelled", "pending", "unknown")
MAX_RESOLVED_WORDS = 4
SIGHTINGS = 200  # the newest receipts in which a file's name is looked for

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
    known_files: tuple[str, ...] = ()  # the paths that its words may name

    def matches(self, receipt: Receipt) -> bool:
        fields = receipt.fields
        if (self.since is not None and receipt.time < self.since) or (
            self.until is not None and receipt.time > self.until
        ):
            return False
        if any(fields.get(name) != value for name, value in self.members):
            return False
        if self.rule is not None and self.rule not in rules_named(fields):
            return False
        if not self.words:
            return True
        text = searched_text(fields)
        changed = changed_paths(fields)
        return all(word.is_in(text, changed) for word in self.sought_words)

    def matches_call(self, decision: Receipt, sequels: Sequence[Receipt]) -> bool:
        """Like `matches`, but what came of the call counts too. One that asked and then ran was allowed."""
        query = self.without_words({word for sequel in sequels for word in outcome_words(sequel.fields)})
        has_run = any(sequel.kind == "result" for sequel in sequels)
        if has_run and self.verdict == "allow" and decision.fields.get("verdict") == "ask":
            query = replace(query, verdict="ask")
        return query.matches(decision)

    def without_words(self, words: Iterable[str]) -> "Query":
        dropped = set(words)
        return replace(self, text=" ".join(word for word in self.words if word not in dropped) or None)

    def with_known_files(self, newest: Callable[["Query", int], Iterable[Receipt]]) -> "Query":
        """Looks up where the files that its words name have been. `newest` gives the last so many matches."""
        files = {
            path
            for word in self.words[:MAX_RESOLVED_WORDS]
            for receipt in newest(Query(kind="decision", text=word), SIGHTINGS)
            for path in paths_in(receipt.fields, ("read", "write", "delete"))
            if is_named_by(path, word.removeprefix("./"))
        }
        return replace(self, known_files=tuple(sorted(files)))

    @cached_property
    def members(self) -> list[tuple[str, str]]:
        return [(name, value) for name in MEMBERS if (value := getattr(self, name)) is not None]

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys((self.text or "").casefold().split()))

    @cached_property
    def sought_words(self) -> list[Word]:
        return [read_word(word, self.known_files) for word in self.words]


def rules_of(fields: dict[str, Any]) -> list[str]:
    rules = fields.get("rules")
    if rules == [] and fields.get("kind") == "decision" and fields.get("verdict") in ("ask", "deny"):
        return [DEFAULT_RULE]
    return [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []


def observed_in(fields: dict[str, Any]) -> dict[str, Any]:
    """The decision that an observing policy would have made. Empty if there is none."""
    observed = fields.get("observed")
    if fields.get("kind") != "decision" or not isinstance(observed, dict):
        return {}
    return {**observed, "kind": "decision"}


def rules_named(fields: dict[str, Any]) -> list[str]:
    """The rules that decided a call, and those that would have if they were enforced."""
    return [*rules_of(fields), *rules_of(observed_in(fields))]


def decision_of(receipt: Receipt) -> int | None:
    """The seq of the decision that a result or a scan came of."""
    seq = receipt.fields.get("decision")
    is_seq = type(seq) is int and 0 < seq < receipt.seq
    return seq if is_seq and receipt.kind in ("result", "scan") else None


def outcome_words(fields: dict[str, Any]) -> list[str]:
    """What a scan or a result says of its call, in the words that a row shows."""
    if fields.get("kind") == "scan":
        return ["flagged", "withheld"] if fields.get("withheld") else ["flagged"]
    if fields.get("kind") == "result" and fields.get("outcome") in OUTCOME_WORDS:
        return [fields["outcome"]]
    return []


def searched_text(fields: dict[str, Any]) -> str:
    """The strings and numbers in a receipt, at any depth, and the words that a row shows for it."""
    pending = [value for name, value in fields.items() if name not in _UNSEARCHED]
    action = fields.get("action")
    if isinstance(action, dict):
        pending = [value for value in pending if value is not action]
        pending += [value for name, value in action.items() if name != "digest"]
    found = outcome_words(fields)
    server = fields.get("server")
    tool = fields.get("tool") or fields.get("method")
    if isinstance(server, str) and isinstance(tool, str):
        found.append(f"{server}/{tool}")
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
