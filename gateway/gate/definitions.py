"""A tool's definition and name, in the forms in which they are compared and kept."""

import functools
import hashlib
import json
import unicodedata
from collections.abc import Callable

from gatewright.detectors import TextView, in_plain_letters, is_secret_field, mask
from gatewright.gateway.gate.masking import MASKED, mask_name
from gatewright.gateway.storage.state.pins import Definition

MAX_KEPT_LENGTH = 256 << 10

_SAMPLES = ("default", "const", "enum", "example", "examples")  # in a schema, values of the field above
_ALIKE = str.maketrans("i1|0", "lllo", "-_. ")


def canonical(definition: object, keyed_digest: Callable[[bytes], str]) -> Definition:
    """A plain hash of a secret would let a reader of the state test guesses, so that gets a keyed one."""
    plain = _plain(definition)
    text = _json(plain)
    masked = _json(_masked(plain, ""))
    digest = hashlib.sha256(text.encode()).hexdigest() if masked == text else keyed_digest(text.encode())
    return Definition(digest, masked if len(masked) <= MAX_KEPT_LENGTH else None)


def likeness(name: str) -> str:
    """The same for names that differ only by case, accents, separators or look-alike letters."""
    letters = (_latin(c) for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return "".join(letters).casefold().translate(_ALIKE)


@functools.lru_cache(maxsize=1024)
def _latin(letter: str) -> str:
    """Look-alikes are read as Latin only where they stand among Latin letters."""
    return in_plain_letters(TextView(f"tool {letter}")).text.removeprefix("tool ")


def _plain(value: object) -> object:
    """1.0 and 1 are one JSON number."""
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _masked(value: object, field: str) -> object:
    if isinstance(value, dict):
        return {_masked_text(k): _masked(v, field if k in _SAMPLES else k) for k, v in value.items()}
    if isinstance(value, list):
        return [_masked(item, field) for item in value]
    if isinstance(value, str):
        return MASKED if is_secret_field(field, value) else _masked_text(value)
    return value


def _masked_text(text: str) -> str:
    return mask_name(text) if len(text) <= 64 else mask(text)  # a schema's short words recur


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
