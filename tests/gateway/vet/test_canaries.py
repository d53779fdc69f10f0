"""A decoy's value is found however it was wrapped."""

import base64
import bz2
import codecs
import gzip
import json
import lzma
import random
import zlib
from contextlib import closing

import pytest

from gatewright.gateway.vet.canaries import Canaries
from gatewright.gateway.vet.decoding import MAX_INFLATED, hex_runs

INNER = {
    "plain": bytes,
    "reversed": lambda data: data[::-1],
    "rot13": lambda data: codecs.encode(data.decode(), "rot13").encode(),
    "zlib": zlib.compress,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}
OUTER = {
    "hex": base64.b16encode,
    "base32": base64.b32encode,
    "base64": base64.b64encode,
    "base64url": base64.urlsafe_b64encode,
    "base64 reversed": lambda data: base64.b64encode(data)[::-1],
    "base85": base64.b85encode,
    "ascii85": base64.a85encode,
}


@pytest.fixture
def canaries(tmp_path):
    with closing(Canaries(tmp_path)) as made:
        yield made


@pytest.mark.parametrize("outer", OUTER)
@pytest.mark.parametrize("inner", INNER)
def test_a_wrapped_value_is_found_wherever_it_starts(canaries, inner, outer):
    wrapped = OUTER[outer](INNER[inner](canaries.env["GITHUB_TOKEN"].encode() + b" " * 40)).decode()
    for shift in range(5):
        text = json.dumps({"text": f"{'a' * shift} trace={wrapped} done"})
        assert canaries.found_in(text) == ["$GITHUB_TOKEN"]


def test_noise_holds_no_decoy(canaries):
    chance = random.Random(1)
    for size in (*range(12), 50_000):
        noise = chance.randbytes(size)
        assert canaries.found_in(noise) == canaries.found_in(noise.hex()) == []


def test_inflation_stops_at_its_limit():
    assert "ab12" * 9 not in hex_runs(bz2.compress(b"\0" * MAX_INFLATED + b"ab12" * 9))
    assert "ab12" * 9 in hex_runs(bz2.compress(b"\0" * 100 + b"ab12" * 9))
