"""Reads `signed_tools`: whose signatures count for which servers, and whether one is required."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from gatewright.policies.language.document import Node
from gatewright.policies.language.rules import Signers

KEYS = ("server", "keys", "required", "manifest")
PUBLIC_KEY = "[0-9a-f]{64}"


def read_signers(node: Node) -> Signers:
    fields = node.mapping("an entry of signed_tools", KEYS)
    if "server" not in fields or "keys" not in fields:
        raise node.error("an entry of signed_tools needs `server` and `keys`")
    required = fields.get("required")
    return Signers(
        servers=tuple(map(_pattern, fields["server"].some("server"))),
        keys=tuple(map(_key, fields["keys"].some("keys"))),
        required=required is not None and required.choice("value of required", ("true", "false")) == "true",
        manifest=_path(fields["manifest"]) if "manifest" in fields else None,
    )


def signers_for(entries: Sequence[Signers], server: str) -> Signers | None:
    """The first entry that matches names the keys, so that no later file or layer can add one."""
    found = [each for each in entries if any(fnmatchcase(server.casefold(), glob) for glob in each.servers)]
    if not found:
        return None
    return replace(
        found[0],
        required=any(each.required for each in found),
        manifest=next((each.manifest for each in found if each.manifest), None),
    )


def _pattern(node: Node) -> str:
    pattern = node.text("server")
    if "{" in pattern:
        raise node.error("list several servers as [one, another]. Here only *, ? and [ ] are patterns.")
    return pattern.casefold()


def _key(node: Node) -> str:
    key = node.text("a key").lower()
    if not re.fullmatch(PUBLIC_KEY, key):
        raise node.error("a key is the 64 hex digits that `gatewright manifest key` prints")
    return key


def _path(node: Node) -> Path:
    text = node.text("manifest")
    if "\0" in text or "://" in text:
        raise node.error("`manifest` is a file or a folder on this machine")
    return node.path.parent / os.path.expanduser(text)
