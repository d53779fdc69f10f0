"""Gatewright works once pip has installed it, with no checkout and no development tools in reach.

These tests download the pinned dependencies from pip's configured index.
"""

import shutil
import subprocess
import sys
import venv

import pytest

from support.programs import CHECKOUT, require

LOCAL_STATE = shutil.ignore_patterns(".git", ".venv", ".tools", ".hypothesis", ".*_cache", "__pycache__")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True, timeout=600)


def as_wheel(user, source):
    pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", user.home / "dist", source)
    [wheel] = (user.home / "dist").iterdir()
    return wheel


def as_git_url(user, source):
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=Snapshot"]):
        user.run(require("git"), "-C", source, *arguments)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Shared, so that the dependencies are installed only once."""
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, symlinks=True)
    return folder


@pytest.fixture
def install(environment):
    """Installs Gatewright for one test, and returns its command."""
    inside = ("--python", environment / "bin/python")

    def install(package):
        pip(*inside, "install", "--no-compile", "--constraint", CHECKOUT / "requirements/dev.txt", package)
        return [str(environment / "bin/gatewright")]

    yield install
    pip(*inside, "uninstall", "--yes", "gatewright")


@pytest.mark.anyio
@pytest.mark.parametrize("package", [as_wheel, as_git_url])
async def test_demo_and_run_work_outside_the_checkout(user, git_server, install, package):
    # A copy, so that uncommitted work is tested too, and nothing installed can lean on its source.
    source = user.home / "source"
    shutil.copytree(CHECKOUT, source, symlinks=True, ignore=LOCAL_STATE)
    user.gatewright = install(package(user, source))
    shutil.rmtree(source)

    assert user.run(*user.gatewright, "demo")

    repository = {"repo_path": str(user.work)}
    async with user.client(user.guarded(git_server)) as client:
        status = await client.call_tool("git_status", repository)
        await client.call_tool("git_add", repository | {"files": [".env"]})

    assert "On branch main" in status.content[0].text
    assert user.verified_decisions() == [("git_status", "allow"), ("git_add", "deny")]
