from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.gateway.console.diffs import MAX_WORDS, marked


def changed(lines):
    return [[part.text for part in line.parts if part.is_changed] for line in marked(lines)]


def test_only_the_words_that_differ_are_marked():
    assert changed([" same", "-pay Ada 10", "+pay Eve 10", " same", "+wholly new"]) == [
        [],
        ["Ada"],
        ["Eve"],
        [],
        [],
    ]


def test_a_change_too_long_to_compare_is_shown_unmarked():
    assert changed(["-" + "a " * MAX_WORDS, "+b"]) == [[], []]


@settings(derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("+- @"), st.text("ab \t\r.é\u2028", max_size=8)).map("".join)))
def test_marking_loses_no_text(lines):
    shown = [line.sign + "".join(part.text for part in line.parts) for line in marked(lines)]
    for sign in "+- @":
        assert [line for line in shown if line[0] == sign] == [line for line in lines if line[0] == sign]
