"""A frame that may be forwarded is one line, and reads to the standard library as what was judged."""

import json

from gatewright.gateway.mcp.commands import CLIENT, SERVER
from gatewright.gateway.mcp.lines import LineSplitter
from gatewright.gateway.mcp.messages import Malformed, Request, parse

MAX_DEPTH = 16
SEEDS = [
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":[1.5,"c:d"]}}}',
    '{"jsonrpc":"2.0","id":"x","result":{"content":[],"_meta":{"gatewright/decision":1,"a":"\\ud83d"}}}',
    '[{"jsonrpc":"2.0","method":"ping"},\r{"jsonrpc":"2.0","id":null,"error":{"code":1,"code":2}}]',
    '\ufeff{"jsonrpc":"2.0","id":2.5,"result":{"inputRequests":{"a":{"method":"roots/list"}}}}\n{"id":3,',
    '{"jsonrpc":"2.0","id":18446744073709551616,"method":"m","params":{"a":-0.0,"b":1e308,"c":"\u2028"}}',
]
WORDS = [
    *('"method":', '"params":', '"result":', '"id":', '"Name":', '"arguments":', '"_meta":{', '"a":1,'),
    *("gatewright/", "\\u003a", "\\u0000", "\\ud800", "\\u0067", "\u017f", "\u212a", "\x85", "\r", "1e999"),
    *("NaN", "null", "true", "[[[[[[[[", "]]]]]]]]", "9" * 40, "notifications/tasks"),
]


def check(data, scratch):
    assert _frames([data]) == _frames([data[at : at + 7] for at in range(0, len(data), 7)])
    forwarded = False
    for sender in (CLIENT, SERVER):
        parsed = parse(data, sender, MAX_DEPTH)
        for message in parsed if isinstance(parsed, list) else [parsed]:
            if message is not None and not isinstance(message, Malformed):
                _check_forwarded(message, sender)
                forwarded = True
    return forwarded


def _frames(chunks):
    splitter = LineSplitter(64)
    frames = [frame for chunk in chunks for frame in splitter.feed(chunk)] + splitter.finish()
    return [frame if isinstance(frame, bytes) else parse(frame, CLIENT, MAX_DEPTH).code for frame in frames]


def _check_forwarded(message, sender):
    def members(pairs):
        found = dict(pairs)
        assert len(found) == len(pairs), "a key is repeated"
        if sender == SERVER and isinstance(meta := found.get("_meta"), dict):
            assert not any(key.startswith("gatewright/") for key in meta), "it speaks as the gateway"
        return found

    assert len(message.data.decode().splitlines()) == 1
    read = json.loads(message.data, object_pairs_hook=members)
    assert json.dumps(read, allow_nan=False) == json.dumps(message.members)  # as text, where 1 is not 1.0
    assert read.get("id") == message.id
    if isinstance(message, Request):
        assert (read["method"], read.get("params") or {}) == (message.method, message.params)
