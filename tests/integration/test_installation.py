"""Gatewright works once it is installed, with no checkout and no development tools in reach.

These tests download the pinned dependencies, with uv, which is quick once it has them in its cache.
"""

import shutil
import subprocess
import sys
import venv

import pytest

from support.programs import CHECKOUT, require

LOCAL_STATE = shutil.ignore_patterns(".git", ".venv", ".tools", ".hypothesis", ".*_cache", "__pycache__")


AGENT = """
from gatewright import Gatekeeper
import policies

with Gatekeeper("notes") as keeper:
    print(keeper.check("add", {"a": 1}).report(policies.OWNER))
"""


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, timeout=600)


def as_wheel(user, source):
    """uv builds the sdist first, and the wheel from that."""
    uv("build", "--python", sys.executable, "--no-build-isolation", "--out-dir", user.home / "dist", source)
    [wheel] = (user.home / "dist").glob("*.whl")
    return wheel


def as_git_url(user, source):
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=Snapshot"]):
        user.run(require("git"), "-C", source, *arguments)
    return f"git+{source.as_uri()}"


@pytest.mark.anyio
@pytest.mark.parametrize("package", [as_wheel, as_git_url])
async def test_demo_and_run_work_outside_the_checkout(user, git_server, filesystem_server, package):
    # A copy, so that uncommitted work is tested too, and nothing installed can lean on its source.
    source = user.home / "source"
    shutil.copytree(CHECKOUT, source, symlinks=True, ignore=LOCAL_STATE)
    environment = user.home / "venv"
    venv.create(environment, symlinks=True)
    lock = CHECKOUT / "requirements/dev.txt"
    uv("pip", "install", "--python", environment, "--constraint", lock, package(user, source))
    user.gatewright = [str(environment / "bin/gatewright")]
    shutil.rmtree(source)

    assert user.run(*user.gatewright, "demo")

    repository = {"repo_path": str(user.work)}
    async with user.client(user.guarded(git_server)) as client:
        status = await client.call_tool("git_status", repository)
        await client.call_tool("git_add", repository | {"files": [".netrc"]})

    assert "On branch main" in status.content[0].text

    async with user.client(user.guarded(filesystem_server)) as client:
        notes = await client.call_tool("read_text_file", {"path": str(user.work / "notes.md")})
        await client.call_tool("read_text_file", {"path": str(user.work / ".netrc")})

    assert notes.content[0].text == "A second draft.\n"

    user.write("work/policies.py", "OWNER = 'ada'")
    assert user.run(environment / "bin/python", user.write("work/agent.py", AGENT)) == "ada\n"

    assert user.verified_decisions() == [
        ("git_status", "allow"),
        ("git_add", "deny"),
        ("read_text_file", "allow"),
        ("read_text_file", "deny"),
        ("add", "allow"),
    ]
