"""Canonical JSON has the bytes that `rfc8785` gives, and no other spelling is read back."""

import json

import rfc8785

from gatewright.audit import canonical

SEEDS = [
    '{"a":[1,-2,0.5,true,null],"b":{"c":"\\u001f\\n\x7f\u2028"},"z":""}',
    '{"a":1e+21,"b":100000000000000000000,"c":1e-7,"d":0.0001,"e":999999999999999.9,"f":9007199254740991}',
    '{"\U0001f600":1,"\ufb33":2}',
    '{"b": 1.0, "a": -0.0, "a": "\\ud800"}',
]
WORDS = [
    *("e-5", "e+15", ".0", "-0", "9007199254740992", "\\u0000", "\\ud83d", "\U0001f600", "\uffff"),
    '"sig":',
]


def check(data, scratch):
    try:
        value = json.loads(data.decode())
    except (ValueError, RecursionError):
        assert _unless_refused(canonical.decode, data) is None
        return False
    if data.count(b"[") + data.count(b"{") >= canonical.MAX_DEPTH:
        return False
    expected = _unless_refused(rfc8785.dumps, value)
    assert _unless_refused(canonical.encode, value) == expected
    if (read := _unless_refused(canonical.decode, data)) is not None:
        assert rfc8785.dumps(read) == data
    if expected is not None:
        assert rfc8785.dumps(canonical.decode(expected)) == expected
    if expected is not None and isinstance(value, dict) and "sig" not in value:
        members = {"a": 0, "z": 0} | value
        assert b"0".join(canonical.encode_around(members, "sig")) == rfc8785.dumps(members | {"sig": 0})
    return expected is not None


def _unless_refused(function, argument):
    try:
        return function(argument)
    except (ValueError, RecursionError):
        return None
