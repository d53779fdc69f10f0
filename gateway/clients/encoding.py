"""How a file's text is stored, so that it can be stored the same way again."""

import codecs
from typing import NamedTuple

from gateway.clients.errors import FileError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Encoding(NamedTuple):
    codec: str
    mark: bytes = b""

    def decode(self, content: bytes) -> str:
        body = content.removeprefix(self.mark)
        try:
            return body.decode(self.codec)
        except UnicodeDecodeError as error:
            line = body[: error.start].count(b"\n") + 1
            raise FileError(f"this is not {self.codec.upper()} text. Save the file as UTF-8", line) from None

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def encoding_of(content: bytes) -> Encoding:
    for mark, codec in _MARKS.items():
        if content.startswith(mark):
            return Encoding(codec, mark)
    # These files begin with an ASCII character, which in UTF-16 is half NUL.
    return Encoding({0: "utf-16-be", 1: "utf-16-le"}.get(content.find(b"\0", 0, 2), "utf-8"))
