"""The names of the server and the session come from the command line and the process tree."""

import os
import subprocess
import sys

import pytest

from gatewright.gateway.system.identity import server_name

SESSION = [
    sys.executable,
    "-c",
    "from gatewright.gateway.system.identity import client_session; print(client_session())",
]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("npx -y @modelcontextprotocol/server-filesystem@1.2 /tmp", "filesystem"),
        ("npx @playwright/mcp@latest", "playwright"),
        ("uvx mcp-server-git==1.0 --repository .", "git"),
        ("uv run --directory /srv/app weather.py", "weather"),
        ("env KEY=1 python3.12 -m mcp_server_time", "time"),
        ("node /opt/notes-mcp/dist/index.js", "notes"),
        ("docker run -i --rm -e TOKEN example/github-mcp-server:v1", "github"),
        ("python server.py", "server"),
        ("bash", "bash"),
    ],
)
def test_a_server_is_named_after_its_program(command, name):
    assert server_name(command.split()) == name


def session(*launcher):
    return subprocess.run([*launcher, *SESSION], capture_output=True, text=True, check=True).stdout


def test_gateways_of_one_client_share_a_session_through_shells_and_no_others_do():
    another_client = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]

    direct = session()

    assert f"-{os.getpid()}-" in direct
    assert session("sh", "-c", '"$@"; true', "sh") == direct
    assert session(*another_client) not in (direct, "")
