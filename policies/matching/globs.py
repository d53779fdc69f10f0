"""Globs for names, paths, hosts and commands, translated to regular expressions."""

import contextlib
import os
import re
import sys
import unicodedata

from msgspec import Struct

from gatewright.policies.actions.urls import canonical_host
from gatewright.policies.matching.patterns import compile_regex, literal

MAX_ALTERNATIVES = 256

_FOLDS_CASE = sys.platform in ("darwin", "win32")
_TOKEN = re.compile(r"\*+|\?|\[[!^]?.[^\]]*\]|[^*?\[]+|\[", re.DOTALL)
_BRACES = re.compile(r"(?<!\[)\{([^{}]*,[^{}]*)\}")
_WILD = re.compile(r"[*?\[]")


class PathGlob(Struct, frozen=True):
    """A path glob, as regular expressions."""

    names: str  # the paths that it matches
    parents: str | None  # the folders on the way to them
    deep: bool = False  # matches may lie at any depth, so a folder has to be searched for them
    anchored: bool = True


def name_glob(glob: str) -> str:
    return _either([_translate(alternative, ".") for alternative in expand_braces(glob)])


def tool_glob(glob: str, *, restricts: bool = False) -> str:
    """Matches `server/name`.

    A tool's own name may hold a slash. Only a refusal reads `a/b` so, or any server could pass for `a`.
    """
    any_server = "(?:[^/]*/)?" if restricts else ""
    return _either([(any_server if "/" in a else "[^/]*/") + _translate(a, ".") for a in expand_braces(glob)])


def claim_glob(glob: str) -> str:
    name, equals, value = glob.partition("=")
    if not (name and equals) or name != name.rstrip() or value != value.lstrip():
        raise ValueError(f"a claim is name=value, such as groups=admin or groups=*, not {glob!r}")
    return name_glob(glob)


def recipient_glob(glob: str) -> str:
    return name_glob(glob.casefold())


def table_glob(glob: str) -> str:
    """`users` is that table in any schema."""
    return rf"(?:.*\.)?{name_glob(glob.lower())}"


def command_glob(glob: str) -> str:
    """Matches a command's words, joined by NUL, by its program and leading words."""
    program, *words = glob.split()
    leading = [os.path.basename(program), *words]
    parts = [_either([_translate(a, r"[^\x00]") for a in expand_braces(word)]) for word in leading]
    return r"\x00".join(parts) + r"(?:\x00.*)?"


def host_glob(glob: str) -> str:
    """Matches `host:port`. Left out, the port is any."""
    if "/" in glob or "@" in glob:
        raise ValueError(
            f"{glob!r} is not a host. Write it like example.com, *.example.com or example.com:8080."
        )
    return _either([_host(alternative) for alternative in expand_braces(glob)])


def names_host(regex: str, host: str, port: int) -> bool:
    """Whether a `host_glob` spells out this host, with no wildcard in its name."""
    alternatives = regex.removeprefix("(?:").removesuffix(")").split("|")
    return any(f"{literal(host)}:{each}" in alternatives for each in (port, r"\d*"))


def path_globs(glob: str, *, restricts: bool) -> list[PathGlob]:
    """Translates a path glob. `restricts` is true where it refuses, so that a wider reading is safer."""
    return [g for alternative in expand_braces(glob) for g in _path_globs(alternative, restricts)]


def exact_path(path: str) -> list[PathGlob]:
    """That file, or that folder and all in it, under its given name and its real one."""
    return [_assemble(root, [], "**") for root in {os.path.abspath(path), os.path.realpath(path)}]


def escape_glob(text: str) -> str:
    """A glob that matches only `text`."""
    return re.sub(r"[*?\[{\\\u201c\u2018]|,(?=\s)|\A\s|\s\Z", r"[\g<0>]", text)


def fold(path: str) -> str:
    """The form in which paths are compared: as the file system would compare them."""
    composed = path if path.isascii() else unicodedata.normalize("NFC", path)
    return composed.casefold() if _FOLDS_CASE else composed


def _path_globs(glob: str, restricts: bool) -> list[PathGlob]:
    if "\\" in glob.replace("[\\]", "") or re.match(r"\$|%|\.\.?(/|$)|\w+://", glob):
        raise ValueError(f"{glob!r} must start with /, ~/ or **/ and have / between folders")
    if not glob.startswith(("/", "~", "**")) and not restricts:
        raise ValueError(f"{glob!r} is relative. Start it with / or ~/ for one place, or with **/ for any.")
    segments = [segment for segment in glob.split("/") if segment not in ("", ".")]
    whole_folder = glob.endswith("/") or not _WILD.search(glob)
    start = "/"
    if glob.startswith("~"):
        start = os.path.expanduser(segments.pop(0))
        if not start.startswith("/"):
            raise ValueError(f"{glob!r} names the home folder of an unknown user. For your own, write ~/.")
    elif not glob.startswith("/") and segments[0] != "**":
        segments.insert(0, "**")
    fixed = next((i for i, segment in enumerate(segments) if _WILD.search(segment)), len(segments))
    root = os.path.normpath(os.path.join(start, *segments[:fixed]))
    wild = segments[fixed:]
    if ".." in wild:
        raise ValueError(f"{glob!r} has .. after a wildcard")
    if restricts or wild:
        real = os.path.realpath(root)
    else:  # a permission for one file does not extend to wherever a link of that name leads
        real = os.path.join(os.path.realpath(os.path.dirname(root)), os.path.basename(root))
        if os.path.isdir(real):
            real = os.path.realpath(real)
    return [_assemble(base, wild, "**" if whole_folder else None) for base in {root, real}]


def _assemble(root: str, wild: list[str], tail: str | None) -> PathGlob:
    if tail and wild[-1:] != [tail]:
        wild = [*wild, tail]
    steps = ["/" + literal(name) for name in fold(root).split("/") if name]
    steps += ["(?:/.*)?" if name == "**" else "/" + _segment(fold(name)) for name in wild]
    inner = steps[:-1] if wild[-1:] == ["**"] else steps
    # What comes before a `**` is a parent for certain. What the `**` itself stands for may be or not.
    parents = ["".join(inner[:n]) for n in range(1, len(inner)) if inner[n - 1] != "(?:/.*)?"]
    anchored = root != "/" or wild[:1] != ["**"]
    if anchored:
        parents.append("/")
    deep = any("**" in name for name in wild[:-1]) or any("**" in name != "**" for name in wild[-1:])
    return PathGlob("".join(steps), _either(parents) if parents else None, deep, anchored)


def _segment(name: str) -> str:
    return ".*".join(_translate(piece, "[^/]") for piece in re.split(r"\*{2,}", name))


def _host(glob: str) -> str:
    name = glob
    port = r"\d*"
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+|\*)", glob):
        name = with_port[1]
        if with_port[2] != "*":
            port = str(int(with_port[2]))
    if not _WILD.search(name) or (name.startswith("[") and ":" in name):
        try:
            return f"{literal(canonical_host(name))}:{port}"
        except ValueError:
            raise ValueError(f"{glob!r} is not a valid host name or address") from None
    labels = name.lower().rstrip(".").split(".")
    for index, label in enumerate(labels):
        if not label.isascii():
            with contextlib.suppress(ValueError):
                labels[index] = canonical_host(label)
    return f"{_translate('.'.join(labels), '.')}:{port}"


def _translate(glob: str, any_character: str) -> str:
    pieces = []
    for token in _TOKEN.findall(glob):
        if token[0] == "*" or token == "?":
            pieces.append(any_character + ("" if token == "?" else "*"))
        elif token[0] == "[" and len(token) > 2:
            negated = token[1] in "!^" and len(token) > 3
            members = re.sub(r"[\\\[\]^]", r"\\\g<0>", token[2 if negated else 1 : -1])
            pieces.append(f"[^/{members}]" if negated else f"[{members}]")
            try:
                compile_regex(pieces[-1])
            except ValueError:
                raise ValueError(f"{token!r} is not a valid range of characters") from None
        else:
            pieces.append(literal(token))
    return "".join(pieces)


def expand_braces(glob: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`."""
    done = []
    pending = [glob]
    for candidate in pending:
        if braces := _BRACES.search(candidate):
            pending += [
                candidate[: braces.start()] + c + candidate[braces.end() :] for c in braces[1].split(",")
            ]
        elif candidate:
            done.append(candidate)
        if len(pending) > 2 * MAX_ALTERNATIVES:
            raise ValueError(f"{glob!r} has more than {MAX_ALTERNATIVES} alternatives")
    if not done:
        raise ValueError(f"{glob!r} matches nothing")
    return done


def _either(patterns: list[str]) -> str:
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"
