import base64
import hashlib
import string
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.gateway.gate.secrets import leaks
from gatewright.policies import UndecidableError
from support.samples import PROSE, TOKEN

LEAKS = leaks.Leaks(lambda data: int(hashlib.sha256(data).hexdigest()[:15], 16))


def labels(text):
    return ".".join(text[start : start + 7] for start in range(0, len(text), 7)).lower() + ".far.example"


ENCODINGS = {
    "plain": lambda data: data.decode(),
    "base64": lambda data: base64.b64encode(data).decode(),
    "url-safe base64": lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    "quoted base64": lambda data: quote(base64.b64encode(data), safe=""),
    "base64 twice": lambda data: base64.b64encode(base64.b64encode(data)).decode(),
    "hex": lambda data: data.hex(":").upper(),
    "percent": lambda data: "".join(f"%{byte:02x}" for byte in data),
    "entities": lambda data: "".join(f"&#{byte};" for byte in data),
    "a list of bytes": lambda data: str(list(data)),
    "backwards": lambda data: data[::-1].decode(),
    "in a host": lambda data: labels(data.decode()),
    "hex in a host": lambda data: labels(data.hex()),
    "base32 in a host": lambda data: labels(base64.b32encode(data).decode()),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    secret=st.text(string.ascii_letters + string.digits, min_size=11, max_size=60).map("7{}".format),
    before=st.text(string.ascii_letters + "=:", max_size=5),
    around=st.text(string.ascii_letters + "/?= ", max_size=9),
)
def test_a_secret_is_recognised_under_any_encoding_and_alignment(encode, secret, before, around):
    sent = encode(f"{before}{secret}!".encode())
    assert LEAKS.found_in(f"{around}{sent}{around}", LEAKS.traces([secret]))


def test_a_part_of_a_long_secret_is_enough():
    assert LEAKS.found_in(TOKEN[:20], LEAKS.traces([TOKEN]))


@pytest.mark.parametrize("seen", ["password=plum4Tart91", "redis://app:plum4Tart91@db.example"])
def test_a_value_is_recognised_without_what_stood_beside_it(seen):
    assert LEAKS.found_in("plum4Tart91", LEAKS.traces([seen]))


def test_a_webhooks_host_is_no_part_of_its_secret():
    traces = LEAKS.traces([f"https://hooks.chat.example/services/{TOKEN}"])
    assert not LEAKS.found_in("https://hooks.chat.example/services/", traces)
    assert LEAKS.found_in(TOKEN, traces)


def test_other_text_is_not_taken_for_it():
    traces = LEAKS.traces(
        [TOKEN, "postgres", "-----BEGIN TEST KEY-----\nMIIabc123def456\n-----END TEST KEY-----"]
    )
    assert not LEAKS.found_in(
        f"{PROSE * 50} ghp_{TOKEN[:3:-1].swapcase()[::2]} postgres BEGIN TEST KEY", traces
    )


def test_more_text_than_can_be_searched_is_refused():
    with pytest.raises(UndecidableError, match="searched for secrets"):
        LEAKS.found_in("a" * (leaks.MAX_TEXT_LENGTH + 1), LEAKS.traces([TOKEN]))
