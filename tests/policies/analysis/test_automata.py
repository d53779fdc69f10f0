"""Our reading of a pattern, against RE2's."""

import itertools
import random

import pytest

from gatewright.policies.analysis.automata import automaton, shortest
from gatewright.policies.matching.patterns import Patterns, compile_regex

PIECES = [
    *(
        "a",
        "b",
        "K",
        "/",
        ".",
        r"\.",
        "[ab]",
        "[^a]",
        "[a-k/]",
        "[]a]",
        "[a-]",
        r"\d",
        r"\W",
        r"[\w/]",
        r"\x61",
    ),
    *(
        "^",
        "$",
        r"\z",
        r"\b",
        r"\b",
        "|",
        "*",
        "+?",
        "?",
        "{2}",
        "{1,}",
        "{0,2}",
        "{",
        "(",
        "(?:",
        "(?i:",
        "(?i)",
        ")",
        ")",
    ),
]
TEXTS = ["".join(each) for size in range(4) for each in itertools.product("abk/1{\u212a", repeat=size)]


def patterns(seed, count):
    chance, found = random.Random(seed), []
    while len(found) < count:
        pattern = "".join(chance.choices(PIECES, k=chance.randint(1, 6)))
        try:
            compile_regex(pattern)
        except ValueError:
            continue
        if automaton(pattern):
            found.append(pattern)
    return found


def accepts(machine, text):
    states = machine.first
    for character in text:
        states = machine.move(states, ord(character))
    return machine.accepts(states, at_start=not text)


def test_an_automaton_accepts_what_re2_matches():
    chosen = patterns(1, 250)
    real = Patterns((pattern, pattern) for pattern in chosen)

    for text in TEXTS:
        assert {p for p in chosen if accepts(automaton(p), text)} == set(real.match(text)), text


def test_a_shortest_text_is_found_whenever_there_is_one():
    for one, other in zip(patterns(2, 150), patterns(3, 150), strict=True):
        real = Patterns([(one, "one"), (other, "other")])
        fitting = [text for text in TEXTS if real.match(text) == ["one"]]

        found = shortest([automaton(one)], [automaton(other)])

        if found is None:
            assert not fitting, (one, other)
        else:
            assert real.match(found) == ["one"], (one, other)
            assert not fitting or len(found) <= len(fitting[0])


@pytest.mark.parametrize("pattern", [r"\Bprod", r"\pL", "[[:alpha:]]", "(?m)^a", "(?i)é", "(?-s).", r"\Qa\E"])
def test_what_is_not_understood_is_not_guessed_at(pattern):
    assert automaton(pattern) is None
