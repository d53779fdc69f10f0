"""Rego's values as the host's builtins see them, and the checks on their types."""

import json
import re

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:]|[^][{}:,\s]+', re.DOTALL)


class Number(str):
    """A JSON number, as it was spelt."""


_read_scalar = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False).decode


class Set(list[object]):
    """Its members, in no order."""


def read_value(dump: bytes) -> object:
    """From opa's own notation, which is JSON with sets."""
    stack: list[list[object]] = [[]]
    keyed = [False]
    for token in _TOKEN.findall(dump.decode()):
        if token in ("[", "{"):
            stack.append([])
            keyed.append(False)
        elif token == ":":
            keyed[-1] = True
        elif token in ("]", "}"):
            items, has_keys = stack.pop(), keyed.pop()
            if token == "}" and (has_keys or not items):
                stack[-1].append(dict(zip(map(string, items[::2]), items[1::2], strict=True)))
            else:
                stack[-1].append(items if token == "]" else Set(items))
        else:
            stack[-1].append(Set() if token == "set()" else _read_scalar(token))
    return stack[0][0]


def string(value: object) -> str:
    if type(value) is not str:
        raise ValueError("it needs a string")
    return value
