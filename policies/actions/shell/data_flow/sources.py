"""Finds the files and variables that a program is given, in its arguments or its inline code."""

import os
import re
from collections.abc import Iterable
from itertools import pairwise

from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import UNKNOWN, Value, carried
from gatewright.policies.call import DataSource

MAX_NAMED_IN_CODE = 64  # links, variables or files
MAX_WORD_LENGTH = 4096

_EXCLUDING = ("--exclude", "--exclude-dir", "-x")
_VARIABLE_IN_CODE = re.compile(
    r"""(?:environ(?:\.get)?|getenv|ENV|process\.env)[.(\[{]['"]?([A-Z][A-Z0-9_]*)"""
)
_ENVIRONMENT_IN_CODE = re.compile(r"(?:os\.environ|process\.env)(?:\.items\(\)|\.copy\(\))? ?[),}]")
_FILE_IN_CODE = re.compile(
    r"""\b(?:open|readFileSync|readFile|Path|read|createReadStream)\(['"]([^'"]+)['"]"""
)


def is_env_file(path: str) -> bool:
    return os.path.basename(path).startswith(".env") or path.endswith(".env")


def read_by_code(call: Invocation) -> list[DataSource]:
    """Returns the variables and files that inline code names."""
    sources = [DataSource("variable", name) for name in named_in_code(_VARIABLE_IN_CODE, call)]
    if _ENVIRONMENT_IN_CODE.search(call.code):
        sources.append(DataSource("environment", call.name))
    files = [Value(name) for name in named_in_code(_FILE_IN_CODE, call)]
    return sources + partly(named_files(call, files))


def named_in_code(pattern: re.Pattern[str], call: Invocation) -> list[str]:
    return pattern.findall(call.code)[:MAX_NAMED_IN_CODE]


def partly(sources: Iterable[DataSource]) -> list[DataSource]:
    return [source._replace(is_partial=True) for source in sources]


def named_files(call: Invocation, words: Iterable[Value]) -> list[DataSource]:
    """Returns the contents of the words that name a file, on disk or made by the script."""
    sources = []
    for word in words:
        if not word.text or word.text.startswith("-"):
            continue
        content = call.footprint.content(word, call.state)
        is_made = content.text != UNKNOWN.text or any(source.kind != "file" for source in content.sources)
        sources += [source for source in carried([content]) if is_made or os.path.exists(source.name)]
    return sources


def without_excluded(call: Invocation, sources: Iterable[DataSource]) -> list[DataSource]:
    """Notes on each file and folder the patterns that the program leaves out."""
    patterns = _excluded_patterns(call)
    narrowed = []
    for source in sources:
        if patterns and source.kind == "file":
            narrowed.append(source._replace(words=patterns))
        else:
            narrowed.append(source)
    return narrowed


def _excluded_patterns(call: Invocation) -> tuple[str, ...]:
    """Returns the patterns of `--exclude` and its kin. `.gitignore` stands for all that git ignores."""
    patterns: list[str] = []
    for before, word in pairwise(call.texts):
        option, _, attached = word.partition("=")
        if before in _EXCLUDING or (call.name == "zip" and patterns):
            patterns.append(word)
        elif option in _EXCLUDING and attached:
            patterns.append(attached)
        elif option == "--exclude-vcs-ignores" or _takes_patterns_from_gitignore(before, word):
            patterns.append(".gitignore")
    return tuple(patterns)


def _takes_patterns_from_gitignore(before: str, word: str) -> bool:
    """A `.gitignore` that is merely one of the files to send excludes nothing."""
    options = ("--exclude-from", "--exclude-ignore", "--filter", "-f", "-X")
    return ".gitignore" in word and (before in options or word.startswith(options))
