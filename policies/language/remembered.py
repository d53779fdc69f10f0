"""Caches YAML trees on disk, so that a process that finds them there never loads a YAML parser."""

from pathlib import Path
from typing import Any

from gatewright.policies import cache
from gatewright.policies.language import document
from gatewright.policies.language.document import Node

Packed = tuple[Any, int, bool, int]


def parse(text: str, path: Path) -> Node:
    if not cache.is_in_use():
        return document.parse_yaml(text, path)
    return _unpack(
        cache.remembered(("yaml", text), lambda: _pack(document.parse_yaml(text, path), {})), path, {}
    )


def _pack(node: Node, done: dict[int, object]) -> Packed:
    """What an anchor shares stays shared, or a small file could make a vast tree."""
    if id(value := node.value) not in done:
        if isinstance(value, dict):
            done[id(value)] = {key: _pack(member, done) for key, member in value.items()}
        else:
            done[id(value)] = [_pack(item, done) for item in value] if isinstance(value, list) else value
    return done[id(value)], node.line, node.plain, node.key_line


def _unpack(packed: Packed, path: Path, done: dict[int, Any]) -> Node:
    value, line, plain, key_line = packed
    if id(value) not in done:
        if isinstance(value, dict):
            done[id(value)] = {key: _unpack(member, path, done) for key, member in value.items()}
        else:
            done[id(value)] = [_unpack(v, path, done) for v in value] if isinstance(value, list) else value
    return Node(done[id(value)], path, line, plain, key_line)
