"""Analyses know a client's own tools as the gate does."""

import pytest

from gatewright.gateway.workbench.counterexamples import stage
from gatewright.policies.actions.built_ins import READERS
from gatewright.policies.actions.client_tools import TOOL_READERS
from gatewright.policies.analysis import outlines
from gatewright.policies.analysis.proof import prove
from gatewright.policies.analysis.tools import blank_call, every_tool
from gatewright.policies.language.clients import built_in_tool


@pytest.mark.parametrize(
    ("server", "tool", "argument", "never"),
    [
        ("codex", "apply_patch", "command", "{effect: write, path: /srv/**}"),
        ("gemini", "web_fetch", "prompt", "{effect: fetch, host: a.example}"),
        ("gemini", "replace", "file_path", "{effect: read, path: /srv/**}"),
        ("claude-code", "Grep", "path", "{effect: read, path: /srv/**}"),
        ("codex", "write_stdin", "chars", "{effect: delete, path: /srv/**}"),
    ],
)
def test_a_proof_finds_what_a_built_in_tool_can_do(home, server, tool, argument, never):
    policy = home.policy(f"default: allow\ninvariants: [{{id: i, never: {never}}}]")
    definition = {"inputSchema": {"type": "object", "properties": {argument: {"type": "string"}}}}
    [found] = prove(policy, [blank_call(server, tool, definition)], stage)
    assert found.counterexample


def test_a_tool_that_a_rule_names_may_be_a_built_in_one(home):
    book = home.policy("rules: [{id: a, allow: {tool: TodoWrite}}]").loaded.enforced
    shapes = [shape for candidate in every_tool(book, book) for shape in candidate.shapes]
    assert outlines.declared(built_in_tool("claude-code", "TodoWrite")) in shapes


def test_every_reader_has_an_outline():
    assert outlines._OF_READERS.keys() == READERS.keys() | TOOL_READERS.keys()
