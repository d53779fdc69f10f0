"""The other names that macOS has for a file, and that `realpath` does not reduce."""

import os
import re
import sys
import unicodedata
from contextlib import suppress

from gatewright.policies.call import UndecidableError

# The data volume is joined to the root by firmlinks. The other two only say how to look a path up.
_PREFIX = re.compile(r"(?i)(?:/System/Volumes/Data|/\.nofollow|/\.resolve/\d+)+(?=/|$)")
_PRIVATE = re.compile(r"(?i)/private(?=/(?:etc|tmp|var)(?:/|$))")


def without_prefix(path: str) -> str:
    """`/System/Volumes/Data/Users` is `/Users`."""
    prefix = _PREFIX.match(path)
    if prefix:
        path = path[prefix.end() :] or "/"
    if re.match(r"(?i)/\.vol/\d", path):
        raise UndecidableError("a path under /.vol names a file by its number. Use its name")
    return path


def aliases(path: str) -> set[str]:
    """`/etc`, `/tmp` and `/var` are links into `/private`, and rules name the links."""
    prefix = _PRIVATE.match(path)
    return {path[prefix.end() :]} if prefix else set()


def stored_name(path: str) -> str:
    """An absolute path in the letter case that the disk has, which is how git reports it."""
    path = without_prefix(path)
    if sys.platform != "darwin":
        return path
    stored = "/"
    for name in filter(None, path.split("/")):
        with suppress(OSError, ValueError):
            names = os.listdir(stored)
            if name not in names and os.path.lexists(os.path.join(stored, name)):
                name = next((each for each in names if _folded(each) == _folded(name)), name)
        stored = os.path.join(stored, name)
    return stored


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
