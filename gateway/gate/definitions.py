"""A tool's definition and name, in the forms in which they are compared and kept."""

import functools
import hashlib
import json
import unicodedata
from collections.abc import Callable

from gatewright.detectors import TextView, in_plain_letters, is_secret_field, mask
from gatewright.gateway.gate.masking import MASKED, mask_name
from gatewright.gateway.storage.state.pins import Definition
from gatewright.policies import schema_properties

MAX_KEPT_LENGTH = 256 << 10

_SAMPLES = ("default", "const", "enum", "example", "examples")  # in a schema, values of the field above
_WORDING = ("description", "title", "example", "examples", "$comment", "$schema")
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_ALIKE = str.maketrans("i1|0", "lllo", "-_. ")


def canonical(definition: object, keyed_digest: Callable[[bytes], str]) -> Definition:
    """A plain hash of a secret would let a reader of the state test guesses, so that gets a keyed one."""
    plain = _plain(definition)
    text = _json(plain)
    masked = _json(_masked(plain, ""))
    digest = hashlib.sha256(text.encode()).hexdigest() if masked == text else keyed_digest(text.encode())
    return Definition(digest, masked if len(masked) <= MAX_KEPT_LENGTH else None)


def changes_arguments(old: Definition, new: Definition) -> bool:
    """Whether the input schemas differ in more than their wording. True if either was too large to keep."""
    if old.text is None or new.text is None:
        return True
    return _input_schema(old.text) != _input_schema(new.text)


def new_arguments(old: Definition, new: Definition) -> list[str]:
    before = schema_properties(json.loads(old.text or "null"))
    return [name for name in schema_properties(json.loads(new.text or "null")) if name not in before]


def _input_schema(definition: str) -> object:
    return _bare(json.loads(definition).get("inputSchema") or {"type": "object"})


def _bare(schema: object) -> object:
    """A schema without its prose, and without what differs from one schema generator to the next."""
    if isinstance(schema, list):
        return [_bare(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    bare: dict[str, object] = {}
    for key, value in schema.items():
        is_closed = key == "additionalProperties" and value is False
        if key in _WORDING or is_closed or (key in ("properties", "required") and not value):
            continue
        if key in _NAMED_SCHEMAS and isinstance(value, dict):  # an argument may be called `description`
            bare[key] = {name: _bare(each) for name, each in value.items()}
        elif key in ("required", "enum") and isinstance(value, list):
            bare[key] = sorted(map(_json, value))
        elif key in _SAMPLES:
            bare[key] = value
        else:
            bare[key] = _bare(value)
    return bare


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
