"""The example tool, built as its page says, is a preview 2 component that the official client can use."""

import shutil
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from support.programs import CHECKOUT, require
from support.user import GATEWRIGHT


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
async def test_the_official_client_searches_notes_through_the_gateway(user):
    shutil.copytree(CHECKOUT / "examples/notes", user.work, dirs_exist_ok=True)
    build = [require("componentize-py"), "-d", "wit", "componentize", "notes", "-o", "notes.wasm"]
    subprocess.run(build, cwd=user.work, env=user.env, check=True, capture_output=True)
    notes = user.write("notes/trips/rome.md", "# Rome\nThe train leaves at nine.\n").parents[1]
    (notes / "link.md").symlink_to("../" + user.write("diary.md", "The train is a canary.").name)

    flags = ["--policy", user.policy("default: allow"), "--sandbox", "profile.yaml"]
    program, *words = map(str, [*GATEWRIGHT, "run", *flags, "--", "notes.wasm", notes])
    server = StdioServerParameters(command=program, args=words, env=user.env, cwd=user.work)
    async with Client(server, mode="legacy", read_timeout_seconds=300) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["search_notes"]
        result = await client.call_tool("search_notes", {"query": "TRAIN the"})

    assert result.content[0].text == "trips/rome.md:2: The train leaves at nine."
    assert [receipt["backend"] for receipt in user.receipts("sandbox")] == ["wasi"]
