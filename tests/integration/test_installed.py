"""What `install` wrote, started as a client would start it."""

import json
import re
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from support import rpc
from support.clients import KEY, listing, value_of
from support.remote_servers import HELLO, Scripted


@pytest.mark.anyio
async def test_the_official_client_starts_a_wrapped_server(user):
    arguments = json.dumps(["-P", "-m", "gatewright.gateway.cli.demo.server", "files"])
    path = user.write(
        ".codex/config.toml", f'[mcp_servers.files]\ncommand = "{sys.executable}"\nargs = {arguments}'
    )
    user.run(*user.gatewright, "install", "--yes")
    entry = value_of(path)["mcp_servers"]["files"]
    entry["env"] |= {"HOME": str(user.home), "PATH": "/usr/bin:/bin"}

    async with Client(StdioServerParameters(**entry, cwd=user.work), mode="legacy") as client:
        notes = await client.call_tool("read_file", {"path": "notes.md"})
        refused = await client.call_tool("read_file", {"path": "~/.aws/credentials"})

    assert (notes.content[0].text, refused.is_error) == ("Grüße aus 東京 🙂\n", True)
    assert user.verified_decisions() == [("read_file", "allow"), ("read_file", "deny")]
    assert {receipt["server"] for receipt in user.receipts("decision")} == {"files"}


def as_claude_code(text, variables):
    """Its documented expansion, in which an unset variable with no default is an error."""
    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", lambda found: found[2] or variables[found[1]], text)


def test_a_wrapped_remote_server_gets_its_headers(user):
    with Scripted() as server:
        headers = {"Authorization": "Bearer ${TOKEN}", "X-Team": KEY}
        remote = {"type": "http", "url": f"{server.url}?k={KEY}", "headers": headers}
        path = user.write(".claude.json", listing(web=remote))
        user.run(*user.gatewright, "install", "--yes")
        entry = value_of(path)["mcpServers"]["web"]
        command = [as_claude_code(word, {}) for word in (entry["command"], *entry["args"])]
        env = user.env | {name: as_claude_code(text, {"TOKEN": "t0"}) for name, text in entry["env"].items()}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=env, cwd=user.work, **pipes) as process:
            hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
            process.stdin.write(rpc.frame(hello) + b"\n")
            process.stdin.flush()
            assert "result" in json.loads(process.stdout.readline())

    [visit] = server.seen("initialize")
    assert (visit.headers["authorization"], visit.headers["x-team"]) == ("Bearer t0", KEY)
    assert visit.path == f"/mcp?k={KEY}"
    assert KEY not in " ".join(command)
