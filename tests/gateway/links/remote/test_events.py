from hypothesis import given
from hypothesis import strategies as st

from gatewright.gateway.links.remote.events import Cursor, Event, EventSplitter
from gatewright.gateway.mcp.lines import Oversize

LINES = st.lists(st.text('ab:{} é"', min_size=1).map(str.encode), min_size=1, max_size=3)


@given(st.lists(LINES, max_size=4), st.sampled_from([b"\n", b"\r", b"\r\n"]), st.integers(1, 40))
def test_events_are_the_same_however_lines_end_and_reads_fall(events, end, size):
    stream = b"\xef\xbb\xbf" + b"".join(
        b"".join(b"data: " + line + end for line in lines) + b": note" + end + b"id:%d" % n + end + end
        for n, lines in enumerate(events)
    )
    splitter = EventSplitter(1000, cursor := Cursor())
    found = [event for at in range(0, len(stream), size) for event in splitter.feed(stream[at : at + size])]
    assert found == [Event(b"message", b" ".join(lines)) for lines in events]
    assert cursor.last_id == (b"%d" % (len(events) - 1) if events else b"")


@given(st.sampled_from([b"data: " + b"x" * 200 + b"\n", b"data: x\n" * 200]))
def test_an_oversize_event_costs_only_itself(lines):
    splitter = EventSplitter(100, Cursor())
    assert (splitter.feed(lines), splitter.overflowing) == ([], True)
    large, small = splitter.feed(b"\ndata: y\n\n")
    assert (type(large.data), small.data, splitter.overflowing) == (Oversize, b"y", False)


def test_the_cursor_stays_before_an_event_that_was_cut_short():
    splitter = EventSplitter(100, cursor := Cursor())
    splitter.feed(b"id: 1\nretry: 1500\ndata:\n\nid: 2\ndata: {")
    assert (splitter.finish().data, cursor) == (b"{", Cursor(b"1", 1.5))
