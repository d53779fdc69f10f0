"""Resolves a string to every file that it could name.

Servers differ in how they read a path: some expand `~` or variables, some strip quotes, some collapse
`..` before they follow links and some after. We cannot know which, so we take every reading.
"""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from gatewright.policies.actions import macos
from gatewright.policies.call import UndecidableError

MAX_LENGTH = 4096  # no system call takes a longer path
MAX_LINK_HOPS = 40  # where the kernel gives up too

_ANCHORED = re.compile(r"""[\s"']*(?:/|~|\.\.?(?:/|$)|\$\{?\w+\}?/|file:)""", re.IGNORECASE)
_FILE_URL = re.compile(r"file:(?://[^/]*)?(.*)", re.IGNORECASE | re.DOTALL)
_PLAIN = re.compile(r"[\w./-]*+", re.ASCII)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})", re.ASCII)
_URL_NOISE = str.maketrans({"\t": None, "\r": None, "\n": None})
_CONTROLS = "".join(map(chr, range(0x21)))
_PADDING = " \t\r\n\"'"


class File(NamedTuple):
    """A resolved path, and the links by which it was reached."""

    path: str
    aliases: tuple[str, ...]


def is_anchored(text: str) -> bool:
    """Whether `text` starts the way that only a path does."""
    return _ANCHORED.match(text) is not None


def could_be_path(text: str, folders: Sequence[str]) -> bool:
    """False for prose. A single word may be a file yet to be made, so it always counts."""
    if not text:
        return False
    if (" " not in text and "\n" not in text) or is_anchored(text) or _climbs(text) or "\0" in text:
        return True
    bare = text.strip(_PADDING)
    return (" " not in bare and "\n" not in bare) or starts_in(bare, folders)


def files(text: str, folders: Sequence[str]) -> list[File]:
    """The distinct files that `text` could name for a server working in `folders`."""
    found: dict[str, set[str]] = {}
    for reading in _readings(text, folders):
        bases = ["/"] if reading.startswith("/") else folders
        for folder in bases:
            for path, aliases in _resolve(os.path.join(folder, reading)):
                found.setdefault(path, set()).update(aliases)
    return [File(path, tuple(sorted(aliases - {path}))) for path, aliases in found.items()]


def expand_home(text: str) -> str:
    """`expanduser`, for any text: it raises on a user's name that no system call would take."""
    return os.path.expanduser(_encodable(text.partition("\0")[0]))


def _climbs(text: str) -> bool:
    return "/../" in text or text.endswith("/..")


def _readings(text: str, folders: Sequence[str]) -> set[str]:
    """The paths that different servers could make of `text`, before links are followed."""
    if _PLAIN.fullmatch(text):  # most are, and need none of what follows
        return {text}
    readings: set[str] = set()
    # A NUL ends the path, unless the server first lets a `..` cancel the name that holds it.
    if ("\0" in text or "%00" in text) and ".." in unquote(text):
        for whole in {text, text.rstrip(_CONTROLS)}:
            readings |= _readings(whole.replace("\0", "\ufffd").replace("%00", "\ufffd"), folders)
    for spelling in {text, text.strip(), text.strip(_PADDING)}:
        expansions = set(_expansions(spelling))
        readings |= expansions
        # `~/x` is also a relative path, if a folder is called `~` or a `..` cancels it out.
        if not expansions or _climbs(spelling.partition("\0")[0]) or starts_in(spelling, folders):
            readings.add(spelling)
    return {_encodable(reading.partition("\0")[0]) for reading in readings}


def _expansions(text: str) -> Iterator[str]:
    if text[:5].lower() == "file:":
        import ada_url

        with suppress(ValueError):  # as Node reads it: `file:etc` starts at the root, and `a//..` is `a/`
            yield unquote(ada_url.URL(_encodable(text)).pathname)
        tidied = text.translate(_URL_NOISE)  # Python drops these too, but keeps a backslash
        for spelling in {text, tidied, tidied.replace("\\", "/")}:
            path = _FILE_URL.sub(r"\1", spelling)
            yield unquote(path)
            yield unquote(re.split("[?#]", path, maxsplit=1)[0])
        if text[5:7] == "//" and text[7:8] != "/" and not text[7:].lower().startswith("localhost/"):
            yield expand_home(unquote(text[7:]))  # a server that just cuts off `file://`
    elif text.startswith(("~", "$")):
        # Not `expandvars`, whose time grows with the square of the text.
        expanded = _VARIABLE.sub(lambda m: os.environ.get(m[1] or m[2], m[0]), text, count=64)
        expanded = expand_home(expanded)
        if expanded.startswith("/"):
            yield expanded


def _resolve(path: str) -> Iterator[tuple[str, set[str]]]:
    collapsed = "/" + os.path.normpath(path).lstrip("/")
    spellings = {collapsed, path} if "/.." in path else {collapsed}
    for spelling in spellings:
        # A server that resolves a path itself is not held to `MAX_LENGTH` until it has done so.
        links: set[str] = set()
        resolved = _follow_links(spelling, links)
        plain = macos.without_prefix(resolved)
        if plain != resolved:
            links.add(resolved)
            resolved = _follow_links(plain, links)
        if len(resolved) <= MAX_LENGTH:
            yield resolved, links | macos.aliases(resolved)


def _follow_links(path: str, links: set[str]) -> str:
    """Like `realpath`, but adds to `links` each name that the file has on the way."""
    resolved = ""
    pending = path.split("/")[::-1]
    absent: list[str] = []  # the names from the first that does not exist: none of them can be a link
    hops = lookups = 0
    while pending:
        name = pending.pop()
        if name in ("", "."):
            continue
        if name == ".." and absent:
            absent.pop()
        elif name == "..":
            resolved = resolved.rpartition("/")[0]
        elif absent:
            absent.append(name)
        else:
            step = f"{resolved}/{name}"
            lookups += 1
            if lookups > MAX_LENGTH or (hops > MAX_LINK_HOPS and len(path) > MAX_LENGTH):
                raise UndecidableError("an argument is too winding a path to follow")
            if hops > MAX_LINK_HOPS:
                return os.path.realpath(path)  # a loop, or a chain that only such a server gets through
            try:
                destination = os.readlink(step)
            except OSError as error:
                if error.errno == errno.EINVAL:
                    resolved = step
                else:
                    absent.append(name)
                continue
            hops += 1
            links.add(os.path.normpath("/".join([step, *reversed(pending)])))
            pending += destination.split("/")[::-1]
            if destination.startswith("/"):
                resolved = ""
    return "/".join([resolved, *absent]) or "/"


def starts_in(text: str, folders: Sequence[str]) -> bool:
    """Whether the first name in `text` exists in one of `folders`."""
    first = text[:256].partition("/")[0]
    if not first or len(first) > 255 or "\0" in first:
        return False
    first = _encodable(first)
    return any(os.access(f"{folder}/{first}", os.F_OK, follow_symlinks=False) for folder in folders)


def _encodable(text: str) -> str:
    """Half a surrogate pair reaches the disk as U+FFFD, as it does from Node."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
