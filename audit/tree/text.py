"""Parses the text of checkpoints and proofs. Each value has one spelling, so no change goes unseen."""

import json
import re
from base64 import b64decode

from gatewright.audit.errors import BadProof
from gatewright.audit.record import to_base64

MAX_BYTES = 16 * 1024 * 1024  # the proof of the longest receipt, saved as UTF-16

_NUMBER = re.compile(r"0|[1-9][0-9]{0,18}")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f]")


def decode(saved: bytes) -> str:
    """The text as it was written, whatever a shell or an editor did to its encoding and line ends."""
    if len(saved) > MAX_BYTES:
        raise BadProof(f"it is over {MAX_BYTES:,} bytes long, which no checkpoint or proof is")
    try:
        text = saved.decode(json.detect_encoding(saved)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise BadProof("it is neither UTF-8 nor UTF-16. Save it again as UTF-8") from None
    if _CONTROL.search(text):
        raise BadProof("it holds a control character other than a newline")
    if not text.endswith("\n"):
        raise BadProof("it does not end in a newline: it was cut short" if text else "it is empty")
    return text


def from_base64(text: str, what: str) -> bytes:
    try:
        data = b64decode(text)
        if to_base64(data) == text:
            return data
    except ValueError:
        pass
    raise BadProof(f"{what} is not canonical base64")


def read_hash(text: str, what: str) -> bytes:
    data = from_base64(text, what)
    if len(data) != 32:
        raise BadProof(f"{what} is not a SHA-256 hash")
    return data


def read_number(text: str, what: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise BadProof(f"{what} is not a decimal number of up to 19 digits, without leading zeros")
    return int(text)
