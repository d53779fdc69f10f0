"""Copies the policy in force into the suggestion, which can then take that file's place."""

import os
from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.workbench.suggestion.flow_style import of_node
from gatewright.policies import (
    PACKS,
    Node,
    Policy,
    Rulebook,
    Sources,
    load_rulebook,
    locate_policy,
    parse_yaml,
    yaml_scalar,
)

# A suggestion is always enforced, and its own tests replace those that expect the wider policy.
_REWRITTEN = ("version", "extends", "mode", "default", "rules", "tests")
_INCLUDES = ("asp", "rego")


class Carried:
    """The policy that `reference` names, which is known to load."""

    def __init__(self, reference: str, policy: Policy) -> None:
        self._rulebook = policy.loaded.whole
        self._denies_by_default = policy.loaded.enforced.default == "deny"
        self._fields: dict[str, Node] = {}
        self._folder = Path()
        parent = reference
        if reference.lower() not in PACKS:
            path = locate_policy(reference, Path()).absolute()
            fields = parse_yaml(Sources().text(path), path).mapping("the policy")
            self._fields = {key.lower(): node for key, node in fields.items()}
            self._folder = path.parent
            parent = self._fields["extends"].text("extends") if "extends" in self._fields else ""
        self._parent = self._enforcing(parent)

    @property
    def default(self) -> str:
        return self._rulebook.default

    @property
    def allows_are_safe(self) -> bool:
        """Whether no new allow rule could let more through. One beats a default, and ASP rules can see it."""
        return self.default == "allow" and not self._rulebook.asp

    def lines(self, default: str) -> Iterator[str]:
        """Ends within `rules:`, so that more can follow."""
        yield "version: 1"
        if self._parent:
            yield f"extends: {yaml_scalar(self._parent)}  # its protections stay, and beat every allow below"
        yield f"default: {default}"
        yield ""
        for key, node in self._fields.items():
            if key not in _REWRITTEN:
                yield from self._section(key, node)
                yield ""
        yield "rules:"
        for rule in self._fields["rules"].items() if "rules" in self._fields else ():
            yield f"  - {of_node(rule)}"
            yield ""

    def _enforcing(self, parent: str) -> str:
        lacks_balanced = parent.lower() == "observe" or (not parent and _can_extend_balanced(self._rulebook))
        if lacks_balanced and not self._denies_by_default:  # its questions would beat that default
            return "balanced"
        if not parent or parent.lower() in PACKS:
            return parent
        return self._located(parent)

    def _section(self, key: str, node: Node) -> Iterator[str]:
        if key in _INCLUDES:
            yield f"{key}:"
            yield from (f"  - {self._include(item)}" for item in node.items())
        elif isinstance(node.value, dict):
            yield f"{key}:"
            yield from (f"  {yaml_scalar(name)}: {of_node(each)}" for name, each in node.value.items())
        elif isinstance(node.value, list):
            yield f"{key}:"
            yield from (f"  - {of_node(item)}" for item in node.value)
        else:
            yield f"{key}: {of_node(node)}"

    def _include(self, node: Node) -> str:
        if isinstance(node.value, str):
            return yaml_scalar(self._located(node.value))
        return of_node(node)

    def _located(self, reference: str) -> str:
        """The suggestion may be saved in any folder."""
        return os.fspath(locate_policy(reference, self._folder))


def _can_extend_balanced(rulebook: Rulebook) -> bool:
    """`balanced` only restricts, unless ASP rules react to it. Its ids must be free."""
    balanced = load_rulebook("balanced", Sources()).whole
    clashes = (rulebook.rules.keys() & balanced.rules, rulebook.invariants.keys() & balanced.invariants)
    return not rulebook.asp and not any(clashes)
