"""The quick encoder and RFC 8785 give the same bytes."""

import json
from collections import OrderedDict
from enum import StrEnum
from typing import Any

import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gatewright.audit import canonical

quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)

names = st.text(max_size=4) | st.sampled_from(["a", "sig", "z", "\uffff", "\U00010000"])
floats = st.floats(allow_nan=False, allow_infinity=False)
scalars = st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | floats | st.text()
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(names, inner), max_leaves=8)


class Colour(StrEnum):
    RED = "red"


@quick
@given(values)
@example({"\uffff": 1, "\U00010000": 2})
@example([1e20, 2.0**53])
@example([1e-4, 999999999999999.9, 0.1 + 0.2])
@example("".join(map(chr, [*range(0x100), 0x2028, 0xFEFF])))
@example((Colour.RED, OrderedDict(b=1, a=2)))
def test_any_value_is_written_as_rfc_8785_and_read_back(value: Any) -> None:
    text = canonical.encode(value)
    assert text == rfc8785.dumps(value)
    assert canonical.encode(canonical.decode(text)) == text


@quick
@given(st.lists(st.floats(-1e16, 1e16) | st.floats(-1e-3, 1e-3), min_size=20))
@example([1.0, -0.0, 1e-7, 1e-6, 1e-5, 1e-4, 1e15, 1e16, 1e21])
def test_floats_agree_one_by_one(numbers: list[float]) -> None:
    assert [canonical.encode(each) for each in numbers] == [rfc8785.dumps(each) for each in numbers]


@quick
@given(st.dictionaries(names.filter(lambda name: name != "sig"), values, max_size=4))
@example({"a": {"sig": "\0"}, "b": '"sig":'})
@example({"\uffff": 1, "\U00010000": 2})
def test_the_gap_falls_where_the_member_belongs(extra: dict[str, Any]) -> None:
    members = {**extra, "seq": 1, "v": 1}
    before, after = canonical.encode_around(members, "sig")
    assert before + b"7" + after == rfc8785.dumps({**members, "sig": 7})


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**53, b"bytes", {1: 2}, {"a"}, "\ud800"])
def test_what_is_not_i_json_is_refused(value: object) -> None:
    with pytest.raises(ValueError, match=r"JCS|integer|type|keys|surrogate"):
        canonical.encode([value])


def test_depth_is_limited_even_behind_a_value_that_needs_the_slow_path() -> None:
    deepest = json.loads("[" * canonical.MAX_DEPTH + "]" * canonical.MAX_DEPTH)
    assert canonical.decode(canonical.encode(deepest)) == deepest
    with pytest.raises(ValueError, match="deeper"):
        canonical.encode([1.0, deepest])


@pytest.mark.parametrize(
    "text", [b'{"b":1,"a":2}', b'{"a":1,"a":1}', b"[1, 2]", b"1.0", b"-0", b'"\\u0041"', b"9007199254740993"]
)
def test_other_spellings_are_not_read(text: bytes) -> None:
    with pytest.raises(ValueError, match="canonical"):
        canonical.decode(text)
