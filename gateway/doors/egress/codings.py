"""Decompresses gzip and deflate a piece at a time, so that a decompression bomb cannot fill the memory."""

import zlib
from collections.abc import Iterator

from gatewright.errors import GatewrightError

MAX_PIECE_BYTES = 256 << 10
PLAIN = ("identity", "", "none", "binary", "utf-8", "utf8")  # clients ignore the last four, which are slips
READABLE = ("gzip", "x-gzip", "deflate", *PLAIN)


class CodingError(GatewrightError, ValueError):
    """A body cannot be decompressed. The message is safe to show."""


class Inflater:
    """Decompresses one body, given its Content-Encoding. Raises `CodingError`."""

    def __init__(self, coding: str) -> None:
        coding = coding.strip().lower()
        if coding not in READABLE:
            raise CodingError("Its body is compressed with something other than gzip or deflate.")
        self.is_idle = coding in PLAIN
        self._coding = coding
        self._stream: zlib._Decompress | None = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self.is_idle:
            yield data
            return
        is_full = False
        while data or is_full:
            if self._stream is None:
                self._stream = zlib.decompressobj(self._window_bits(data))
            stream = self._stream
            try:
                piece = stream.decompress(data, MAX_PIECE_BYTES)
            except zlib.error:
                raise CodingError("Its compressed body is damaged.") from None
            data = stream.unconsumed_tail
            is_full = len(piece) == MAX_PIECE_BYTES
            if stream.eof:  # another member may follow
                data = stream.unused_data
                is_full = False
                self._stream = None
            yield piece

    def finish(self) -> None:
        if self._stream is not None:
            raise CodingError("Its compressed body is cut short.")

    def _window_bits(self, data: bytes) -> int:
        if self._coding != "deflate":
            return 16 + zlib.MAX_WBITS
        if data[0] & 0x0F == 8:
            return zlib.MAX_WBITS
        return -zlib.MAX_WBITS  # some leave out zlib's wrapper


def inflated(data: bytes, coding: str, max_bytes: int) -> bytes:
    """Decompresses a whole body. Raises `CodingError` if it grows past `max_bytes`."""
    inflater = Inflater(coding)
    whole = bytearray()
    for piece in inflater.feed(data):
        whole += piece
        if len(whole) > max_bytes:
            raise CodingError(f"Its body expands to more than {max_bytes >> 20} MiB.")
    inflater.finish()
    return bytes(whole)


def readable_only(accepted: str) -> bytes:
    """Filters an Accept-Encoding header down to the encodings that can be scanned."""
    kept = [each.strip() for each in accepted.split(",") if each.split(";")[0].strip().lower() in READABLE]
    return ", ".join(kept).encode("latin-1") or b"identity"
