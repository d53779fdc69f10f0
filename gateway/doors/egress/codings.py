"""Undoes gzip and deflate a little at a time, so that a small body cannot fill the memory."""

import zlib
from collections.abc import Iterator

from gatewright.errors import GatewrightError

STEP = 256 << 10
PLAIN = ("identity", "", "none", "binary", "utf-8", "utf8")  # clients ignore the last four, which are slips
READABLE = ("gzip", "x-gzip", "deflate", *PLAIN)


class CodingError(GatewrightError, ValueError):
    """Its words can be shown."""


class Inflater:
    """Raises `CodingError`."""

    def __init__(self, coding: str) -> None:
        if (coding := coding.strip().lower()) not in READABLE:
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
            stream = self._stream = self._stream or zlib.decompressobj(self._window(data))
            try:
                piece = stream.decompress(data, STEP)
            except zlib.error:
                raise CodingError("Its compressed body is damaged.") from None
            data, is_full = stream.unconsumed_tail, len(piece) == STEP
            if stream.eof:  # another member may follow
                data, is_full, self._stream = stream.unused_data, False, None
            yield piece

    def finish(self) -> None:
        if self._stream is not None:
            raise CodingError("Its compressed body is cut short.")

    def _window(self, data: bytes) -> int:
        if self._coding != "deflate":
            return 16 + zlib.MAX_WBITS
        return zlib.MAX_WBITS if data[0] & 0x0F == 8 else -zlib.MAX_WBITS  # some leave out zlib's wrapper


def inflated(data: bytes, coding: str, longest: int) -> bytes:
    inflater, whole = Inflater(coding), bytearray()
    for piece in inflater.feed(data):
        whole += piece
        if len(whole) > longest:
            raise CodingError(f"Its body expands to more than {longest >> 20} MiB.")
    inflater.finish()
    return bytes(whole)


def readable_only(accepted: str) -> bytes:
    """An Accept-Encoding, without what could not be scanned."""
    kept = [each.strip() for each in accepted.split(",") if each.split(";")[0].strip().lower() in READABLE]
    return ", ".join(kept).encode("latin-1") or b"identity"
