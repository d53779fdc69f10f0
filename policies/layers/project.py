"""Adds a project's policy, which anyone may have written. Only what tightens is taken from it."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gatewright.policies.call import FINDING_KINDS, VERDICTS
from gatewright.policies.language import findings
from gatewright.policies.language.document import Node, parse_yaml
from gatewright.policies.language.loader import KEYS, RULE_KEYS, PolicyFile
from gatewright.policies.language.rules import Ignored, Loaded, Rulebook
from gatewright.policies.language.sources import PolicyError, Sources
from gatewright.policies.layers.merging import labelled, laid_over

MAX_BYTES = 64 << 10

# Whatever is not listed is left out, so a key that the language gains is safe until it is added here.
_TAKEN = ("version", "contact", "default", "matches", "rules", "limits", "findings", "invariants", "tests")
_TAKEN_AS = {"mode": "enforce", "validate": "true", "changed_tools": "hold", "false_claims": "block"}
_RULE_KEYS = ("id", "ask", "deny", "unless", "reason", "locked")
_WHY = "a project's policy can only tighten"


def with_project(stack: Loaded, path: Path, sources: Sources, name: str) -> Loaded:
    """`name` tells it from other projects' layers. Raises `PolicyError`."""
    root = parse_yaml(_read(path, sources), path)
    root.check_version("policies")
    sieve = _Sieve()
    fields = sieve.fields(root)
    own = labelled(PolicyFile(replace(root, value=fields), sources).load(), "project", name)

    default = own.whole.default
    if "default" in fields and VERDICTS.index(default) < VERDICTS.index(stack.enforced.default):
        sieve.ignore(fields["default"], f"`default: {default}`")

    def tightened(book: Rulebook, old: Rulebook) -> Rulebook:
        return replace(
            book,
            default=max(old.default, default, key=VERDICTS.index),
            matches=old.matches,
            findings=old.findings,
            added_findings=(*old.added_findings, *own.whole.findings),
            holds_tools=old.holds_tools or "changed_tools" in fields,
            observes=old.observes,
        )

    merged = laid_over(stack, own, name)
    whole = tightened(merged.whole, stack.whole)
    enforced = whole if stack.enforced is stack.whole else tightened(merged.enforced, stack.enforced)
    return stack._replace(enforced=enforced, whole=whole, ignored=(*stack.ignored, *sieve.ignored))


def project_tests(path: Path) -> tuple[Node, ...]:
    """Raises `PolicyError`."""
    fields = parse_yaml(_read(path, Sources()), path).mapping("the policy", KEYS)
    return tuple(fields["tests"].items()) if "tests" in fields else ()


def _read(path: Path, sources: Sources) -> str:
    """A link could lead to a secret, which an error would quote and the archive would keep."""
    if os.path.islink(path) or os.path.islink(path.parent):
        raise PolicyError(f"{path} is reached by a link, and a project's policy may read no other file")
    if len(sources.data(path)) > MAX_BYTES:
        raise PolicyError(f"{path} is larger than {MAX_BYTES >> 10} KiB")
    return sources.text(path)


class _Sieve:
    """Takes out of the YAML whatever could loosen, run code or read a file, before any of it is loaded."""

    def __init__(self) -> None:
        self.ignored: list[Ignored] = []

    def fields(self, root: Node) -> dict[str, Node]:
        fields = {}
        for key, node in root.mapping("the policy", KEYS).items():
            if key in _TAKEN or _TAKEN_AS.get(key) == str(node.value).lower():
                fields[key] = node
            elif node.items():
                self.ignore(node, f"`{key}`")
        if "rules" in fields:
            fields["rules"] = replace(fields["rules"], value=list(self._rules(fields["rules"])))
        if "findings" in fields:
            fields["findings"] = replace(fields["findings"], value=list(self._findings(fields["findings"])))
        return fields

    def ignore(self, node: Node, what: str) -> None:
        where = f"{node.path}:{node.key_line or node.line}"
        self.ignored.append(Ignored(where, f"{what} is ignored: {_WHY}."))

    def _rules(self, listed: Node) -> Iterator[Node]:
        for node in listed.items():
            fields = node.mapping("a rule", RULE_KEYS)
            if "allow" in fields:
                self.ignore(node, "this `allow` rule")
                continue
            for key in fields.keys() - _RULE_KEYS:
                self.ignore(fields[key], f"`{key}`")
            # No layer comes later, so there is nothing to lock it against.
            kept = {key: fields[key] for key in _RULE_KEYS if key in fields and key != "locked"}
            yield replace(node, value=kept)

    def _findings(self, listed: Node) -> Iterator[Node]:
        for node in listed.items():
            fields = {}
            for key, value in node.mapping("an entry of findings", findings.KEYS).items():
                if key == "exempt" or (key in FINDING_KINDS and str(value.value).lower() == "pass"):
                    self.ignore(value, "`exempt`" if key == "exempt" else f"`{key}: pass`")
                else:
                    fields[key] = value
            if not fields.keys().isdisjoint(FINDING_KINDS):
                yield replace(node, value=fields)
