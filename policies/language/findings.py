"""Reads `findings`: what each kind of finding does, and which are known to be false alarms."""

import re
from collections.abc import Callable

from gatewright.policies.call import FINDING_KINDS, TREATMENTS
from gatewright.policies.language.document import Node
from gatewright.policies.language.rules import FindingRule, NamedMatch

KEYS = ("when", *FINDING_KINDS, "exempt", "reason")

_FINGERPRINT = re.compile(r"[0-9a-f]{24}")


def read_finding_rule(node: Node, read_when: Callable[[Node], NamedMatch]) -> FindingRule:
    fields = node.mapping("an entry of findings", KEYS)
    treatments = {
        kind: fields[kind].choice("treatment", TREATMENTS) for kind in FINDING_KINDS if kind in fields
    }
    exempt = frozenset(map(_fingerprint, fields["exempt"].some("exempt") if "exempt" in fields else ()))
    if not treatments and not exempt:
        raise node.error("this entry says nothing. Give a kind and what it does, as in `injection: block`.")
    if exempt and "when" not in fields:
        raise node.error("an exemption needs `when`, such as `when: {tool: docs/search}`")
    return FindingRule(read_when(fields.get("when", Node({}, node.path, node.line))), treatments, exempt)


def _fingerprint(node: Node) -> str:
    if not _FINGERPRINT.fullmatch(text := node.text("a fingerprint").lower()):
        raise node.error("a fingerprint is 24 hex digits. Copy it from the finding's receipt.")
    return text
