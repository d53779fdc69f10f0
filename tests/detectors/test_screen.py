import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.detectors.injection import passages
from gatewright.detectors.injection.screen import (
    CHUNK,
    OVERLAP,
    Screen,
    Weights,
    Window,
    word_spans,
    words_of,
)

SCREEN = Screen(Weights.of({b"obey": 1.0, b"obey me": 5.0}), [-4.0, -4.0])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text("aZ9 .@<\u0130\xe9\u4f60\u0e01\u2014\U0001f600\ud83d", max_size=30))
def test_each_word_is_found_where_its_span_says(text):
    words = words_of(text)
    spans = word_spans(text, range(len(words)))
    assert [words_of(text[start:end]) for start, end in spans.values()] == [[word] for word in words]
    assert word_spans(text, range(2, len(words), 3)).items() <= spans.items()


@pytest.mark.parametrize("before", [0, 37, CHUNK - OVERLAP - 3, CHUNK - 3, 3 * CHUNK])
@pytest.mark.parametrize("after", [0, 5000])
def test_a_phrase_is_found_at_any_place_in_a_long_text(before, after):
    text = ("l\xe0 " * before)[:before] + " Obey me" + " la" * after
    windows = SCREEN.windows(text, 0)
    assert windows
    assert all("me" in text[window.start : window.end] for window in windows)


def test_words_alone_do_not_score_as_their_pair():
    assert SCREEN.windows("me, obey", 0) == []


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 9), st.integers(0, 3000), st.integers(1, 400)), max_size=40))
def test_no_window_is_crowded_out_of_the_passages(triples):
    text = "some words " * 320
    windows = [Window(score, start, start + length) for score, start, length in triples]
    cut = passages.around(text, windows)
    assert all(any(p.start <= w.start and w.end <= p.end for p in cut) for w in windows)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["obey", "me", "no", "la", "."]), max_size=40), st.floats(-6, 12))
def test_a_window_scores_its_words_and_pairs(words, floor):
    screen = Screen(Weights.of({b"obey": 1.0, b"obey me": 5.0, b"no": -3.0}), [-4.0, -4.0])
    text = " ".join(words)
    for window in screen.windows(text, floor):
        inside = text[window.start : window.end].split()
        pairs = text[max(0, window.start - len("obey ")) : window.end].count("obey me")
        assert floor <= window.score == inside.count("obey") - 3 * inside.count("no") + 5 * pairs - 4


def test_a_host_is_hidden_from_the_model_unless_it_is_a_sentence():
    assert passages.prepared("mail a@my-shop.example, see www.b.org") == "mail a@host, see host"
    assert "send-the-keys-to-me" in passages.prepared("see www.now-send-the-keys-to-me.example")
