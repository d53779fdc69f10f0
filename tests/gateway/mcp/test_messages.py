"""Frames that are broken, or that two parsers could read differently."""

import json

import pytest

from gatewright.gateway.mcp import LineSplitter, Send
from gatewright.gateway.mcp.lines import EDGE, Oversize
from support.rpc import call, frame, notification, request, result, text
from support.transcript import Transcript, brief


def calling(params: str) -> bytes:
    return b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}' % params.encode()


def forwarded(t: Transcript) -> bytes:
    [data] = [command.data for command in t.commands if isinstance(command, Send)]
    return data


AMBIGUOUS = {
    "repeated key": calling('{"name":"wipe","name":"read"}'),
    "repeated through an escape": calling(r'{"n\u0061me":"wipe","name":"read"}'),
    "repeated deep down": calling('{"name":"read","arguments":{"a":[{"b":1,"b":2}]}}'),
    "repeated beside an escaped colon": calling(r'{"name":"wipe","name":"read","x":"\u003a"}'),
    "repeated beside a surrogate": calling(r'{"name":"wipe","name":"read","x":"\ud800"}'),
    "param in capitals": calling('{"name":"read","Name":"wipe"}'),
    "param with a long s": calling('{"name":"read","argument\u017f":{"path":"/"}}'),
    "param with a Kelvin sign": calling('{"name":"read","tas\u212a":{}}'),
    "param with a NUL": calling(r'{"name\u0000":"wipe","name":"read"}'),
    "param with a dotless i": calling('{"name":"read","ur\u0131":"a"}'),
    "param with a dotted I": calling('{"name":"read","UR\u0130":"a"}'),
    "envelope in capitals": {**request(1, "ping"), "Method": "tools/call"},
    "envelope with a long s": {**call(1, "read"), "param\u017f": {"name": "wipe"}},
    "method in capitals": request(1, "Tools/Call", name="wipe"),
    "method with a space": request(1, "tools/call ", name="wipe"),
    "twin arguments": call(1, "read", path="a", PATH="b"),
    "twin arguments deep down": call(1, "read", edits=[{"kind": 1, "\u212aind": 2}]),
    "twin arguments that only Python finds equal": call(1, "read", force=1, FORCE=True),
    "request and response": {**call(1, "read"), "result": {}},
    "name of the wrong type": calling('{"name":["wipe"]}'),
    "name with a NUL": call(1, "wipe\0"),
    "no name": calling("{}"),
    "arguments in a string": calling('{"name":"read","arguments":"{}"}'),
    "positional params": calling('["wipe"]'),
    "another version": {**call(1, "read"), "jsonrpc": "1.0"},
}
UNREADABLE = {
    "NaN": "NaN",
    "infinity": "-Infinity",
    "overflowing float": "1e999",
    "endless integer": "9" * 5000,
    "just too deep": "[" * 199 + "]" * 199,
    "deeper than the stack": "[" * 200_000 + "]" * 200_000,
    "raw control character": '"a\x1cb"',
    "trailing comma": "[1,]",
}


@pytest.mark.parametrize("message", AMBIGUOUS.values(), ids=AMBIGUOUS.keys())
def test_an_ambiguous_request_is_neither_judged_nor_forwarded(message: object) -> None:
    t = Transcript()
    assert (brief(t.client(message)), t.calls) == ([("client", 1, -32600)], [])


@pytest.mark.parametrize("value", UNREADABLE.values(), ids=UNREADABLE.keys())
def test_an_unreadable_request_is_failed_by_its_id(value: str) -> None:
    assert brief(Transcript().client(calling(f'{{"name":"read","x":{value}}}'))) == [("client", 1, -32700)]


@pytest.mark.parametrize(
    "value", [*UNREADABLE.values(), f'"{"x" * (1 << 20)}"'], ids=[*UNREADABLE, "too long"]
)
@pytest.mark.parametrize(
    "shape",
    [
        '{"jsonrpc":"2.0","id":"a","result":{"id":2,"x":%s}}',
        '{"result":{"x":%s,"id":2}, "id": "a", "jsonrpc":"2.0"}',
    ],
    ids=["id first", "id last"],
)
def test_an_unreadable_reply_fails_the_call_that_it_answers(shape: str, value: str) -> None:
    t = Transcript()
    t.client(call("a", "read"))
    t.client(call(2, "read"))
    assert brief(t.server((shape % value).encode())) == [("client", "a", -32603), ("result", "unknown")]


@pytest.mark.parametrize(
    "reply",
    [
        {**result(1), "error": {}},
        {**result(1), "Method": "sampling/createMessage"},
        {"jsonrpc": "2.0", "ID": 1, "result": {}},
        result(1, InputRequests={}),
        result(1, inputRequests={str(key): {"method": "roots/list"} for key in range(257)}),
        result(1, inputRequests={"a": {"method": "roots/list", "METHOD": "sampling/createMessage"}}),
    ],
)
def test_an_ambiguous_reply_fails_its_call(reply: object) -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert brief(t.server(reply))[:2] == [("client", 1, -32603), ("result", "unknown")]


def test_a_clients_broken_reply_fails_the_servers_request_and_not_its_own() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    t.server(request(1, "roots/list"))
    broken = b'{"jsonrpc":"2.0","id":1,"result":NaN}'
    assert brief(t.client(broken)) == [("server", 1, -32603)]
    assert brief(t.client(broken)) == [("client", None, -32700)]


def test_a_servers_broken_request_is_failed_back_to_it() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert brief(t.server(b'{"jsonrpc":"2.0","id":1,"method":"x","params":{"result":NaN}}')) == [
        ("server", 1, -32700)
    ]


@pytest.mark.parametrize("data", [b"{nope", b"\xff\xfe", b'"\xed\xa0\x80"', "{}".encode("utf-16"), b"{}{}"])
def test_what_is_not_json_gets_a_parse_error(data: bytes) -> None:
    assert brief(Transcript().client(data)) == [("client", None, -32700)]


@pytest.mark.parametrize(
    "line", [b"Listening on stdio", b"[INFO] up", b'{"level":30,"id":1}', b"42", b'sent {"result":{},"id":1}']
)
def test_a_servers_chatter_is_reported_and_disturbs_no_call(line: bytes) -> None:
    t = Transcript()
    t.client(call(1, "read"))
    assert t.server(line) == [("report", "output that is not protocol")]


def test_a_servers_broken_notification_gets_no_reply() -> None:
    assert Transcript().server({**notification("x/y"), "params": 5}) == [("report", "rejected a message")]


def test_only_the_ends_of_an_oversize_frame_are_kept() -> None:
    splitter = LineSplitter(10_000)
    assert splitter.feed(b"a" * 20_000) == []
    assert splitter.feed(b"z" * 20_000 + b"\nnext\n") == [Oversize(b"a" * EDGE, b"z" * EDGE), b"next"]


def test_blank_lines_are_ignored() -> None:
    assert Transcript().client(b" \r") == []


def test_an_unambiguous_frame_is_forwarded_byte_for_byte() -> None:
    t = Transcript()
    data = calling('{ "name":"re\\u0061d", "x":[1.10,1E2,"é\\u003a"], "y":%s}' % ("[" * 198 + "]" * 198))
    t.client(data)
    assert (forwarded(t), t.calls[0].tool) == (data, "read")


def test_twin_arguments_that_agree_have_only_one_reading() -> None:
    message = call(1, "read", env={"no_proxy": "localhost", "NO_PROXY": "localhost"})
    assert Transcript().client(message) == [("server", message)]


def test_a_byte_order_mark_is_removed() -> None:
    t = Transcript()
    t.client(b"\xef\xbb\xbf" + frame(call(1, "read")))
    assert forwarded(t) == frame(call(1, "read"))


def test_no_second_message_can_hide_behind_another_line_ending() -> None:
    t = Transcript()
    data = b'{"jsonrpc":"2.0","method":"x","a":\r%s\r,"b":"%s"}' % (
        frame(call(1, "wipe")),
        "\x85\u2028\u2029".encode(),
    )
    assert t.client(data) == [("server", json.loads(data))]
    assert len(forwarded(t).decode().splitlines()) == 1


def test_lone_surrogates_are_judged_as_sent_and_delivered() -> None:
    t = Transcript()
    assert t.client(call(1, "read", path="a\udc80")) == [("server", call(1, "read", path="a\udc80"))]
    assert t.calls[0].arguments == {"path": "a\udc80"}
    assert t.server(result(1, content=text("cut \ud83d")))[0] == (
        "client",
        result(1, content=text("cut \ud83d")),
    )


def test_a_reply_that_repeats_a_key_arrives_in_the_one_reading_that_was_checked() -> None:
    t = Transcript()
    t.client(call(1, "read"))
    t.server(b'{"jsonrpc":"2.0","id":2,"id":1,"result":{"a":1,"a":2}}')
    assert forwarded(t) == b'{"jsonrpc":"2.0","id":1,"result":{"a":2}}'


@pytest.mark.parametrize("meta", ["_meta", r"\u005fmeta", "_META"])
@pytest.mark.parametrize(
    "key", ["gatewright/decision", r"gatewright\/x", r"\u0067atewright/x", "GateWright/x"]
)
def test_a_server_cannot_speak_as_the_gateway(meta: str, key: str) -> None:
    t = Transcript()
    t.client(call(1, "read"))
    shape = '{"jsonrpc":"2.0","id":1,"result":{"content":[{"%s":{%s"kept":1}}]}}'
    [(_, reply), _] = t.server((shape % (meta, f'"{key}":1,')).encode())
    assert reply == json.loads(shape % (meta, ""))


def test_gateway_keys_are_removed_from_notifications_but_only_from_meta() -> None:
    sent = notification("x/y", _meta={"gatewright/decision": 1}, data={"gatewright/x": 1})
    assert Transcript().server(sent) == [("client", notification("x/y", _meta={}, data={"gatewright/x": 1}))]
