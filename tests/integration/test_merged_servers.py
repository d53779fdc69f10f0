"""The official Python client, through a real `serve`, to servers that only know the handshake."""

import sys
from pathlib import Path

import pytest
from mcp import Client, types

from support import rpc
from support.serving import Serving

OLD = {
    "command": sys.executable,
    "args": [str(Path(__file__).parent / "conformance/fixture"), "--handshake-only"],
}
DEAD = {"command": "false"}
RULE = "extends: balanced\nrules: [{id: quiet, deny: {tool: old/test_audio_content}}]"


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_servers_are_used_as_one_and_judged_under_their_own_names(user, filesystem_server, mode):
    files = {"command": filesystem_server[0], "args": filesystem_server[1:]}
    serving = Serving(user, {"files": files, "old": OLD, "dead": DEAD}, policy=RULE)
    progress = []

    async def fill_in(context, params):
        return types.ElicitResult(action="accept", content={"username": "ada", "email": "a@example.com"})

    async def note(done, total, message):
        progress.append(done)

    async with Client(serving.url + "/mcp", mode=mode, elicitation_callback=fill_in) as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        uri = (await client.list_resources()).resources[0].uri
        read = await client.call_tool("files__read_text_file", {"path": str(user.work / "notes.md")})
        asked = await client.call_tool("old__test_elicitation", {"message": "Who are you?"})
        await client.call_tool("old__test_tool_with_progress", progress_callback=note)
        refused = await client.call_tool("old__test_audio_content")
        [contents] = (await client.read_resource(uri)).contents
        [message] = (await client.get_prompt("old__test_simple_prompt")).messages

    assert read.content[0].text == "Grüße aus 東京 🙂\n"
    assert '"username": "ada"' in asked.content[0].text
    assert progress == [0, 50, 100]
    assert refused.meta["gatewright/decision"]["rules"] == ["quiet"]
    assert {name.partition("__")[0] for name in tools} == {"files", "old"}
    assert contents.uri == uri == "mcp://old/test://static-text"
    assert message.content.text == "This is a simple prompt for testing."
    first = user.receipts("decision")[0]
    assert (first["server"], first["tool"]) == ("files", "read_text_file")


def test_a_server_that_could_not_start_joins_when_it_can(user):
    ready = user.root / "ready"
    late = {
        "command": "sh",
        "args": ["-c", 'test -e "$0" && exec "$@"', str(ready), OLD["command"], *OLD["args"]],
    }
    client = Serving(user, {"late": late}).connect("/mcp")
    assert client.post(rpc.request(1, "tools/list")).last()["result"] == {"tools": []}
    news = client.send("GET")
    ready.touch()
    assert news.next()["method"] == "notifications/tools/list_changed"
    assert client.text("late__test_simple_text").startswith("This is a simple")
    news.close()


def test_a_stateless_client_hears_an_old_servers_news(user):
    client = Serving(user, {"old": OLD}).stateless("/mcp/old")
    news = client.post(rpc.request("s", "subscriptions/listen", notifications={"toolsListChanged": True}))
    assert news.next()["method"] == "notifications/subscriptions/acknowledged"
    assert client.call("test_trigger_tool_change")["result"]["resultType"] == "complete"
    tag = {"io.modelcontextprotocol/subscriptionId": "s"}
    assert news.next() == rpc.notification("notifications/tools/list_changed", _meta=tag)
    news.close()
