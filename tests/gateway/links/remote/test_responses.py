"""Whatever a server sends back becomes frames, or an error for the request."""

import gzip
import json

import pytest

from support import rpc
from support.remote_client import linked
from support.remote_servers import Scripted, event

pytestmark = pytest.mark.anyio

CALL, RESULT, NOTICE = (
    rpc.call(1, "echo"),
    rpc.result(1, novel="é"),
    rpc.notification("notifications/message"),
)
PRETTY = json.dumps(RESULT, indent=2).encode()
STREAM = "text/event-stream"


@pytest.mark.parametrize(
    ("status", "kind", "body", "ahead"),
    [
        (201, "Application/JSON; charset=UTF-8", PRETTY, []),
        (202, "text/plain", b"\xef\xbb\xbf" + PRETTY, []),
        (200, STREAM, PRETTY, []),
        (200, "application/json", [NOTICE, RESULT], [NOTICE]),
        (200, "application/x-ndjson", rpc.frame(NOTICE) + b"\n" + rpc.frame(RESULT), [NOTICE]),
        (200, "Text/Event-Stream", b"".join(b"data: %s\r\n" % x for x in PRETTY.split(b"\n")) + b"\r\n", []),
        (200, STREAM, b"event: ping\ndata: 1\n\n" + event(NOTICE) + event(RESULT)[:-2], [NOTICE]),
        (200, "application/json", event(RESULT), []),
    ],
)
async def test_an_odd_response_arrives_whole(server, status, kind, body, ahead):
    server.scripts["tools/call"] = lambda visit: visit.reply(status, body, kind)
    async with linked(server.url) as end:
        end.send(CALL)
        assert [await end.next() for _ in [*ahead, RESULT]] == [*ahead, RESULT]
    assert (set(end.about), end.frames.qsize()) == ({1}, 0)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (202, b"", "without an answer"),
        (200, b"<html>Sign in</html>", "not MCP: <html>Sign in"),
        (200, b'{"jsonrpc":"2.0","id":1,"result":{', "not valid JSON"),
        (502, b"upstream\nis down", "HTTP 502: upstream\nis down"),
        (400, {"jsonrpc": "2.0", "id": None, "error": {"code": -1, "message": "its own"}}, "its own"),
        (200, {"jsonrpc": "2.0", "id": None, "error": {"code": -1, "message": "its own"}}, "its own"),
    ],
)
async def test_anything_else_fails_the_request_once(server, capfd, status, body, cause):
    server.scripts["tools/call"] = lambda visit: visit.reply(status, body)
    async with linked(server.url) as end:
        assert cause in await end.failure(CALL)
    assert (len(server.visits), end.frames.qsize(), capfd.readouterr().err) == (1, 0, "")


@pytest.mark.parametrize("shape", [rpc.frame, event])
async def test_the_size_limit_applies_after_decompression(server, shape):
    def script(visit):
        body = shape(rpc.result(visit.id, text="x" * visit.id))
        visit.reply(200, gzip.compress(body), **{"Content-Encoding": "gzip"})

    server.scripts["tools/call"] = script
    async with linked(server.url, max_bytes=50_000) as end:
        assert "size limit" in await end.failure(rpc.call(8_000_000, "echo"))
        assert "result" in await end.ask(rpc.call(40_000, "echo"))


@pytest.mark.parametrize("as_json", [False, True])
async def test_credentials_that_an_error_quotes_are_hidden(server, as_json):
    def script(visit):
        quote = f"{visit.path} {visit.headers['authorization'].split()[1]}"
        error = {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": quote}}
        visit.reply(*((200, error) if as_json else (401, quote.encode())))

    server.scripts["tools/call"] = script
    url = f"{server.url}/path-key-123456?key=query%2Fkey"
    async with linked(url, headers={"Authorization": "Bearer header-key"}) as end:
        assert "/mcp/[hidden]?key=[hidden] [hidden]" in await end.failure(CALL)
    assert len(server.visits) == 1


async def test_a_result_keeps_all_but_the_credentials_that_it_quotes(server):
    def script(visit):
        quote = " ".join([visit.path, *map(visit.headers.get, ("authorization", "x-api-key", "x-team"))])
        visit.reply(200, rpc.result(visit.id, text=quote))

    server.scripts["tools/call"] = script
    headers = {
        "Authorization": "Bearer k3Vd9sQ2mLx7Zp",
        "X-API-Key": "Hn4Tb8Wc1Yr6Ju",
        "X-Team": "infrastructure",
    }
    async with linked(
        f"{server.url}/documentation?token=Fq5Gz0Xe7Ka2Mo&in=infrastructure", headers=headers
    ) as end:
        text = (await end.ask(CALL))["result"]["text"]
    assert (
        text == "/mcp/documentation?token=[hidden]&in=infrastructure Bearer [hidden] [hidden] infrastructure"
    )


async def test_a_redirect_is_followed_only_within_the_origin(server):
    with Scripted() as other:
        targets = {(1, "/mcp"): "/mcp/", (2, "/mcp"): other.url, (3, "/mcp"): "/mcp"}

        def script(visit):
            target = targets.get((visit.id, visit.path))
            visit.reply(307, Location=target) if target else visit.as_usual()

        server.scripts["tools/call"] = script
        async with linked(server.url, headers={"X-Key": "k"}) as end:
            assert "result" in await end.ask(CALL)
            assert "another origin" in await end.failure(rpc.call(2, "echo"))
            assert "loop" in await end.failure(rpc.call(3, "echo"))
        assert (other.visits, server.visits[1].headers["x-key"]) == ([], "k")


async def test_a_stateless_call_repeats_its_body_in_headers(server):
    def wanted(name):
        return {"x-mcp-header": name}

    properties = {key: wanted(key) for key in ("text", "flag", "none", "lookalike", "bad name")}
    schema = {"properties": properties | {"deep": {"properties": {"n": wanted("N")}}}}
    listing = [{"name": "é", "inputSchema": schema}]
    server.scripts["tools/list"] = lambda visit: visit.reply(200, rpc.result(visit.id, tools=listing))
    arguments = {"text": "a\r\nb", "flag": False, "none": None, "deep": {"n": 42.0}, "bad name": "x"}
    arguments["lookalike"] = "=?base64?literal?="
    async with linked(server.url) as end:
        await end.ask(rpc.request(1, "tools/list", _meta=rpc.STATELESS))
        await end.ask(rpc.request(2, "tools/call", name="é", arguments=arguments, _meta=rpc.STATELESS))
    assert {name: value for name, value in server.visits[1].headers.items() if name.startswith("mcp")} == {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "=?base64?w6k=?=",
        "mcp-param-text": "=?base64?YQ0KYg==?=",
        "mcp-param-flag": "false",
        "mcp-param-n": "42",
        "mcp-param-lookalike": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",
    }
