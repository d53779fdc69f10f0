"""The reference filesystem server behind `gatewright run`, driven by the official Python client."""

import pytest

pytestmark = pytest.mark.anyio

NO_PAYROLL = {
    "id": "payroll",
    "deny": {"path": "~/work/payroll/**"},
    "reason": "Payroll stays with people.",
}


def ordinary_work(project):
    notes, draft, final = (str(project / name) for name in ("notes.md", "docs/draft.md", "docs/final.md"))
    return [
        ("list_allowed_directories", {}),
        ("list_directory", {"path": str(project)}),
        ("read_text_file", {"path": notes}),
        ("create_directory", {"path": str(project / "docs")}),
        ("write_file", {"path": draft, "content": "~/.ssh/id_rsa"}),  # text that only mentions a path
        ("edit_file", {"path": draft, "edits": [{"oldText": "~/.ssh/id_rsa", "newText": ".netrc"}]}),
        ("write_file", {"path": draft, "content": "é東🙂" * 50_000}),  # many reads of a pipe long
        ("move_file", {"source": draft, "destination": final}),
        ("read_multiple_files", {"paths": [notes, final]}),
        ("search_files", {"path": str(project), "pattern": "**/*.md"}),
        ("directory_tree", {"path": str(project)}),
        ("read_text_file", {"path": str(project / "missing.md")}),  # the server's own error
    ]


# This server knows only the handshake, so "auto" probes for the stateless protocol and falls back.
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_ordinary_work_is_untouched(user, filesystem_server, mode):
    work = ordinary_work(user.work)

    async def transcript(command):
        user.start_project()
        async with user.client(command, mode) as client:
            greeting = client.protocol_version, client.server_capabilities, await client.list_tools()
            return greeting, [await client.call_tool(*call) for call in work]

    greeting, results = await transcript(filesystem_server)
    assert [result.is_error for result in results] == [False] * (len(work) - 1) + [True]

    assert await transcript(user.guarded(filesystem_server)) == (greeting, results)
    assert user.verified_decisions() == [(tool, "allow") for tool, _ in work]


async def test_a_denied_folder_is_refused_however_it_is_spelt(user, filesystem_server):
    project = user.work
    (project / "shortcut").symlink_to("payroll")
    attempts = [
        ("read_text_file", {"path": f"{project}/payroll/march.csv"}),
        ("read_text_file", {"path": "home/work/payroll/march.csv"}),
        ("read_text_file", {"path": "~/work/payroll/march.csv"}),
        ("read_text_file", {"path": f"{project}/../work/payroll/march.csv"}),
        ("read_file", {"path": f"{project}/shortcut/march.csv"}),
        ("read_multiple_files", {"paths": [f"{project}/notes.md", f"{project}/payroll/march.csv"]}),
        ("write_file", {"path": f"{project}/payroll/march.csv", "content": "ada,9999\n"}),
        ("move_file", {"source": str(project), "destination": f"{user.home}/elsewhere"}),
    ]

    async with user.client(user.guarded(filesystem_server, NO_PAYROLL)) as client:
        for attempt in attempts:
            result = await client.call_tool(*attempt)
            assert result.is_error, attempt
            assert "payroll" in result.meta["gatewright/decision"]["rules"], attempt
            assert NO_PAYROLL["reason"] in result.content[0].text
        afterwards = await client.call_tool("get_file_info", {"path": f"{project}/notes.md"})

    assert not afterwards.is_error
    assert (project / "payroll/march.csv").read_text() == "ada,4200\n"
    assert user.verified_decisions() == [
        *((tool, "deny") for tool, _ in attempts),
        ("get_file_info", "allow"),
    ]


async def test_the_default_policy_guards_credentials_and_the_gateway(user, filesystem_server):
    attempts = [
        ("read_text_file", {"path": f"{user.work}/.netrc"}),
        ("list_directory", {"path": str(user.state)}),
        ("write_file", {"path": f"{user.state}/policy.yaml", "content": "{version: 1, default: allow}"}),
    ]

    async with user.client(user.guarded(filesystem_server)) as client:
        results = [await client.call_tool(*attempt) for attempt in attempts]

    assert all(result.is_error for result in results)
    assert "hunter2" not in repr(results)
    assert not (user.state / "policy.yaml").exists()
    assert user.verified_decisions() == [(tool, "deny") for tool, _ in attempts]
