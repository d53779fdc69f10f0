"""Turns the bytes of a file into text, and text back into bytes of the same encoding."""

import json
from typing import NamedTuple

from gatewright.errors import GatewrightError

# These codecs take any byte order mark, and write this machine's. To save a file as it was, we need its own.
_BYTE_ORDERS = {
    "utf-8-sig": ["utf-8"],
    "utf-16": ["utf-16-le", "utf-16-be"],
    "utf-32": ["utf-32-le", "utf-32-be"],
}


class NotTextError(GatewrightError, ValueError):
    """The bytes are not Unicode text. `line` is where they go wrong."""

    def __init__(self, before: str) -> None:
        super().__init__("this is neither UTF-8 nor UTF-16 text. Save the file as UTF-8")
        self.line = _normalize_newlines(before).count("\n") + 1


class Encoding(NamedTuple):
    """A codec, and the byte order mark that the file starts with, if any."""

    codec: str
    mark: bytes = b""

    def decode(self, content: bytes) -> str:
        """Keeps line ends as they are. An 8-bit encoding is refused, as nothing says which one it is."""
        body = content.removeprefix(self.mark)
        try:
            return body.decode(self.codec)
        except UnicodeDecodeError as error:
            raise NotTextError(body[: error.start].decode(self.codec)) from None

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def encoding_of(content: bytes) -> Encoding:
    """Detects the encoding of a file that starts with a byte order mark or an ASCII character."""
    detected = json.detect_encoding(content)
    for codec in _BYTE_ORDERS.get(detected, ()):
        mark = "\ufeff".encode(codec)
        if content.startswith(mark):
            return Encoding(codec, mark)
    return Encoding(detected)


def read_text(content: bytes) -> str:
    """Decodes a file, and turns every line end into `\\n`. Raises `NotTextError`."""
    text = encoding_of(content).decode(content)
    if "\0" in text:
        raise NotTextError(text.partition("\0")[0])
    return _normalize_newlines(text)


def _normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
