"""A frame's values are counted before any is built."""

import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.gateway.mcp import strict_json

TEXTS = st.text('\\",[{a', max_size=8)


@given(st.lists(TEXTS, min_size=2, max_size=6), st.integers(1, 9))
def test_only_what_stands_outside_strings_is_counted(texts, piece):
    data = json.dumps(texts).encode()
    with patch.multiple(strict_json, MAX_VALUES=len(texts), _PIECE_BYTES=piece):
        assert strict_json.decode(data, 5) == (texts, False)
        with pytest.raises(strict_json.Unreadable, match="values"):
            strict_json.decode(json.dumps([*texts, ""]).encode(), 5)
