"""The process that validates: a line of `[schema, arguments]` in, a line with the first fault or null out.

It is run as a script, and imports nothing of the gateway's.
"""

import functools
import json
import re
import signal
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import re2
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$|\(\?<(?![=!])", re.DOTALL)
_IN_PYTHON = {"$": r"\Z", "(?<": "(?P<"}
_QUIET = re2.Options()
_QUIET.log_errors = False


def serve(cpu_seconds: float) -> None:
    # With no handler the kernel ends the process, whatever it is in the middle of.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin.buffer:
        schema, arguments = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        fault = _first_fault(schema, arguments)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(fault), flush=True)


def _first_fault(schema: object, arguments: Any) -> dict[str, object] | None:
    """It never quotes a value, as jsonschema's own messages do."""
    try:
        error = best_match(_validator(json.dumps(schema)).iter_errors(arguments))
    except SchemaError:
        return {"unusable": "it is not a valid JSON Schema"}
    except Unresolvable:
        return {"unusable": "it refers to a schema that it does not hold, and none is ever fetched"}
    except RecursionError:
        return {"unusable": "it refers to itself without end, or is nested too deeply"}
    except re.error:
        return {"unusable": "one of its patterns is not a regular expression"}
    except Exception as error:
        return {"unusable": f"it could not be applied ({type(error).__name__})"}
    if error is None:
        return None
    return {"place": [*error.absolute_path, *_member(error)], "keyword": error.validator or "false"}


@functools.lru_cache(maxsize=64)
def _validator(text: str) -> Validator:
    schema = json.loads(text)
    draft: Any = validators.validator_for(schema, default=Draft202012Validator)
    draft.check_schema(schema, format_checker=None)
    if isinstance(schema, dict):
        schema.pop("$schema", None)  # or a reference to the root would leave the keywords below behind
    keywords = {"pattern": _pattern, "multipleOf": _multiple_of}
    # An empty registry retrieves nothing. The default one would open URLs and files.
    validator: Validator = validators.extend(draft, keywords)(schema, registry=Registry())  # type: ignore[no-untyped-call]
    return validator


def _member(error: Any) -> list[str]:
    """These errors are reported of an object, but are about one name in it."""
    if error.validator == "required" and isinstance(error.validator_value, list):
        return [name for name in error.validator_value if name not in error.instance][:1]
    if error.validator == "additionalProperties" and "patternProperties" not in error.schema:
        return [name for name in error.instance if name not in error.schema.get("properties", ())][:1]
    return []


def _pattern(validator: Validator, pattern: str, value: object, _: object) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _search(pattern)(value):
        yield ValidationError("")


@functools.lru_cache(maxsize=256)
def _search(pattern: str) -> Callable[[str], object]:
    """As in JavaScript, a digit is ASCII and `$` is the very end. RE2 is linear, but has no look-around."""
    try:
        search = re2.compile(pattern.encode(errors="replace"), _QUIET).search
    except re2.error:
        return re.compile(_TOKEN.sub(lambda t: _IN_PYTHON.get(t[0], t[0]), pattern), re.ASCII).search
    return lambda text: search(text.encode(errors="replace"))


def _multiple_of(validator: Validator, step: float, value: Any, _: object) -> Iterator[ValidationError]:
    """In decimal: in binary, 19.99 is not a multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(repr(value)) % Fraction(repr(step)):
        yield ValidationError("")


if __name__ == "__main__":
    serve(float(sys.argv[1]))
