"""Servers made with the SDK behind `run --url`, driven by the official Python client and the Inspector."""

import json

import pytest

from support.programs import require
from support.remote_servers import sdk_server


@pytest.fixture(scope="module")
def urls():
    with sdk_server("http") as http, sdk_server("sse") as sse:
        yield {"http": http, "sse": sse}


@pytest.mark.anyio
@pytest.mark.parametrize(("transport", "mode"), [("http", "legacy"), ("http", "auto"), ("sse", "auto")])
async def test_python_client(user, urls, transport, mode):
    policy = user.policy(
        "default: allow\nrules: [{id: quiet, deny: {tool: echo, args: {text: {eq: shout}}}}]"
    )
    command = [*user.gatewright, "run", "--policy", str(policy), "--url", urls[transport]]
    progress = []

    async def note(done, total, message):
        progress.append(done)

    async with user.client(command, mode) as client:
        located = await client.call_tool("locate", {"region": " 東京 "})  # before any listing
        echoed = await client.call_tool("echo", {"text": "hello"}, progress_callback=note)
        refused = await client.call_tool("echo", {"text": "shout"})
        version = client.protocol_version

    assert (located.content[0].text, echoed.content[0].text, progress) == (" 東京 ", "hello", [1])
    assert refused.is_error
    assert (version == "2026-07-28") == ((transport, mode) == ("http", "auto"))
    assert user.verified_decisions() == [("locate", "allow"), ("echo", "allow"), ("echo", "deny")]


@pytest.mark.parametrize(("transport", "era"), [("http", "modern"), ("sse", "legacy")])
def test_inspector(user, urls, transport, era):
    program, *arguments = [*user.gatewright, "run", "--url", urls[transport]]
    server = {"command": program, "args": arguments, "env": user.env}
    config = user.write("inspector.json", json.dumps({"mcpServers": {"server": server}}))
    connect = ["--config", config, "--server", "server", "--protocol-era", era]
    call = ["--method", "tools/call", "--tool-name", "locate", "--tool-args-json", '{"region": "eu"}']

    result = json.loads(user.run(require("mcp-inspector"), "--cli", "--quiet", *connect, *call))

    assert result["content"][0]["text"] == "eu"
    assert user.verified_decisions() == [("locate", "allow")]
