"""Reads the part of a tool's declaration that says what goes in and what must come out."""

from collections.abc import Mapping

from gatewright.policies.language.document import Node, did_you_mean
from gatewright.policies.language.matches import read_comparison
from gatewright.policies.language.rules import Contract
from gatewright.policies.matching.comparisons import Comparison

# Where a `done_when` selector may start.
RESULT_KEYS = ("text", "json", "content", "structuredContent", "isError", "_meta")

KEYS = ("validate", "done_when")


def read_contract(fields: Mapping[str, Node]) -> Contract:
    return Contract(
        validate=read_validate(fields["validate"]) if "validate" in fields else None,
        done_when=_done_when(fields["done_when"]) if "done_when" in fields else (),
    )


def read_validate(node: Node) -> bool:
    return node.choice("value of validate", ("true", "false")) == "true"


def _done_when(node: Node) -> tuple[Comparison, ...]:
    comparisons = []
    for name, test in node.mapping("done_when").items():
        comparisons.append(comparison := read_comparison(name, test))
        if (first := comparison.selector.steps[0]) not in RESULT_KEYS:
            raise test.error(
                f"a result has no part {name!r}. {did_you_mean(str(first), RESULT_KEYS)} "
                "For a field of the JSON that the tool returns, write json.NAME."
            )
    if not comparisons:
        raise node.error("done_when is empty. Give a test, such as {text: {regex: passed}}, or leave it out.")
    return tuple(comparisons)
