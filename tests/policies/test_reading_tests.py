import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.policies import PolicyError
from gatewright.policies.language.cases import read_tests
from gatewright.policies.language.document import parse_yaml

TEXT = st.text(st.characters(min_codepoint=32, max_codepoint=0x2000, exclude_categories=["C"]), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
)


def read(text):
    return read_tests(parse_yaml(text, Path("p.yaml")).items())


@given(JSON)
def test_json_reads_back_as_it_was(value):
    [case] = read(json.dumps({"calls": [{"tool": "t", "args": {"x": value}}], "expect": "deny"}))

    assert json.dumps(case.steps[0].arguments) == json.dumps({"x": value})


def test_plain_words_are_not_numbers_or_switches_by_accident():
    [case] = read("calls: {tool: t, args: {a: no, b: 007, c: 2026-01-02, d: , e: ~, f: '1'}}\nexpect: Deny")

    assert case.steps[0].arguments == {
        "a": "no",
        "b": "007",
        "c": "2026-01-02",
        "d": None,
        "e": "~",
        "f": "1",
    }


BOMB = ", ".join(["k0: &k0 [x]", *(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]" for n in range(30))])


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("{calls: [{tool: a}], expcet: deny}", "Did you mean 'expect'"),
        ("{calls: [{tool: a}], expect: denied}", "Did you mean 'deny'"),
        ("{calls: [{tool: a, arg: {}}], expect: deny}", "Did you mean 'args'"),
        ("{calls: [{tool: a}], session: [secrets], expect: deny}", "Did you mean 'secret'"),
        ("{calls: [{tool: a, expect: deny}, {tool: a}]}", "expects nothing"),
        ("{calls: [{tool: a, expect: deny}], expect: allow}", "Keep one"),
        ("{calls: [{tool: a, rules: [r]}], expect: deny}", "goes with `expect`"),
        ("{calls: [], expect: deny}", "no calls"),
        ("{calls: [wipe], expect: deny}", "write {tool: wipe}"),
        ("{calls: [{args: {}}], expect: deny}", "needs either"),
        ("{calls: [{tool: a, method: ping}], expect: deny}", "needs either"),
        ("{calls: [{tool: a/}], expect: deny}", "server/name"),
        ("{calls: [{tool: a, args: [1]}], expect: deny}", "must be a mapping"),
        ("{calls: [{tool: a, args: {n: 1e999}}], expect: deny}", "too large"),
        ("{calls: [{tool: a, repeat: 1001}], expect: deny}", "from 1 to 1000"),
        ("{calls: [{tool: a, error: boom}], expect: deny}", "true, false"),
        pytest.param(f"{{calls: [{{tool: a, args: {{{BOMB}}}}}], expect: deny}}", "100,000", id="aliases"),
    ],
)
def test_a_mistake_is_named_with_its_line(test, words):
    with pytest.raises(PolicyError, match=r"^p\.yaml:2: ") as caught:
        read(f"- {{calls: [{{tool: a}}], expect: deny}}\n- {test}")

    assert words in str(caught.value)
