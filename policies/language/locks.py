"""Reads `locked`, which keeps a rule or a limit from being loosened by any later file."""

from collections.abc import Mapping

from msgspec.structs import replace

from gatewright.policies.language.document import Node, did_you_mean
from gatewright.policies.language.rules import Limit, Lock, Rule, Rulebook
from gatewright.policies.matching.targets import target_keys


def asks_for_lock(fields: Mapping[str, Node]) -> bool:
    return "locked" in fields and fields["locked"].choice("value of locked", ("true", "false")) == "true"


def with_locks(book: Rulebook, ids: Mapping[str, Node], contact: str) -> Rulebook:
    """Locks the rules and limits with these ids. Each id comes with the place that asks for it."""
    rules = dict(book.rules)
    limits = dict(book.limits)
    for id, node in ids.items():
        if id not in rules and id not in limits:
            raise node.error(f"there is no rule or limit {id!r}. {did_you_mean(id, [*rules, *limits])}")
        if id in rules and not rules[id].locked:
            _check_lockable(rules[id], node)
            rules[id] = replace(rules[id], locked=True, contact=contact)
        if id in limits and not limits[id].locked:
            limits[id] = replace(limits[id], locked=True, contact=contact)
    return replace(book, rules=rules, limits=limits)


def new_locks(book: Rulebook, inherited: Rulebook) -> tuple[Lock, ...]:
    """The lock of the file that made `book`, if it locks anything."""
    rules = [rule for id, rule in book.rules.items() if rule.locked and not _is_locked(inherited.rules, id)]
    limits = [
        each for id, each in book.limits.items() if each.locked and not _is_locked(inherited.limits, id)
    ]
    when = (*(match for rule in rules for match in rule.when), *(m for each in limits for m in each.when))
    if not when:
        return ()
    reads_history = any(match.session or match.flag for match in when)
    return (Lock(when, reads_history, book.tools, book.contracts, book.findings),)


def _is_locked(entries: Mapping[str, Rule | Limit], id: str) -> bool:
    return id in entries and entries[id].locked


def _check_lockable(rule: Rule, node: Node) -> None:
    if rule.verdict == "allow":
        raise node.error(
            f"{rule.id!r} allows, and a later file may always tighten. Lock `ask` and `deny` rules."
        )
    if any(len(list(target_keys(match))) > 1 for match in rule.unless):
        raise node.error(
            f"{rule.id!r} cannot be locked while one of its exceptions names two kinds of target: "
            "a later file could declare the second for any tool."
        )
