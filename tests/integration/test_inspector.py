"""Both real servers behind `gatewright run`, driven by the MCP Inspector's command line."""

import json

import pytest

from support.programs import require

TOOL_FAILED = 5  # the Inspector's exit status for a result with `isError`


@pytest.fixture
def inspect(user):
    inspector = require("mcp-inspector")

    def inspect(command, era, tool, arguments, status=0):
        # The server goes in a file, as in a real client: the Inspector would claim our `--` for itself.
        server = {"command": command[0], "args": command[1:], "env": user.env}
        config = user.write("inspector.json", json.dumps({"mcpServers": {"server": server}}))
        connect = ["--config", config, "--server", "server", "--protocol-era", era]
        call = ["--method", "tools/call", "--tool-name", tool, "--tool-args-json", json.dumps(arguments)]
        return json.loads(user.run(inspector, "--cli", "--quiet", *connect, *call, status=status))

    return inspect


def test_filesystem_server(user, filesystem_server, inspect):
    guarded = user.guarded(filesystem_server)
    notes, credentials = {"path": f"{user.work}/notes.md"}, {"path": f"{user.work}/.netrc"}

    direct = inspect(filesystem_server, "legacy", "read_text_file", notes)
    allowed = inspect(guarded, "legacy", "read_text_file", notes)
    refused = inspect(guarded, "legacy", "read_text_file", credentials, status=TOOL_FAILED)

    assert allowed == direct
    assert refused["_meta"]["gatewright/decision"]["verdict"] == "deny"
    assert user.verified_decisions() == [("read_text_file", "allow"), ("read_text_file", "deny")]


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_git_server(user, git_server, inspect, era):
    # With a path, since a tool that is always refused is not listed, and the Inspector would not call it.
    rule = {"id": "read-only", "deny": {"effect": "write", "path": f"{user.work}/**"}}
    guarded = user.guarded(git_server, rule)
    repository = {"repo_path": str(user.work)}

    direct = inspect(git_server, era, "git_status", repository)
    allowed = inspect(guarded, era, "git_status", repository)
    refused = inspect(guarded, era, "git_add", repository | {"files": ["notes.md"]}, status=TOOL_FAILED)

    assert allowed == direct
    assert refused["_meta"]["gatewright/decision"]["rules"] == ["read-only"]
    assert user.verified_decisions() == [("git_status", "allow"), ("git_add", "deny")]
