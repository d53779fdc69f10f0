"""Which strings of a message are scanned, and how spans find their way back."""

import base64

import pytest

from gatewright.detectors import Finding
from gatewright.gateway.mcp.message_text import MessageText


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


@pytest.mark.parametrize(
    ("body", "heard"),
    [
        ({"content": [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]}, "one\ntwo"),
        ({"structuredContent": {"a key": [1, "a value"]}}, "a key\na value"),
        ({"type": "image", "data": "AAAA"}, ""),
        ({"type": "image", "data": "not a picture"}, "not a picture"),
        ({"structuredContent": {"type": "image", "data": "AAAA"}}, "AAAA"),
        ({"blob": encoded(b"words")}, "words"),
        ({"blob": encoded("words".encode("utf-16"))}, "words"),
        ({"blob": encoded("\0words".encode("utf-16"))}, "\0words"),
        ({"blob": encoded(b"\0words")}, "\0words"),
        ({"blob": encoded(b"a\0 word")}, "a\0 word"),
        ({"blob": encoded(b"\0\0words")}, "\0\0words"),
        ({"blob": encoded(b"\x89PNG")}, ""),
        ({"blob": encoded(b"caf\xe9"), "mimeType": "text/csv"}, "caf\ufffd\ntext/csv"),
        ({"blob": "plain words"}, "plain words"),
        ({"nextCursor": "eyJwYWdlIjoyfQ=="}, ""),
    ],
)
def test_all_that_a_model_could_read_is_heard(body, heard):
    assert MessageText(body, body).text == heard


def test_a_span_is_cut_from_every_string_that_it_covers():
    body = {"text": "keep cut", "cut": {"blob": encoded(b"cut keep")}, "last": "keep"}
    speech = MessageText([body], [0])
    speech.redact([Finding("secret", "a", 5, 16), Finding("injection", "b", 6, 7)])
    gone = "[redacted: secret]"
    assert body == {"text": f"keep {gone}", gone: {"blob": encoded(f"{gone} keep".encode())}, "last": "keep"}
