"""The quick paths give what the full ones give."""

from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.policies import Call
from gatewright.policies.actions import reduction

TOOLS = ["get_note", "send_email", "delete_row", "move_item", "run_job", "frobnicate", "update_event"]
NAMES = ["text", "query", "path", "to", "command", "args", "root", "url", "sql", "a/b", "n"]
PIECES = ["the", " ", " ", "x/", "../", "/", "~", "https://a.example", "a@b.example", "[", "\0", "usr", "\n"]
VALUES = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.sampled_from(
    [None, 3, True, ["/etc"]]
)


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(
    st.sampled_from(TOOLS),
    st.dictionaries(st.sampled_from(NAMES), VALUES | VALUES.map("Read the {}".format), max_size=3),
    st.sampled_from([
        None,
        {"annotations": {"destructiveHint": True}},
        {"inputSchema": {"properties": {"query": {"format": "path"}}}},
    ]),
)  # fmt: skip
def test_inference_from_the_name_alone_changes_no_action(tool, arguments, definition):
    call = Call("tools/call", "s", tool, arguments, definition, ("/",))
    with mock.patch.object(reduction, "infer_from_name", return_value=None):
        expected = reduction.reduce_call(call, None)
    assert reduction.reduce_call(call, None) == expected
