"""Recognises a secret that the session has seen, on its way out and under an encoding."""

import binascii
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, repeat
from string import ascii_letters, ascii_uppercase, digits, hexdigits
from urllib.parse import unquote_to_bytes

from gatewright.gateway.storage.state.traces import Trace
from gatewright.policies import UndecidableError

MIN_LENGTH = 8  # letters and digits; a shorter secret would turn up by chance
PIECE = 16  # a long secret is remembered in pieces, so that a part of it is recognised too
MAX_TEXT_LENGTH = 2 << 20
BATCH_LENGTH = 1 << 17

# What every key, JWT or webhook has in common.
_ARMOUR = re.compile(
    r"-----[A-Z ]{1,64}-----|\\[nr]|(?<![\w-])eyJ[\w-]+\.|^(?:\w+://)?(?:[a-z]+\.)+[a-z]+/(?:[a-z]+/)*"
)
_JOINTS = re.compile("[=:@]")  # of `name=value` and `user:password@host`, whose parts may leave alone
_CODE = re.compile(rb"[0-9]{2,3}")
_CHARACTERS = {b"%d" % code: bytes([code]) for code in range(32, 127)}
_PRINTABLE = re.compile(rb"[ -~]{12,}")
_BASE32 = bytes.maketrans((ascii_uppercase + "234567").encode(), (digits + ascii_uppercase[:22]).encode())


def _all_but(kept: str) -> bytes:
    return bytes(code for code in range(256) if chr(code) not in kept)


_NOT_PLAIN = _all_but(ascii_letters + digits)
_NOT_HEX = _all_but(hexdigits)
_NOT_BASE32 = _all_but(ascii_uppercase + "234567")
_NOT_BASE64 = [_all_but(ascii_letters + digits + extra) for extra in ("+/", "-_")]
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


class Leaks:
    """Compares by letters and digits alone, in one case: a host name keeps no more of a secret than that."""

    def __init__(self, digest: Callable[[bytes], int]) -> None:
        self._digest = digest

    def traces(self, secrets: Iterable[str], owners: Collection[str] = ()) -> list[Trace]:
        """For each of its `owners`, a piece gets one more trace, whose digest covers the owner's name too."""
        pieces: dict[bytes, None] = {}
        bare = (_ARMOUR.sub("", secret) for secret in secrets)
        for part in chain.from_iterable(dict.fromkeys([text, *_JOINTS.split(text)]) for text in bare):
            plain = _plain(part.encode(errors="replace"))
            # A sample password such as `postgres` is also a word, and must not stop every call that says it.
            if len(plain) >= (PIECE if plain.isalpha() else MIN_LENGTH):
                starts = [*range(0, len(plain) - PIECE, PIECE), max(0, len(plain) - PIECE)]
                pieces.update(dict.fromkeys(plain[start : start + PIECE] for start in starts))
        salt = self._salt()
        return [self._trace(piece, salt, owner) for piece in pieces for owner in ("", *owners)]

    def found_in(self, text: str, traces: Collection[Trace], going_to: Collection[str] = ()) -> bool:
        if len(text) > MAX_TEXT_LENGTH:
            raise UndecidableError(f"more than {MAX_TEXT_LENGTH:,} characters cannot be searched for secrets")
        known, salt = set(traces), self._salt()
        lengths: dict[int, set[int]] = {}
        for trace in known:
            lengths.setdefault(trace.anchor, set()).add(trace.length)
        for window in _windows(map(_plain, decodings(text)), lengths, salt):
            for length in lengths.get(_anchor(window, salt), ()):
                piece = window[:length]
                is_theirs = going_to and all(self._trace(piece, salt, each) in known for each in going_to)
                if self._trace(piece, salt) in known and not is_theirs:
                    return True
        return False

    def _trace(self, piece: bytes, salt: int, owner: str = "") -> Trace:
        named = f"{owner}\n".encode(errors="replace") + piece if owner else piece
        return Trace(_anchor(piece, salt), len(piece), self._digest(named))

    def _salt(self) -> int:
        return self._digest(b"anchor") | 1


def _anchor(piece: bytes, salt: int) -> int:
    """A keyed hash of how a piece starts, which is cheap enough to take at every position of a text."""
    return int.from_bytes(piece[:MIN_LENGTH], "little") * salt % (1 << 64) >> 32


def _windows(texts: Iterable[bytes], anchors: Iterable[int], salt: int) -> Iterator[bytes]:
    """Each stretch whose anchor may be one of these. A loop in Python would take seconds for a megabyte."""
    import numpy as np  # most sessions never read a secret

    wanted = np.zeros(1 << 20, bool)
    wanted[[anchor >> 12 for anchor in anchors]] = True
    for text in _batches(texts):
        heads = np.ndarray((len(text) - MIN_LENGTH + 1,), "<u8", text, strides=(1,))
        starts = np.flatnonzero(wanted[heads * np.uint64(salt) >> np.uint64(44)])
        yield from {text[start : start + PIECE] for start in starts.tolist()}


def _batches(texts: Iterable[bytes]) -> Iterator[bytes]:
    """Short texts are joined, with a gap that no piece can span, since each search has a fixed cost."""
    batch = b""
    for text in texts:
        batch += text + b" " * MIN_LENGTH
        if len(batch) >= BATCH_LENGTH:
            yield batch
            batch = b""
    if batch:
        yield batch


def decodings(text: str) -> Iterator[bytes]:
    """The text, then what it could be the encoding of, up to two layers deep."""
    data = unquote_to_bytes(unquote_to_bytes(text.encode(errors="replace")))
    yield from {text.encode(errors="replace"), data, data[::-1]}
    yield b"".join(map(_CHARACTERS.get, _CODE.findall(data), repeat(b"")))  # `&#103;`, or a list of bytes
    for decoded in _decoded(data):
        yield decoded
        if readable := b" ".join(_PRINTABLE.findall(decoded)):
            yield unquote_to_bytes(readable)
            yield from _decoded(readable)


def _decoded(data: bytes) -> Iterator[bytes]:
    """As one stream, at every alignment, so it matters neither where a run starts nor how it is cut."""
    for others in _NOT_BASE64:
        stream = data.translate(_URL_SAFE, others)
        yield from (
            binascii.a2b_base64(stream[skip:] + b"AAAA"[: (skip - len(stream)) % 4])
            for skip in range(4)
            if stream[skip:]
        )
    stream = data.replace(b"0x", b"").translate(None, _NOT_HEX)
    yield from (
        binascii.a2b_hex(stream[skip:] + b"0"[: (len(stream) - skip) % 2])
        for skip in range(2)
        if stream[skip:]
    )
    if stream := data.upper().translate(_BASE32, _NOT_BASE32):
        number = int(stream, 32)
        yield from ((number << shift).to_bytes(len(stream) * 5 // 8 + 2) for shift in range(8))


def _plain(data: bytes) -> bytes:
    return data.translate(None, _NOT_PLAIN).lower()
