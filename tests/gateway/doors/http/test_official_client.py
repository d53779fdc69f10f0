"""The official Python client, in each era, through `serve` to a server made with the same SDK."""

import asyncio
import sys

import pytest
from mcp import Client

from support.serving import Serving

SERVER = """
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("sums")

@server.tool()
async def add(a: int, b: int, context: Context) -> int:
    await context.report_progress(1, 2)
    return a + b

server.run()
"""


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_it_lists_and_calls_and_hears_of_progress(user, mode, revision):
    serving = Serving(user, {"sums": {"command": sys.executable, "args": ["-c", SERVER]}}, policy=None)
    heard = []

    async def hear(progress, total, message):
        heard.append((progress, total))

    async def use():
        async with Client(f"{serving.url}/mcp/sums", mode=mode) as client:
            [tool] = (await client.list_tools()).tools
            result = await client.call_tool(tool.name, {"a": 2, "b": 3}, progress_callback=hear)
            return client.protocol_version, result.structured_content

    assert asyncio.run(use()) == (revision, {"result": 5})
    assert heard == [(1, 2)]


@pytest.mark.parametrize(("path", "name"), [("mcp/sums", "add"), ("mcp", "sums__add")])
def test_a_refused_tool_is_unlisted_and_it_hears_when_that_ends(user, path, name):
    policy = user.policy("default: deny")
    serving = Serving(
        user, {"sums": {"command": sys.executable, "args": ["-c", SERVER]}}, "--policy", policy, policy=None
    )

    async def use():
        changed = asyncio.Event()

        async def hear(message):
            if getattr(message, "method", "") == "notifications/tools/list_changed":
                changed.set()

        async with Client(f"{serving.url}/{path}", mode="legacy", message_handler=hear) as client:
            assert (await client.list_tools()).tools == []
            assert (await client.call_tool(name, {"a": 2, "b": 3})).is_error
            policy.write_text("version: 1\ndefault: allow\n")
            await asyncio.wait_for(changed.wait(), 30)
            return [tool.name for tool in (await client.list_tools()).tools]

    assert asyncio.run(use()) == [name]
    assert [receipt["verdict"] for receipt in user.receipts("decision")] == ["deny"]
