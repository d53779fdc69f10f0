"""Writes YAML in flow style, quoted so that text from the log stays text."""

import json
import re
from collections.abc import Iterator, Sequence

from gatewright.policies import Node, yaml_list, yaml_scalar

WIDTH = 110

_CONSTANT = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?|true|false|null", re.IGNORECASE)


def quoted(text: str) -> str:
    """Never read as a number or a constant."""
    return spelt if (spelt := yaml_scalar(text)).startswith('"') else f'"{text}"'


def fitted(key: str, items: Sequence[str]) -> Iterator[str]:
    """`key` comes with its indent. The items stand beside it if they fit, else one a line."""
    if len(line := f"{key}: {yaml_list(items)}") <= WIDTH or len(items) == 1:
        yield line
    else:
        indent = " " * (len(key) - len(key.lstrip()) + 2)
        yield f"{key}:"
        yield from (f"{indent}- {item}" for item in items)


def of_json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{of_json(key)}: {of_json(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(of_json, value))}]"
    if isinstance(value, str):
        return quoted(value) if _CONSTANT.fullmatch(value) else yaml_scalar(value)
    return json.dumps(value)


def of_node(node: Node) -> str:
    if isinstance(node.value, dict):
        return (
            "{" + ", ".join(f"{yaml_scalar(key)}: {of_node(each)}" for key, each in node.value.items()) + "}"
        )
    if isinstance(node.value, list):
        return f"[{', '.join(map(of_node, node.value))}]"
    if node.plain and (not node.value or _CONSTANT.fullmatch(node.value)):
        return node.value or "null"
    return of_json(node.value)
