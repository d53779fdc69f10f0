"""Finds hex values under compression and stacked encodings, which a gate has no time to undo."""

import bz2
import codecs
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from gatewright.gateway.gate.secrets.leaks import PIECE, decodings

MAX_INFLATED = 2 << 20  # bytes, for one text
MAX_STREAMS = 64  # that are searched in their turn
MAX_TRIES = 2000  # in one reading, where a header turns up by chance too
MAX_STREAM_LENGTH = 1 << 18

_HEADER = re.compile(rb"x[\x01\x5e\x9c\xda]|\x1f\x8b\x08|BZh[1-9]|\xfd7zXZ")
_HEX = re.compile(rb"[0-9a-fn-s]{%d,}" % PIECE)  # in ROT13 too
_BASE85 = (
    (digits + ascii_uppercase + ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~").encode(),
    bytes(range(ord("!"), ord("u") + 1)),
)


def hex_runs(data: bytes) -> str:
    """Each run of hex digits that `data` may hide, forwards and backwards, one to a line."""
    runs: set[bytes] = set()
    queue, room = [data], MAX_INFLATED
    for each in queue:
        for reading in _readings(each):
            runs.update(_HEX.findall(reading))
            for header in islice(_HEADER.finditer(reading), MAX_TRIES):
                if room <= 0 or len(queue) > MAX_STREAMS:
                    break
                inflated = _inflated(reading[header.start() : header.start() + MAX_STREAM_LENGTH], room)
                if len(inflated) >= PIECE and inflated not in queue:
                    queue.append(inflated)
                    room -= len(inflated)
    text = b"\n".join(runs).decode()
    text += "\n" + codecs.encode(text, "rot13")
    return f"{text}\n{text[::-1]}"


def _readings(data: bytes) -> Iterator[bytes]:
    yield data
    text = data.decode(errors="replace")
    yield from decodings(text)
    yield from decodings(text[::-1])
    unescaped = re.sub(rb'\\(["\\])|"', lambda m: m[1] or b" ", data)  # Ascii85 has both of JSON's marks
    for alphabet in _BASE85:
        for each in {data, unescaped}:
            yield from _base85(each, alphabet)


def _base85(data: bytes, alphabet: bytes) -> Iterator[bytes]:
    """As one stream, at every alignment. The standard library's decoder stops at the first bad group."""
    if b"z" not in alphabet:
        data = data.replace(b"z", b"!!!!!")  # how Ascii85 shortens four zero bytes
    runs = re.findall(b"[%b]{%d,}" % (re.escape(alphabet), PIECE), data.translate(None, b"\r\n"))
    padding = alphabet[-1:] * 4  # a short last group decodes wrongly before anything else
    values = (padding.join(runs) + padding).translate(bytes.maketrans(alphabet, bytes(range(85))))
    weights = 85 ** np.arange(4, -1, -1, dtype=np.uint32)
    for skip in range(5):
        groups = np.frombuffer(values, np.uint8, (len(values) - skip) // 5 * 5, skip).reshape(-1, 5)
        yield (groups @ weights).astype(">u4").tobytes()


def _inflated(stream: bytes, most: int) -> bytes:
    with suppress(zlib.error, lzma.LZMAError, OSError):
        if stream.startswith(b"BZh"):
            return bz2.BZ2Decompressor().decompress(stream, most)
        if stream.startswith(b"\xfd"):
            return lzma.LZMADecompressor(memlimit=1 << 27).decompress(stream, most)
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(stream, most)
    return b""
