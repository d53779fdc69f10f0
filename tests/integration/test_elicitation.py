"""The official Python client answers questions about calls to `mcp-server-git`, in both protocol eras."""

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

pytestmark = pytest.mark.anyio

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@pytest.mark.parametrize("mode", ERAS)
async def test_a_person_declines_allows_once_and_allows_for_the_session(user, git_server, mode):
    answers = [
        ElicitResult(action="decline"),
        ElicitResult(action="accept"),
        ElicitResult(action="accept", content={"scope": "session"}),
    ]
    questions = []

    async def person(context, params):
        questions.append(params.message)
        return answers.pop(0)

    program, *words = user.guarded(git_server, {"id": "branches", "ask": {"tool": "git_create_branch"}})
    server = StdioServerParameters(command=program, args=words, env=user.env, cwd=user.work)
    async with Client(server, mode=mode, elicitation_callback=person, read_timeout_seconds=120) as client:
        assert client.protocol_version == ERAS[mode]
        results = [
            await client.call_tool("git_create_branch", {"repo_path": str(user.work), "branch_name": name})
            for name in "abcd"
        ]

    assert [result.is_error for result in results] == [True, False, False, False]
    assert user.run("git", "branch", "--format=%(refname:short)").split() == ["b", "c", "d", "main"]
    assert ['"branch_name": "b"' in question for question in questions] == [False, True, False]
    assert [receipt["outcome"] for receipt in user.receipts("approval")] == ["denied", "allowed", "allowed"]
    user.run(*user.gatewright, "audit", "verify")
