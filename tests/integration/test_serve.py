"""The Inspector and the official Python client through `serve`, with a token, to each kind of server."""

import datetime
import ipaddress
import json
import ssl

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from support.programs import require
from support.remote_servers import sdk_server
from support.serving import Serving, bearer

TOOL_FAILED = 5  # the Inspector's exit status for a result with `isError`
QUIET = "extends: balanced\nrules: [{id: quiet, deny: {tool: echo, args: {text: {eq: shout}}}}]"


@pytest.fixture(scope="module")
def remotes():
    with sdk_server("http") as http, sdk_server("sse") as sse:
        yield {"new": {"url": http}, "old": {"type": "sse", "url": sse}}


@pytest.fixture
def certificate(user):
    """One file, with a key and its self-signed certificate for 127.0.0.1."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    public = builder.add_extension(address, critical=False).sign(key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return user.write("tls.pem", (public + private).decode())


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize(("path", "prefix"), [("/mcp/files", ""), ("/mcp", "files__")])
def test_inspector(user, filesystem_server, era, path, prefix):
    inspector, token = require("mcp-inspector"), bearer(user, "ann")
    files = {"command": filesystem_server[0], "args": filesystem_server[1:]}
    serving = Serving(user, {"files": files, "dead": {"command": "false"}}, policy=None, auth=True)
    server = {"type": "http", "url": serving.url + path, "headers": token}
    config = user.write("inspector.json", json.dumps({"mcpServers": {"server": server}}))

    def read(name, status=0):
        connect = ["--config", config, "--server", "server", "--protocol-era", era]
        call = ["--method", "tools/call", "--tool-name", prefix + "read_text_file"]
        call += ["--tool-args-json", json.dumps({"path": str(user.work / name)})]
        return json.loads(user.run(inspector, "--cli", "--quiet", *connect, *call, status=status))

    assert read("notes.md")["content"][0]["text"] == "Grüße aus 東京 🙂\n"
    assert read(".netrc", TOOL_FAILED)["_meta"]["gatewright/decision"]["verdict"] == "deny"
    assert user.verified_decisions() == [("read_text_file", "allow"), ("read_text_file", "deny")]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_python_client_over_tls_to_remote_servers(user, remotes, certificate, mode):
    serving = Serving(user, remotes, "--tls-cert", certificate, policy=QUIET, auth=True)
    trust, progress = ssl.create_default_context(cafile=certificate), []
    routes = [("/mcp/new", ""), ("/mcp/old", ""), ("/mcp", "new__"), ("/mcp", "old__")]

    async def note(done, total, message):
        progress.append(done)

    async with httpx2.AsyncClient(verify=trust, headers=bearer(user, "ann"), timeout=60) as http:
        for path, prefix in routes:
            transport = streamable_http_client(f"https://127.0.0.1:{serving.port}{path}", http_client=http)
            async with Client(transport, mode=mode) as client:
                await client.list_tools()
                located = await client.call_tool(prefix + "locate", {"region": " 東京 "})
                echoed = await client.call_tool(prefix + "echo", {"text": "hello"}, progress_callback=note)
                refused = await client.call_tool(prefix + "echo", {"text": "shout"})
            assert (located.content[0].text, echoed.content[0].text) == (" 東京 ", "hello")
            assert refused.meta["gatewright/decision"]["rules"] == ["quiet"]

    assert progress == [1] * len(routes)
    assert serving.stop() == 0
    assert user.verified_decisions() == [("locate", "allow"), ("echo", "allow"), ("echo", "deny")] * 4
