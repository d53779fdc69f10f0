"""Reads the patches, globs and prompts that clients' built-in tools take as arguments."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from gatewright.policies.actions import view
from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.loss.files import Removal
from gatewright.policies.actions.paths import expand_home
from gatewright.policies.actions.typed_input import read_code, read_typed
from gatewright.policies.call import Effect, UndecidableError

MAX_MATCHES = 256  # that one pattern is followed to
MAX_STEPS = 20_000  # through folders, for all the patterns of one call
MAX_PATTERN_LENGTH = 4096

Texts = Sequence[str | None]


def read_patch(effects: Effects, patches: Texts) -> None:
    """Reads the format of `apply_patch`. A line that could be a header counts as one, wherever it is."""
    header = re.compile(r"\s*\*\*\* (add file|update file|delete file|move to):(.*)", re.IGNORECASE)
    source = None
    is_understood = False
    lines = [line for patch in patches for line in (patch or "").split("\n")]
    for found in filter(None, map(header.fullmatch, lines)):
        verb = found[1].lower()
        path = found[2].strip()
        if not path:
            continue
        is_understood = True
        if verb == "delete file":
            _remove(effects, path, tree=False)
        else:
            effects.file("write", path)
        if verb == "update file":
            source = path
            effects.file("read", path)
        elif verb == "move to" and source:
            effects.file("delete", source)
    if not is_understood or None in patches:
        effects.add(Effect("write", unknown="the patch"))


def read_links(effects: Effects, prompts: Texts) -> None:
    """Reads a prompt whose URLs the tool fetches."""
    words = [word for prompt in prompts for word in re.split(r"[\s\ufeff]", prompt or "") if "://" in word]
    fetched = [effects.target("fetch", word) for word in dict.fromkeys(words)]
    if not fetched or not all(fetched) or None in prompts:
        effects.add(Effect("fetch", unknown="the links"))


def read_search(effects: Effects, folders: Texts, patterns: Texts = ()) -> None:
    """Reads a search of the contents of the files beneath a folder, like `grep -r`."""
    walk = _Walk()
    for folder in _folders(effects, folders):
        effects.file("read", folder, tree=True)
        for pattern in _patterns(patterns):
            effects.file("read", _start(folder, pattern), tree=True)
            for name in _named(effects, folder, pattern, walk):
                effects.guess_file(name, ["read"])
    if walk.steps_left <= 0:
        effects.add(Effect("opaque"))


def read_listing(effects: Effects, folders: Texts, patterns: Texts = ()) -> None:
    """Reads a listing of a folder, which shows names but no contents."""
    for folder in _folders(effects, folders):
        effects.file("read", folder)
        for pattern in _patterns(patterns):
            effects.file("read", os.path.dirname(_start(folder, pattern) + "x") or ".")


def read_removal(effects: Effects, paths: Texts) -> None:
    added = [path and _remove(effects, path, tree=True) for path in paths]
    if not added or not all(added):
        effects.add(Effect("delete", unknown="the file"))
        effects.lose("a file that cannot be told")


def _remove(effects: Effects, path: str, *, tree: bool) -> bool:
    before = set(effects.found)
    is_added = effects.file("delete", path, tree=tree)
    for effect in effects.found.keys() - before:
        if effect.path and not effect.guessed:
            effects.removals.append(Removal(effect.path, is_tree=os.path.isdir(effect.path)))
    return is_added


READERS: dict[str, Callable[..., None]] = {
    "patch": read_patch,
    "links": read_links,
    "search": read_search,
    "list": read_listing,
    "remove": read_removal,
    "typed": read_typed,
    "code": read_code,
}


def _folders(effects: Effects, folders: Texts) -> list[str]:
    if None in folders:
        effects.add(Effect("read", unknown="the folder"))
    return [folder for folder in folders if folder] or ["."]


def _patterns(patterns: Texts) -> list[str]:
    """Some clients take several in one string. One that starts with `!` only leaves files out."""
    spelt = [each for pattern in patterns if pattern for each in _alternatives(pattern)]
    pieces = [piece for pattern in spelt for piece in (pattern, *pattern.replace(",", " ").split())]
    return [piece for piece in dict.fromkeys(pieces) if not piece.startswith("!")]


def _joined(folder: str, pattern: str) -> str:
    return pattern if pattern.startswith("~/") else os.path.join(folder, pattern)


def _start(folder: str, pattern: str) -> str:
    """The file that a pattern names, or with a closing slash, the folder above its first wildcard."""
    fixed = re.split(r"[*?\[]", pattern, maxsplit=1)[0]
    return _joined(folder, pattern if fixed == pattern else fixed[: fixed.rfind("/") + 1])


def _named(effects: Effects, folder: str, pattern: str, walk: "_Walk") -> list[str]:
    """The files that a pattern singles out, such as `.env` for `**/.env*`. Nothing is searched in depth."""
    shallow = pattern.replace("**/", "")
    roots = [os.path.join(start, expand_home(folder)) for start in effects.starting_folders()]
    found = [path for root in roots for path in islice(walk.matches(root, shallow), MAX_MATCHES)]
    return [_joined(folder, shallow.replace("*", "")), *found]


class _Walk:
    """Expands globs within a budget. `glob.iglob` cannot be stopped while it finds nothing."""

    def __init__(self) -> None:
        self.steps_left = MAX_STEPS

    def matches(self, root: str, pattern: str) -> Iterator[str]:
        from fnmatch import filter as matching

        segments = pattern.split("/")
        pending = [("/" if pattern.startswith("/") else root, 0)]
        while pending and self.steps_left > 0:
            path, depth = pending.pop()
            self.steps_left -= 1
            if depth == len(segments):
                if os.path.lexists(path):
                    yield path
                continue
            segment = segments[depth]
            names = [segment]
            if re.search(r"[*?\[]", segment):
                names = matching(self._listing(path), segment)
                if not segment.startswith("."):
                    names = [name for name in names if not name.startswith(".")]
            pending += [(os.path.join(path, name), depth + 1) for name in names]

    def _listing(self, folder: str) -> list[str]:
        try:
            names = os.listdir(folder) if view.is_visible(folder) else []
        except (OSError, ValueError):
            return []
        self.steps_left -= len(names) // 16
        return names


def _alternatives(pattern: str) -> list[str]:
    done = []
    pending = [pattern]
    for each in pending:
        if len(pending) > MAX_MATCHES or len(each) > MAX_PATTERN_LENGTH:
            raise UndecidableError("a file pattern is too long, or has too many alternatives")
        if braces := re.search(r"\{([^{}]*)\}", each):
            pending += [each[: braces.start()] + one + each[braces.end() :] for one in braces[1].split(",")]
        else:
            done.append(each)
    return done
