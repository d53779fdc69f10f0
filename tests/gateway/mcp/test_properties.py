"""The parser against generated input, with the standard library's as the reference."""

import json
from typing import Any

from hypothesis import given
from hypothesis import strategies as st

from gatewright.gateway.mcp import LineSplitter, Send, strict_json
from gatewright.gateway.mcp.lines import Oversize
from support.transcript import Transcript

# Spellings that collide once decoded, and strings that could upset a count of colons or brackets.
STRINGS = st.sampled_from(
    ['"a"', r'"\u0061"', '":"', r'"\u003a"', r'"\u003A"', r'"\\u003a"', r'"\ud800"', '"[{"', '"\u2028"']
)
TEXTS = st.recursive(
    STRINGS | st.sampled_from(["1", "-0.5e3", "null", str(2**70)]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: "[" + ",\r".join(items) + "]")
        | st.lists(st.tuples(STRINGS, inner).map(":".join), max_size=3).map(
            lambda pairs: "{" + ",".join(pairs) + "}"
        )
    ),
    max_leaves=8,
)
KEYS = st.sampled_from(
    [
        "name",
        "arguments",
        "requestId",
        "taskId",
        "task",
        "status",
        "inputRequests",
        "inputResponses",
        "roots",
        "uri",
        "tools",
        "method",
        "_meta",
    ]
)
BODIES = st.dictionaries(
    KEYS,
    st.recursive(
        st.sampled_from([None, 1, "wipe", "read", "completed"]),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
        max_leaves=4,
    ),
    max_size=3,
)
IDS = st.sampled_from([1, 1.0, "1", 2])
METHODS = st.sampled_from(
    ["tools/call", "tools/list", "roots/list", "tasks/get", "notifications/cancelled", "notifications/tasks"]
)
MESSAGES = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0"), "method": METHODS, "params": BODIES}, optional={"id": IDS}
) | st.fixed_dictionaries({"jsonrpc": st.just("2.0"), "id": IDS, "result": BODIES})


@given(TEXTS)
def test_decoding_agrees_with_the_reference_and_sees_every_repeated_key(text: str) -> None:
    repeats = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        repeats.append(len(dict(pairs)) < len(pairs))
        return dict(pairs)

    expected = json.loads(text, object_pairs_hook=build)
    assert strict_json.decode(text.encode(), 200) == (expected, any(repeats))


@given(TEXTS)
def test_putting_json_on_one_line_keeps_its_value(text: str) -> None:
    [line] = strict_json.on_one_line(text.encode()).decode().splitlines()
    assert json.loads(line) == json.loads(text)


@given(st.lists(st.text("a\né", max_size=6)), st.integers(1, 6))
def test_frames_do_not_depend_on_where_reads_fall(parts: list[str], step: int) -> None:
    data, splitter = "".join(parts).encode() + b"z", LineSplitter(5)
    frames = [frame for at in range(0, len(data), step) for frame in splitter.feed(data[at : at + step])]
    frames += splitter.finish()
    kept = [None if isinstance(frame, Oversize) else frame for frame in frames]
    assert kept == [line if len(line) <= 5 else None for line in data.split(b"\n")]


@given(st.binary(max_size=40).filter(lambda data: b"\n" not in data))
def test_noise_is_never_forwarded(data: bytes) -> None:
    t = Transcript()
    assert "server" not in dict(t.client(data))
    assert "client" not in dict(t.server(data))


@given(st.lists(st.tuples(st.booleans(), MESSAGES | st.lists(MESSAGES, max_size=3)), max_size=8))
def test_in_any_conversation_nothing_refused_is_forwarded_and_nothing_faults(
    turns: list[tuple[bool, object]],
) -> None:
    t = Transcript()
    for from_client, message in turns:
        for _, body in (t.client if from_client else t.server)(message):
            assert not (
                isinstance(body, dict)
                and body.get("method") == "tools/call"
                and body["params"]["name"] == "wipe"
            )
        assert not any(isinstance(c, Send) and b"handling it failed" in c.data for c in t.commands)
    t.close()
    assert t.relay.unanswered() == 0
