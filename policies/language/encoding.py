"""How an editor or a shell stored a text, so that it can be read, and stored the same way again."""

import codecs
from typing import NamedTuple

from gatewright.errors import GatewrightError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class NotTextError(GatewrightError, ValueError):
    def __init__(self, before: str) -> None:
        super().__init__("this is neither UTF-8 nor UTF-16 text. Save the file as UTF-8")
        self.line = _with_newlines(before).count("\n") + 1


class Encoding(NamedTuple):
    codec: str
    mark: bytes = b""

    def decode(self, content: bytes) -> str:
        """With its line ends as they are. An 8-bit encoding is refused, as nothing says which it is."""
        body = content.removeprefix(self.mark)
        try:
            return body.decode(self.codec)
        except UnicodeDecodeError as error:
            raise NotTextError(body[: error.start].decode(self.codec)) from None

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def encoding_of(content: bytes) -> Encoding:
    for mark, codec in _MARKS.items():
        if content.startswith(mark):
            return Encoding(codec, mark)
    # These files begin with an ASCII character, which in UTF-16 is half NUL.
    return Encoding({0: "utf-16-be", 1: "utf-16-le"}.get(content.find(b"\0", 0, 2), "utf-8"))


def read_text(content: bytes) -> str:
    """The same however it was saved. Raises `NotTextError`."""
    text = encoding_of(content).decode(content)
    if "\0" in text:
        raise NotTextError(text.partition("\0")[0])
    return _with_newlines(text)


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
