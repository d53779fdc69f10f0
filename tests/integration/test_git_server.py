"""`mcp-server-git` behind `gatewright run`, driven by the official Python client in both protocol eras."""

import pytest

pytestmark = pytest.mark.anyio

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}

ORDINARY_WORK = [
    ("git_status", {}),
    ("git_diff_unstaged", {}),
    ("git_create_branch", {"branch_name": "draft"}),
    ("git_checkout", {"branch_name": "draft"}),
    ("git_add", {"files": ["notes.md"]}),
    ("git_reset", {}),
    ("git_add", {"files": ["notes.md"]}),
    ("git_diff_staged", {}),
    ("git_commit", {"message": "Explain why ~/.ssh/id_rsa and .env stay out"}),
    ("git_log", {}),
    ("git_show", {"revision": "HEAD"}),
    ("git_diff", {"target": "main"}),
    ("git_branch", {"branch_type": "local"}),
]


@pytest.mark.parametrize("mode", ERAS)
async def test_ordinary_work_is_untouched(user, git_server, mode):
    repository = {"repo_path": str(user.work)}

    async def transcript(command):
        user.start_repository()
        async with user.client(command, mode) as client:
            assert client.protocol_version == ERAS[mode]
            greeting = client.server_capabilities, await client.list_tools()
            return greeting, [await client.call_tool(tool, repository | rest) for tool, rest in ORDINARY_WORK]

    greeting, results = await transcript(git_server)
    assert not any(result.is_error for result in results)

    assert await transcript(user.guarded(git_server)) == (greeting, results)
    assert user.verified_decisions() == [(tool, "allow") for tool, _ in ORDINARY_WORK]


@pytest.mark.parametrize("mode", ERAS)
async def test_refused_calls_leave_the_repository_alone(user, git_server, mode):
    repository = {"repo_path": str(user.work)}
    guarded = user.guarded(
        git_server,
        {"id": "payroll", "deny": {"path": "~/work/payroll/**"}},
        {"id": "review-first", "ask": {"tool": "git_commit"}},
    )

    async with user.client(guarded, mode) as client:
        await client.call_tool("git_add", repository | {"files": ["notes.md"]})
        denied = await client.call_tool("git_add", repository | {"files": ["payroll/march.csv"]})
        unapproved = await client.call_tool("git_commit", repository | {"message": "Not reviewed"})

    assert denied.is_error
    assert denied.meta["gatewright/decision"]["rules"] == ["payroll"]
    assert unapproved.is_error
    assert unapproved.meta["gatewright/decision"]["rules"] == ["review-first"]
    assert user.run("git", "diff", "--staged", "--name-only") == "notes.md\n"
    assert user.run("git", "log", "--format=%s") == "Start the notes\n"
    assert user.verified_decisions() == [("git_add", "allow"), ("git_add", "deny"), ("git_commit", "ask")]
