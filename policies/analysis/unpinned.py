"""Finds the tool names in a policy's files that match no known tool: a misspelt one refuses nothing."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gatewright.policies.call import Call
from gatewright.policies.language.document import Node, parse_yaml
from gatewright.policies.language.sources import SHIPPED, Sources, locate_policy
from gatewright.policies.matching.globs import tool_glob
from gatewright.policies.matching.patterns import Patterns

LIKENESS = 0.75  # below this, a tool of a server not yet used would be taken for a slip

_NO_MATCHES = ("tests", "args", "done_when")  # `tool` means something else in these


class Stray(NamedTuple):
    name: str
    where: str
    hint: str


def stray_names(path: Path, tools: Sequence[Call]) -> Iterator[Stray]:
    """For a policy that loads, and those that it extends."""
    named = list(_names_in_file(path))
    patterns = Patterns((tool_glob(name.strip(), restricts=True), name) for name, _ in named)
    known = [f"{tool.server}/{tool.tool}" for tool in tools]
    matched = {name for each in known for name in patterns.match(each)}
    for name, where in named:
        if name not in matched:
            choices = known if "/" in name else [str(tool.tool) for tool in tools]
            close = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=LIKENESS)
            yield Stray(name, where, f"Did you mean {close[0]!r}?" if close else "")


def _names_in_file(path: Path) -> Iterator[tuple[str, str]]:
    if path.is_relative_to(SHIPPED / "packs"):
        return
    fields = {key.lower(): node for key, node in parse_yaml(Sources().text(path), path).mapping("").items()}
    if "extends" in fields:
        yield from _names_in_file(locate_policy(fields["extends"].text(""), path.parent))
    declared = fields.pop("tools").mapping("") if "tools" in fields else {}
    yield from ((name, f"{path}:{node.key_line}") for name, node in declared.items())
    named = fields.pop("matches").mapping("").values() if "matches" in fields else ()
    for node in (*named, Node(fields, path, 1)):
        yield from _names_in(node)


def _names_in(node: Node) -> Iterator[tuple[str, str]]:
    if isinstance(node.value, list):
        yield from (name for item in node.value for name in _names_in(item))
    elif isinstance(node.value, dict):
        for key, member in node.value.items():
            if key.lower() in ("tool", "did"):
                yield from ((item.text(key), item.where) for item in member.items())
            elif key.lower() not in _NO_MATCHES:
                yield from _names_in(member)
